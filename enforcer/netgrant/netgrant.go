// Package netgrant is the sandbox's side of --net.
//
// The sandbox has only a loopback interface. The sockets that listen there on
// behalf of the outside belong to the NETWORK sensor: a proxy, named in the
// usual variables, and a stand-in for each allowed host, for programs that
// ignore those. A stub resolver gives an allowed name its stand-in's address.
// Whatever else the command tries fails by itself, and a [Recorder] lists it.
package netgrant

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

const (
	// Resolver is where the stub resolver listens, on UDP.
	Resolver = "127.0.0.1:53"
	// ResolvConf is the sandbox's /etc/resolv.conf.
	ResolvConf = "nameserver 127.0.0.1\n"
	// proxyAddress has a port above the ephemeral range, where a build's own servers are unlikely to be.
	proxyAddress = "127.0.0.1:61080"
	// maxStandIns keeps the sockets within one message. Further hosts are reached through the proxy alone.
	maxStandIns = 200
)

// Listener is a TCP socket to open inside the sandbox and hand to NETWORK.
type Listener struct {
	Handle protocol.Handle
	// Address is IP:PORT.
	Address string
}

// Listeners returns the sockets that the declaration needs: none unless it names a host.
func Listeners(declaration receipt.Declaration) []Listener {
	if len(declaration.Hosts()) == 0 {
		return nil
	}
	listeners := []Listener{{protocol.Proxy, proxyAddress}}
	for _, s := range standIns(declaration.Hosts()) {
		listeners = append(listeners, Listener{protocol.DirectHandle(receipt.HostPort(s.host, s.address.Port())), s.address.String()})
	}
	return listeners
}

// standIn is where one port of a host, or of all hosts under a *.SUFFIX, appears in the sandbox.
type standIn struct {
	host    string
	address netip.AddrPort
}

func standIns(rules []receipt.HostRule) []standIn {
	var all []standIn
	seen := map[string]bool{}
	spare := netip.AddrFrom4([4]byte{127, 77, 0, 0})
	for _, named := range rules {
		host := named.Host()
		address, err := netip.ParseAddr(host)
		if seen[host] || (err == nil && !address.IsLoopback() && !address.IsGlobalUnicast()) {
			continue
		}
		if seen[host] = true; err != nil {
			spare = spare.Next()
			address = spare
		}
		for _, rule := range rules {
			for _, port := range rule.Ports() {
				s := standIn{host, netip.AddrPortFrom(address, port)}
				taken := func(other standIn) bool { return other.address == s.address }
				if len(all) == maxStandIns {
					return all
				}
				if rule.Allows(host, port) && s.address.String() != proxyAddress && !slices.ContainsFunc(all, taken) {
					all = append(all, s)
				}
			}
		}
	}
	return all
}

// Environment returns the variables that lead programs to the proxy, as NAME=VALUE.
func Environment(declaration receipt.Declaration) []string {
	if len(declaration.Hosts()) == 0 {
		return nil
	}
	// A build's own servers are on the sandbox's loopback, which the proxy cannot reach.
	const proxy, local = "http://" + proxyAddress, "localhost,127.0.0.1,::1"
	return []string{
		"HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy, "NO_PROXY=" + local,
		"http_proxy=" + proxy, "https_proxy=" + proxy, "no_proxy=" + local,
	}
}

// ProxySettings picks the caller's own proxy out of environ, for protocol.Arm.
func ProxySettings(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}, strings.ToUpper(name))
	})
}
