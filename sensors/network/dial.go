package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/bailiff/bailiff/receipt"
)

const (
	dialTimeout = 15 * time.Second
	// headStart is how long one address has before the next is tried beside it (RFC 8305).
	headStart    = 300 * time.Millisecond
	maxAddresses = 8
)

// refusal is an attempt that the rules forbid.
type refusal struct {
	// The fields are as in receipt.Denial.
	kind   receipt.DenialKind
	target target
	detail string
}

func unlisted(t target) refusal { return refusal{kind: receipt.DeniedProxy, target: t} }

func (r refusal) Error() string {
	if r.detail == "" {
		return fmt.Sprintf("%s is not allowed; add --net %[1]s", r.target)
	}
	return fmt.Sprintf("%s is refused: %s", r.target, r.detail)
}

// link is a connection to a target.
type link struct {
	*peer
	target target
	// via is set if the other end is the caller's proxy, and expects requests meant for a proxy.
	via   *url.URL
	entry int
}

// open connects to t if the rules allow it. Unless plain, the link carries any bytes, not just HTTP requests.
func (s *Sensor) open(t target, plain bool) (*link, error) {
	rule := s.narrowestRule(t)
	if rule == "" {
		return nil, unlisted(t)
	}
	if !s.traffic.admits(t) {
		return nil, refusal{receipt.DeniedProxy, t, "the run has reached too many different hosts"}
	}
	ctx, cancel := context.WithTimeout(s.ctx, dialTimeout)
	defer cancel()
	proxy := s.upstream.proxyFor(t, plain)
	resolve := s.Resolve
	if proxy != nil {
		resolve = s.upstream.resolveIfPossible(resolve)
	}
	addresses, err := lookUp(ctx, t.host, resolve)
	if err == nil {
		addresses, err = s.permitted(rule, t, addresses)
	}
	if err != nil {
		return nil, err
	}
	if proxy != nil {
		return s.openThrough(ctx, proxy, t, plain)
	}
	conn, address, err := s.dialAny(ctx, addresses, t.port)
	if err != nil {
		return nil, err
	}
	return &link{peer: newPeer(s.ctx, conn), target: t, entry: s.traffic.opened(t, address.Addr().String())}, nil
}

type resolver = func(ctx context.Context, host string) ([]netip.Addr, error)

func lookUp(ctx context.Context, host string, resolve resolver) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	return resolve(ctx, host)
}

// permitted returns those of t's addresses that may be dialled, or a refusal if it has only others.
func (s *Sensor) permitted(rule receipt.HostRule, t target, addresses []netip.Addr) (kept []netip.Addr, refused error) {
	for _, address := range addresses {
		address = address.Unmap().WithZone("")
		literal := target{address.String(), t.port}
		if why := objection(rule, address); why == "" || s.narrowestRule(literal) != "" {
			kept = append(kept, address)
		} else if refused == nil || address.Is4() {
			refused = refusal{receipt.DeniedProxy, literal, fmt.Sprintf("%s resolves to %s", t.host, why)}
		}
	}
	if len(kept) > 0 {
		return kept, nil
	}
	return nil, refused
}

// dialAny returns the first connection to be made to one of the addresses.
func (s *Sensor) dialAny(ctx context.Context, addresses []netip.Addr, port uint16) (net.Conn, netip.AddrPort, error) {
	type result struct {
		conn net.Conn
		to   netip.AddrPort
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results, won := make(chan result), make(chan struct{})
	defer close(won)
	last := result{err: errors.New("the name has no address")}
	for waiting, left := 0, alternate(addresses); waiting > 0 || len(left) > 0; {
		if len(left) > 0 {
			go func(to netip.AddrPort) {
				conn, err := s.Dial(ctx, to)
				select {
				case results <- result{conn, to, err}:
				case <-won:
					if err == nil {
						conn.Close()
					}
				}
			}(netip.AddrPortFrom(left[0].Unmap(), port))
			waiting, left = waiting+1, left[1:]
		}
		select {
		case last = <-results:
			if waiting--; last.err == nil {
				return last.conn, last.to, nil
			}
		case <-time.After(headStart):
		}
	}
	return nil, last.to, last.err
}

// alternate puts an address of the other family second, in case the first family has no route.
func alternate(addresses []netip.Addr) []netip.Addr {
	addresses = slices.Clone(addresses)
	if other := slices.IndexFunc(addresses, func(a netip.Addr) bool { return a.Is4() != addresses[0].Is4() }); other > 1 {
		addresses[1], addresses[other] = addresses[other], addresses[1]
	}
	return addresses[:min(len(addresses), maxAddresses)]
}
