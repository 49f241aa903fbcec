package netgrant

import (
	"errors"
	"net/netip"
	"os"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

// ServeDNS takes the socket at Resolver and answers on it in the background
// until Close. It asks no other server, so no name leaves the machine this way.
func (r *Recorder) ServeDNS(socket *os.File) {
	r.resolver = socket
	fd := int(socket.Fd())
	_ = unix.SetNonblock(fd, false) // fails only on a closed socket, as the first read then does
	r.serving.Go(func() {
		var query [1500]byte
		for {
			size, from, err := unix.Recvfrom(fd, query[:], 0)
			if errors.Is(err, unix.EINTR) {
				continue
			}
			if err != nil || from == nil {
				return
			}
			if answer := r.answer(query[:size]); answer != nil {
				_ = unix.Sendto(fd, answer, unix.MSG_DONTWAIT, from) // the asker will try again
			}
		}
	})
}

// stopResolver lets the queued queries be read, after which a read returns no sender.
func (r *Recorder) stopResolver() {
	_ = unix.Shutdown(int(r.resolver.Fd()), unix.SHUT_RD) // takes effect, yet reports that the socket is not connected
	r.serving.Wait()
	r.resolver.Close()
	r.resolver = nil
}

func (r *Recorder) answer(query []byte) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response {
		return nil
	}
	question, err := parser.Question()
	if err != nil {
		return nil
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, Authoritative: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	name := strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))
	switch address := r.addressOf(name); {
	case !address.Is4():
		reply.RCode = dnsmessage.RCodeNameError
		// A lookup asks for both kinds of address, and counts once. Naming an address reaches for no host.
		if question.Type != dnsmessage.TypeAAAA && !strings.HasSuffix(name, ".arpa") {
			r.Add(receipt.DeniedLookup, name, "")
		}
	case question.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 3600},
			Body:   &dnsmessage.AResource{A: address.As4()},
		}}
	}
	packed, _ := reply.Pack() // a name that cannot be packed gets no answer
	return packed
}

// addressOf returns the stand-in of the narrowest rule that covers name, if one does.
func (r *Recorder) addressOf(name string) netip.Addr {
	var best standIn
	for _, s := range r.standIns {
		if s.host == name {
			return s.address.Addr()
		}
		if suffix, wild := strings.CutPrefix(s.host, "*"); wild && strings.HasSuffix(name, suffix) && len(s.host) > len(best.host) {
			best = s
		}
	}
	return best.address.Addr()
}
