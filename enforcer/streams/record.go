package streams

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os"
	"sync"

	"github.com/bailiff/bailiff/receipt"
)

// A log keeps this much of the start of a stream, and this much of its end.
const (
	logHead = 4 << 20
	logTail = 1 << 20
)

// Record is what is kept of one output stream, with the secrets masked.
type Record struct {
	// Undelivered says, after Close, why the caller did not get all of the stream.
	Undelivered error
	// Reader, if set, is also given the masked stream.
	Reader io.Writer

	mutex   sync.Mutex
	closed  bool
	secrets receipt.Secrets
	// pending may hold the start of a secret.
	pending []byte
	sum     hash.Hash
	size    int64
	tail    []byte
	create  func() (*os.File, error)
	log     *os.File
}

// NewRecord returns a Record that calls create for its log on the first output.
// A log is a convenience, so failing to write one fails nothing else.
func NewRecord(secrets receipt.Secrets, create func() (*os.File, error)) *Record {
	return &Record{secrets: secrets, sum: sha256.New(), create: create}
}

// add takes a chunk and the error of passing it on, and reports whether more is wanted.
func (r *Record) add(chunk []byte, undelivered error) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed {
		return false
	}
	if len(r.secrets) == 0 {
		r.keep(chunk)
	} else {
		r.pending = append(r.pending, chunk...)
		r.mask(len(r.pending) - len(r.secrets[0]) + 1)
	}
	r.Undelivered = undelivered
	return undelivered == nil
}

// mask keeps the pending bytes before limit, and any secret that starts among them.
func (r *Record) mask(limit int) {
	var masked []byte
	done := 0
	next := make([]int, len(r.secrets))
	for i := range next {
		next[i] = -1
	}
	for done < limit {
		first, length := limit, 0
		for i, secret := range r.secrets {
			if next[i] < done {
				if next[i] = bytes.Index(r.pending[done:], []byte(secret)); next[i] < 0 {
					next[i] = len(r.pending)
				}
				next[i] += done
			}
			if next[i] < first {
				first, length = next[i], len(secret)
			}
		}
		if masked = append(masked, r.pending[done:first]...); length > 0 {
			masked = append(masked, receipt.Mask...)
		}
		done = first + length
	}
	r.keep(masked)
	r.pending = append(r.pending[:0], r.pending[done:]...)
}

func (r *Record) keep(chunk []byte) {
	if len(chunk) == 0 {
		return
	}
	if r.size == 0 {
		r.log, _ = r.create()
	}
	r.sum.Write(chunk)
	if r.Reader != nil {
		_, _ = r.Reader.Write(chunk)
	}
	if room := logHead - r.size; room > 0 {
		_, _ = r.log.Write(chunk[:min(room, int64(len(chunk)))])
	}
	r.size += int64(len(chunk))
	if len(r.tail) > 8*logTail {
		r.tail = append(r.tail[:0], r.end()...)
	}
	r.tail = append(r.tail, chunk...)
}

// end returns the end of the stream.
func (r *Record) end() []byte { return r.tail[max(0, len(r.tail)-logTail):] }

// Close finishes the log, and sums the stream up.
func (r *Record) Close() receipt.Stream {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.closed = true
	r.mask(len(r.pending))
	if unlogged := r.size - logHead; unlogged > 0 {
		tail := r.end()
		if omitted := unlogged - int64(len(tail)); omitted > 0 {
			_, _ = fmt.Fprintf(r.log, "\n[%d bytes are not in this log]\n", omitted)
		}
		_, _ = r.log.Write(tail[max(0, int64(len(tail))-unlogged):])
	}
	r.log.Close()
	return receipt.Stream{Size: r.size, Content: receipt.Digest(r.sum.Sum(nil))}
}
