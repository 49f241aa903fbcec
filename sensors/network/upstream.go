package network

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
)

// localLookupTimeout is short because, behind a proxy, outside names often do not resolve at all.
const localLookupTimeout = 2 * time.Second

// upstream is the caller's own proxy settings.
type upstream struct {
	choose     func(*url.URL) (*url.URL, error)
	unresolved sync.Map
}

func newUpstream(settings []string) (*upstream, error) {
	values := map[string]string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		values[name] = strings.TrimSpace(value)
	}
	get := func(name string) string { return cmp.Or(values[name], values[strings.ToLower(name)]) }
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		// The library would go round a proxy that it cannot parse. The value may hold a password, so it is not quoted.
		parsed, _ := (&httpproxy.Config{HTTPProxy: get(name)}).ProxyFunc()(&url.URL{Scheme: "http", Host: "example.com"})
		if _, ok := proxyTarget(parsed); get(name) != "" && !ok {
			return nil, fmt.Errorf("%s is not an http, https or socks5 URL; correct or unset it", name)
		}
	}
	config := httpproxy.Config{
		HTTPProxy: cmp.Or(get("HTTP_PROXY"), get("ALL_PROXY")), HTTPSProxy: cmp.Or(get("HTTPS_PROXY"), get("ALL_PROXY")), NoProxy: get("NO_PROXY"),
	}
	return &upstream{choose: config.ProxyFunc()}, nil
}

func proxyTarget(proxy *url.URL) (target, bool) {
	if proxy == nil {
		return target{}, false
	}
	port := map[string]uint16{"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}[proxy.Scheme]
	t, ok := parseTarget(proxy.Host, port)
	return t, ok && port != 0
}

// proxyFor returns the proxy that t is reached through, or nil.
func (u *upstream) proxyFor(t target, plain bool) *url.URL {
	scheme := "https"
	if plain {
		scheme = "http"
	}
	chosen, _ := u.choose(&url.URL{Scheme: scheme, Host: t.String()}) // fails only under CGI
	return chosen
}

// resolveIfPossible gives no addresses, and no error, for a name that only the proxy can resolve.
func (u *upstream) resolveIfPossible(resolve resolver) resolver {
	return func(ctx context.Context, host string) ([]netip.Addr, error) {
		if _, known := u.unresolved.Load(host); known {
			return nil, nil
		}
		ctx, cancel := context.WithTimeout(ctx, localLookupTimeout)
		defer cancel()
		addresses, err := resolve(ctx, host)
		if err != nil {
			u.unresolved.Store(host, true)
		}
		return addresses, nil
	}
}

// openThrough is open by way of the caller's proxy, which is trusted to be wherever the caller says.
func (s *Sensor) openThrough(ctx context.Context, via *url.URL, t target, plain bool) (*link, error) {
	at, _ := proxyTarget(via)
	addresses, err := lookUp(ctx, at.host, s.Resolve)
	if err != nil {
		return nil, fmt.Errorf("find the upstream proxy: %w", err)
	}
	conn, address, err := s.dialAny(ctx, addresses, at.port)
	if err != nil {
		return nil, fmt.Errorf("reach the upstream proxy: %w", err)
	}
	if via.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: at.host})
	}
	l := &link{peer: newPeer(s.ctx, conn), target: t}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	switch {
	case slices.Contains([]string{"socks5", "socks5h"}, via.Scheme):
		err = l.askSOCKS(via)
	case plain:
		l.via = via
	default:
		err = l.askToConnect(via)
	}
	if err != nil {
		l.close()
		return nil, fmt.Errorf("the upstream proxy: %w", err)
	}
	l.sent, l.received = 0, int64(l.in.Buffered())
	l.entry = s.traffic.opened(t, address.String())
	return l, nil
}

func (l *link) askToConnect(via *url.URL) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: l.target.String()}, Host: l.target.String(), Header: http.Header{}}
	authorize(request, via)
	if err := request.Write(l); err != nil {
		return err
	}
	_, response, err := l.readResponse(request)
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("it answered %d", response.StatusCode)
	}
	return err
}

func authorize(request *http.Request, via *url.URL) {
	if via.User != nil {
		password, _ := via.User.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(via.User.Username()+":"+password)))
	}
}

// dialled is a proxy.Dialer whose connection is already made.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }

func (l *link) askSOCKS(via *url.URL) error {
	socks, err := proxy.FromURL(via, dialled{l.conn})
	if err == nil {
		_, err = socks.Dial("tcp", l.target.String())
	}
	return err
}
