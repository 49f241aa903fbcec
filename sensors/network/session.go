package network

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/bailiff/bailiff/receipt"
)

// idleTime is how long a client may keep a connection between requests.
const idleTime = 2 * time.Minute

// session serves one connection from the sandbox.
type session struct {
	*Sensor
	client *peer
	link   *link
	// pump copies from the link to the client while no one reads the link as HTTP.
	pump sync.WaitGroup
}

func (c *session) close() {
	c.client.close()
	c.hangUp()
}

func (c *session) hangUp() {
	if c.link != nil {
		c.link.close()
		c.pump.Wait()
		c.traffic.closed(c.link.entry, c.link.sent, c.link.received)
		c.link = nil
	}
}

// connect replaces the link with one to t.
func (c *session) connect(t target, plain bool) (err error) {
	c.hangUp()
	c.link, err = c.open(t, plain)
	return err
}

// note lists err if it is a refusal.
func (c *session) note(err error) bool {
	refused, ok := errors.AsType[refusal](err)
	if ok {
		c.denied.Add(refused.kind, refused.target.String(), refused.detail)
	}
	return ok
}

// reject notes err, and tells it to a client that speaks HTTP.
func (c *session) reject(err error) {
	status := http.StatusBadGateway
	if c.note(err) {
		status = http.StatusForbidden
	} else if errors.Is(err, errMalformed) {
		status = http.StatusBadRequest
	}
	c.hangUp()
	body := "bailiff: " + err.Error() + "\n"
	_ = c.client.conn.SetDeadline(time.Now().Add(time.Second))
	fmt.Fprintf(c.client, "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s",
		status, http.StatusText(status), len(body), body)
	// Closing with input unread would reset the connection before the client saw the answer.
	c.client.closeWrite()
	_, _ = io.CopyN(io.Discard, c.client.in, 1<<20)
}

// serveProxy serves a client that knows it talks to a proxy.
func (c *session) serveProxy() {
	for patience := c.Patience; ; patience = idleTime {
		request, err := c.readRequest(patience)
		if request == nil {
			if errors.Is(err, errMalformed) {
				c.reject(err)
			}
			return
		}
		t, err := request.proxyTarget()
		if err == nil && request.Method == http.MethodConnect {
			c.serveTunnel(t)
			return
		}
		if err != nil {
			c.reject(err)
			return
		}
		if !c.exchange(request, t) {
			return
		}
	}
}

func (c *session) serveTunnel(t target) {
	if err := c.connect(t, t.port == 80); err != nil {
		c.reject(err)
	} else if _, err := io.WriteString(c.client, "HTTP/1.1 200 Connection established\r\n\r\n"); err == nil {
		c.serveStream(t)
	}
}

// serveDirect serves a client that takes the sensor for the host and port that rule names.
func (c *session) serveDirect(rule receipt.HostRule) {
	t := target{rule.Host(), rule.Ports()[0]}
	if !rule.IsWildcard() {
		if err := c.connect(t, t.port == 80); err != nil {
			c.note(err)
			return
		}
		c.serveStream(t)
		return
	}
	// Only the client can say which host it means.
	switch greeting := c.greet(c.Patience); greeting.protocol {
	case speaksHTTP:
		c.serveRequests(func(r *request) (target, bool) { return parseTarget(r.Host, t.port) })
	case speaksTLS:
		if named, ok := parseTarget(greeting.serverName, t.port); ok && t.port != 80 {
			if err := c.connect(named, false); !c.note(err) && err == nil {
				c.startPump()
				c.relay()
			}
			return
		}
		fallthrough
	case speaksOther:
		c.note(refusal{receipt.DeniedMismatch, t, "the client named no host by TLS or HTTP"})
	}
}

// serveStream passes on what the client sends to t, which is connected, unless it names another host.
func (c *session) serveStream(t target) {
	c.startPump() // in some protocols the server speaks first
	greeting := c.greet(0)
	switch {
	case greeting.protocol == speaksHTTP:
		c.stopPump()
		c.serveRequests(func(*request) (target, bool) { return t, true })
	case greeting.protocol == speaksNothing:
		if !t.isWeb() {
			c.relay()
		}
	case t.port == 80, t.isWeb() && greeting.protocol == speaksOther:
		c.note(refusal{receipt.DeniedMismatch, t, "the client did not speak that port's protocol"})
	case greeting.malformed:
		c.note(refusal{receipt.DeniedMismatch, t, "its TLS hello cannot be read"})
	case greeting.serverName != "" && !t.isNamedBy(greeting.serverName):
		c.note(mismatch(t, "TLS server name", greeting.serverName))
	default:
		c.relay()
	}
}

func (c *session) serveRequests(targetOf func(*request) (target, bool)) {
	for {
		request, err := c.readRequest(idleTime)
		if request != nil {
			if t, ok := targetOf(request); !ok || request.Method == http.MethodConnect {
				err = errMalformed
			} else if c.exchange(request, t) {
				continue
			}
		}
		if errors.Is(err, errMalformed) {
			c.reject(err)
		}
		return
	}
}

func (c *session) startPump() {
	c.pump.Go(func() {
		if _, err := c.link.copyTo(c.client, math.MaxInt64); err == nil {
			c.client.closeWrite()
		} else if !errors.Is(err, os.ErrDeadlineExceeded) {
			c.client.conn.Close()
		}
	})
}

func (c *session) stopPump() {
	c.link.expectWithin(-time.Second)
	c.pump.Wait()
	c.link.expectWithin(0)
}

// relay copies from the client to the link, and returns when the pump has ended too.
func (c *session) relay() {
	c.client.expectWithin(0)
	if _, err := c.client.copyTo(c.link.peer, math.MaxInt64); err != nil {
		c.link.conn.Close()
	}
	c.link.closeWrite()
	c.pump.Wait()
}

// mismatch refuses a client that connected to t and asked for another host.
func mismatch(t target, field, asked string) refusal {
	if other, ok := parseTarget(asked, t.port); ok {
		return refusal{receipt.DeniedMismatch, t, fmt.Sprintf("its %s was %s", field, other)}
	}
	return refusal{receipt.DeniedMismatch, t, fmt.Sprintf("its %s was not a host", field)}
}
