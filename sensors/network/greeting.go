package network

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"
)

// spoken is the protocol that a stream's first bytes belong to.
type spoken int

const (
	speaksNothing spoken = iota
	speaksHTTP
	speaksTLS
	speaksOther
)

// lineTime is how long a client may take over a first line that could still become an HTTP request's.
const lineTime = time.Second

type greeting struct {
	protocol   spoken
	serverName string
	malformed  bool
}

// greet waits for up to patience for the client's first bytes, and leaves them unread.
func (c *session) greet(patience time.Duration) greeting {
	const handshakeRecord = 0x16
	c.client.expectWithin(patience)
	data, err := c.client.buffered(0)
	if err != nil {
		return greeting{protocol: speaksNothing}
	}
	if data[0] == handshakeRecord {
		c.client.expectWithin(c.Patience)
		return readHello(c.client)
	}
	c.client.expectWithin(lineTime)
	for searched := 0; ; {
		line := bytes.TrimLeft(data, "\r\n")
		afterMethod := bytes.TrimLeft(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-")
		if err != nil || (len(afterMethod) > 0 && afterMethod[0] != ' ') {
			return greeting{protocol: speaksOther}
		}
		if end := bytes.IndexByte(line[searched:], '\n'); end >= 0 {
			if bytes.Contains(line[:searched+end], []byte(" HTTP/1.")) {
				return greeting{protocol: speaksHTTP}
			}
			return greeting{protocol: speaksOther}
		}
		searched = len(line)
		data, err = c.client.buffered(len(data))
	}
}

// readHello lets crypto/tls parse the ClientHello, however it is split into records, and stops it there.
func readHello(client *peer) greeting {
	hello := greeting{protocol: speaksTLS, malformed: true}
	_ = tls.Server(&lookahead{Conn: client.conn, peer: client}, &tls.Config{
		GetConfigForClient: func(info *tls.ClientHelloInfo) (*tls.Config, error) {
			hello.serverName, hello.malformed = info.ServerName, false
			return nil, errors.ErrUnsupported
		},
	}).Handshake()
	return hello
}

// lookahead is a connection that consumes nothing and says nothing.
type lookahead struct {
	net.Conn
	peer *peer
	seen int
}

func (l *lookahead) Read(buffer []byte) (int, error) {
	data, err := l.peer.buffered(l.seen)
	n := copy(buffer, data[l.seen:])
	l.seen += n
	return n, err
}

func (*lookahead) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }
