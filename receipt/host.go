package receipt

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// HostRule names hosts that a command may reach: NAME, *.SUFFIX or an address,
// then an optional :PORT. Without a port it allows 80 and 443.
type HostRule string

// ParseHostRule checks a rule as typed after --net and returns its one spelling.
func ParseHostRule(typed string) (HostRule, error) {
	host, port := HostRule(strings.ToLower(typed)).split()
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		host = address.Unmap().String()
	} else if host = strings.TrimSuffix(host, "."); !ValidHostName(strings.TrimPrefix(host, "*.")) {
		return "", fmt.Errorf("%q is not a host; write a name, *.SUFFIX or an address, with an optional :PORT and no scheme or path", typed)
	}
	if port == "" && (!strings.HasSuffix(typed, ":") || strings.HasSuffix(typed, "::")) {
		return HostRule(host), nil
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return "", fmt.Errorf("%q: a port is a number from 1 to 65535, and a host has no scheme or path", typed)
	}
	return HostRule(HostPort(host, uint16(number))), nil
}

// ValidHostName reports whether name is a lower-case DNS name.
func ValidHostName(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > 63 || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return false
		}
	}
	return len(name) <= 253
}

// HostPort returns the spelling of a host and port in rules and effects.
func HostPort(host string, port uint16) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

func (r HostRule) split() (host, port string) {
	host, port, err := net.SplitHostPort(string(r))
	if err != nil {
		return strings.TrimSuffix(strings.TrimPrefix(string(r), "["), "]"), ""
	}
	return host, port
}

// Host returns the rule without its port.
func (r HostRule) Host() string {
	host, _ := r.split()
	return host
}

// Ports returns the ports that the rule allows.
func (r HostRule) Ports() []uint16 {
	_, port := r.split()
	if number, err := strconv.ParseUint(port, 10, 16); err == nil {
		return []uint16{uint16(number)}
	}
	return []uint16{80, 443}
}

// IsWildcard reports whether the rule is *.SUFFIX.
func (r HostRule) IsWildcard() bool { return strings.HasPrefix(string(r), "*.") }

// Allows reports whether the rule covers a port on a lower-case host name or an address.
func (r HostRule) Allows(host string, port uint16) bool {
	named := host == r.Host()
	if r.IsWildcard() {
		_, notAddress := netip.ParseAddr(host)
		named = notAddress != nil && strings.HasSuffix(host, r.Host()[1:])
	}
	for _, allowed := range r.Ports() {
		if named && port == allowed {
			return true
		}
	}
	return false
}
