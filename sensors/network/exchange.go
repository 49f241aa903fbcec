package network

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/textproto"
	"strconv"
	"time"
)

var errMalformed = errors.New("the request is malformed, too long or too slow")

type request struct {
	*http.Request
	// hostHeader is kept apart because net/http drops it in favour of the URL's host.
	hostHeader string
}

// readRequest waits for up to patience for a request to begin, and reads its head.
func (c *session) readRequest(patience time.Duration) (*request, error) {
	c.client.expectWithin(patience)
	if _, err := c.client.buffered(0); err != nil {
		return nil, err
	}
	c.client.expectWithin(c.Patience)
	defer c.client.expectWithin(0)
	head, err := c.client.peekHead()
	if err != nil {
		return nil, errMalformed
	}
	parsed, err := http.ReadRequest(c.client.in)
	if err != nil || parsed.ProtoMajor != 1 {
		return nil, errMalformed
	}
	_, fields, _ := bytes.Cut(head, []byte("\n"))
	header, _ := textproto.NewReader(bufio.NewReaderSize(bytes.NewReader(fields), len(fields))).ReadMIMEHeader() // it has just been read once
	return &request{parsed, header.Get("Host")}, nil
}

// proxyTarget returns where a request to a proxy is meant to go.
func (r *request) proxyTarget() (target, error) {
	defaultPort := uint16(0)
	if r.URL.Scheme == "http" {
		defaultPort = 80
	} else if r.Method != http.MethodConnect {
		return target{}, fmt.Errorf("%w: a proxy takes http:// URLs, and CONNECT for anything else", errMalformed)
	}
	t, ok := parseTarget(r.URL.Host, defaultPort)
	if !ok {
		return t, fmt.Errorf("%w: it names no host and port", errMalformed)
	}
	return t, nil
}

// exchange passes one request to t and its response back, and reports whether the client may send another.
func (c *session) exchange(r *request, t target) bool {
	if err := c.prepare(r, t); err != nil {
		c.reject(err)
		return false
	}
	reused := c.link.received > 0
	// A server may answer before it has the whole body. The request is written anew, so it sees what was checked.
	var unsent error
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		write := r.Write
		if c.link.via != nil {
			write = r.WriteProxy
		}
		if unsent = write(c.link); unsent != nil {
			c.link.closeWrite()
		}
	}()
	response, err := c.passResponse(r)
	select {
	case <-sent:
		err = errors.Join(err, unsent)
	case <-time.After(time.Second):
		c.client.conn.Close()
		c.link.conn.Close()
		<-sent
		return false
	}
	switch {
	case response == nil && reused: // the server dropped an idle connection; doing the same makes the client try again
	case response == nil:
		c.reject(fmt.Errorf("%s gave no valid response", t))
	case err != nil:
	case response.StatusCode == http.StatusSwitchingProtocols:
		c.startPump()
		c.relay()
	default:
		return !r.Close && !response.Close
	}
	return false
}

// prepare checks the request, sees that there is a link to t, and removes what was meant for this proxy.
func (c *session) prepare(r *request, t target) error {
	if c.narrowestRule(t) == "" {
		return unlisted(t)
	}
	for _, named := range []string{r.hostHeader, r.Host} {
		if named != "" && !t.isNamedBy(named) {
			return mismatch(t, "Host header", named)
		}
	}
	if c.link == nil || c.link.target != t || !c.link.idle() {
		if err := c.connect(t, true); err != nil {
			return err
		}
	}
	r.URL.Scheme, r.URL.Host, r.URL.User = "http", t.String(), nil
	r.Header.Del("Proxy-Connection")
	r.Header.Del("Proxy-Authorization")
	if _, ok := r.Header["User-Agent"]; !ok {
		r.Header.Set("User-Agent", "") // or net/http would add its own
	}
	if c.link.via != nil {
		authorize(r.Request, c.link.via)
	}
	return nil
}

// passResponse copies the response to r, and any interim ones before it. It returns nil if there was none.
func (c *session) passResponse(r *request) (*http.Response, error) {
	for {
		head, response, err := c.link.readResponse(r.Request)
		if err != nil {
			return nil, err
		}
		chunked := len(response.TransferEncoding) > 0
		if chunked && !r.ProtoAtLeast(1, 1) {
			response.TransferEncoding, response.Close, response.ProtoMinor = nil, true, 0
			return response, response.Write(c.client)
		}
		switch _, err = c.client.Write(head); {
		case err != nil:
		case response.StatusCode < 200 && response.StatusCode != http.StatusSwitchingProtocols:
			continue
		case response.Body == http.NoBody:
		case chunked:
			err = c.passChunks()
		case response.ContentLength < 0:
			_, err = c.link.copyTo(c.client, math.MaxInt64)
		default:
			err = c.pass(response.ContentLength)
		}
		return response, err
	}
}

// passChunks copies a chunked body as it is, reading only the sizes.
func (c *session) passChunks() error {
	for {
		line, err := c.link.peekLine(0)
		if err != nil {
			return err
		}
		digits, _, _ := bytes.Cut(line, []byte(";"))
		size, err := strconv.ParseUint(string(bytes.TrimSpace(digits)), 16, 62)
		if err != nil {
			return err
		}
		if size == 0 {
			// The last chunk and the trailers have the form of a head.
			end, err := c.link.peekHead()
			return cmp.Or(err, c.pass(int64(len(end))))
		}
		if err := c.pass(int64(len(line)) + int64(size) + int64(len("\r\n"))); err != nil {
			return err
		}
	}
}

// pass copies exactly size bytes to the client.
func (c *session) pass(size int64) error {
	copied, err := c.link.copyTo(c.client, size)
	if err == nil && copied < size {
		return io.ErrUnexpectedEOF
	}
	return err
}
