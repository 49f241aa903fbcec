package network

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxHead bounds the head of a request or response, and a TLS hello.
const maxHead = 64 << 10

// peer is a connection that counts its bytes. One goroutine may read while another writes.
type peer struct {
	conn           net.Conn
	in             *bufio.Reader
	sent, received int64
	release        func() bool
}

// newPeer takes conn, which is closed when ctx ends.
func newPeer(ctx context.Context, conn net.Conn) *peer {
	p := &peer{conn: conn, release: context.AfterFunc(ctx, func() { conn.Close() })}
	p.in = bufio.NewReaderSize(unbuffered{p}, maxHead)
	return p
}

type unbuffered struct{ *peer }

func (u unbuffered) Read(buffer []byte) (int, error) {
	n, err := u.conn.Read(buffer)
	u.received += int64(n)
	return n, err
}

func (p *peer) Write(data []byte) (int, error) {
	n, err := p.conn.Write(data)
	p.sent += int64(n)
	return n, err
}

func (p *peer) close() {
	p.release()
	p.conn.Close()
}

// closeWrite passes an end of file on.
func (p *peer) closeWrite() {
	if half, ok := p.conn.(interface{ CloseWrite() error }); !ok || half.CloseWrite() != nil {
		p.conn.Close()
	}
}

// expectWithin bounds the reads from now on. Zero lifts the bound.
func (p *peer) expectWithin(patience time.Duration) {
	var deadline time.Time
	if patience != 0 {
		deadline = time.Now().Add(patience)
	}
	_ = p.conn.SetReadDeadline(deadline) // fails only on a closed connection, as the read then does
}

// copyTo passes on up to limit bytes. Between TCP sockets the kernel splices them.
func (p *peer) copyTo(to *peer, limit int64) (int64, error) {
	held, err := io.CopyN(to, p.in, min(limit, int64(p.in.Buffered())))
	if err != nil || held == limit {
		return held, err
	}
	spliced, err := io.Copy(to.conn, io.LimitReader(p.conn, limit-held))
	p.received, to.sent = p.received+spliced, to.sent+spliced
	return held + spliced, err
}

// buffered returns what has arrived and is unread, waiting until that is more than seen bytes.
func (p *peer) buffered(seen int) ([]byte, error) {
	if data, err := p.in.Peek(seen + 1); err != nil {
		return data, err
	}
	return p.in.Peek(p.in.Buffered())
}

// peekLine returns the unread bytes up to the end of the line that starts after the first skip.
func (p *peer) peekLine(skip int) ([]byte, error) {
	for seen := skip; ; {
		data, err := p.buffered(seen)
		if err != nil {
			return nil, err
		}
		if end := bytes.IndexByte(data[seen:], '\n'); end >= 0 {
			return data[:seen+end+1], nil
		}
		seen = len(data)
	}
}

// peekHead returns a copy of an HTTP message's head, and leaves it unread.
func (p *peer) peekHead() ([]byte, error) {
	for skip := 0; ; {
		head, err := p.peekLine(skip)
		if err != nil || string(head[skip:]) == "\r\n" || string(head[skip:]) == "\n" {
			return bytes.Clone(head), err
		}
		skip = len(head)
	}
}

func (p *peer) readResponse(to *http.Request) (head []byte, response *http.Response, err error) {
	if head, err = p.peekHead(); err == nil {
		response, err = http.ReadResponse(p.in, to)
	}
	return head, response, err
}

// idle reports whether the other end has neither spoken nor hung up.
func (p *peer) idle() bool {
	socket, ok := p.conn.(syscall.Conn)
	if !ok || p.in.Buffered() > 0 {
		return false
	}
	raw, err := socket.SyscallConn()
	if err == nil {
		_ = raw.Control(func(fd uintptr) { _, _, err = unix.Recvfrom(int(fd), make([]byte, 1), unix.MSG_PEEK|unix.MSG_DONTWAIT) })
	}
	return errors.Is(err, unix.EAGAIN)
}
