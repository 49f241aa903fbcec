package network

import (
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// target is a lower-case host name or an address, and a port.
type target struct {
	host string
	port uint16
}

func (t target) String() string { return receipt.HostPort(t.host, t.port) }

// parseTarget reads HOST[:PORT].
func parseTarget(authority string, defaultPort uint16) (target, bool) {
	rule, err := receipt.ParseHostRule(authority)
	t := target{rule.Host(), defaultPort}
	if _, digits, err := net.SplitHostPort(string(rule)); err == nil {
		port, _ := strconv.ParseUint(digits, 10, 16)
		t.port = uint16(port)
	}
	return t, err == nil && t.port != 0 && !rule.IsWildcard()
}

// isNamedBy reports whether a Host header or a TLS server name names t's host.
func (t target) isNamedBy(authority string) bool {
	named, ok := parseTarget(authority, t.port)
	if address, err := netip.ParseAddr(t.host); err == nil && address.IsLoopback() && named.host == "localhost" {
		named.host = t.host
	}
	return ok && named == t
}

// isWeb reports whether t is on a port where many hosts share an address, so that a client must say which it means.
func (t target) isWeb() bool { return t.port == 80 || t.port == 443 }

// narrowestRule returns the rule that allows t, or "" if none does.
func (s *Sensor) narrowestRule(t target) (best receipt.HostRule) {
	for _, rule := range s.rules {
		switch {
		case !rule.Allows(t.host, t.port):
		case !rule.IsWildcard():
			return rule
		case len(rule.Host()) > len(best.Host()):
			best = rule
		}
	}
	return best
}

// objection says why a name that rule allows may not lead to address, or returns "".
func objection(rule receipt.HostRule, address netip.Addr) string {
	address = withoutTranslation(address)
	within := func(prefixes string) bool {
		for prefix := range strings.FieldsSeq(prefixes) {
			if netip.MustParsePrefix(prefix).Contains(address) {
				return true
			}
		}
		return false
	}
	switch {
	case address.IsLoopback(), address.IsUnspecified(), within("0.0.0.0/8"):
		return "a loopback address"
	case address.IsLinkLocalUnicast():
		return "a link-local address"
	case within("fd00:ec2::254/128 100.100.100.200/32 168.63.129.16/32"):
		return "a cloud's metadata address"
	case !address.IsGlobalUnicast():
		return "a multicast or broadcast address"
	case rule.IsWildcard() && (address.IsPrivate() || within("100.64.0.0/10 192.0.0.0/24 198.18.0.0/15 240.0.0.0/4 fec0::/10 64:ff9b:1::/48")):
		return "a private address, which a wildcard does not cover"
	}
	return ""
}

// withoutTranslation returns the IPv4 address that a NAT64 or 6to4 address leads to.
func withoutTranslation(address netip.Addr) netip.Addr {
	switch raw := address.As16(); {
	case netip.MustParsePrefix("64:ff9b::/96").Contains(address):
		return netip.AddrFrom4([4]byte(raw[12:]))
	case netip.MustParsePrefix("2002::/16").Contains(address):
		return netip.AddrFrom4([4]byte(raw[2:]))
	}
	return address
}
