package notify

import (
	"bytes"

	"golang.org/x/sys/unix"
)

// smallestPage divides every page size, so a read within one never fails half-way.
const smallestPage = 4096

// Read fills buffer from the caller's memory. Check Listener.Valid before acting on it.
func (n *Notification) Read(address uint64, buffer []byte) error {
	if len(buffer) == 0 {
		return nil
	}
	local := unix.Iovec{Base: &buffer[0]}
	local.SetLen(len(buffer))
	read, err := unix.ProcessVMReadv(int(n.Thread), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}, 0)
	if err == nil && read < len(buffer) {
		return unix.EFAULT
	}
	return err
}

// ReadPath returns the C string at address, or the error that the kernel would give for it as a path.
func (n *Notification) ReadPath(address uint64) (string, error) {
	memory := Memory{Of: n}
	return memory.String(address, unix.PathMax)
}

// Memory reads many small things from a caller with few system calls, by keeping the last page.
type Memory struct {
	Of     *Notification
	base   uint64
	loaded bool
	page   [smallestPage]byte
}

// From returns the bytes from address to the end of its page, valid until the next read.
func (m *Memory) From(address uint64) ([]byte, error) {
	if base := address &^ (smallestPage - 1); !m.loaded || base != m.base {
		err := m.Of.Read(base, m.page[:])
		if m.base, m.loaded = base, err == nil; err != nil {
			return nil, err
		}
	}
	return m.page[address-m.base:], nil
}

// String returns the C string at address, or ENAMETOOLONG if it and its NUL exceed limit bytes.
func (m *Memory) String(address uint64, limit int) (string, error) {
	var text []byte
	for len(text) < limit {
		chunk, err := m.From(address + uint64(len(text)))
		if err != nil {
			return "", err
		}
		chunk = chunk[:min(len(chunk), limit-len(text))]
		if end := bytes.IndexByte(chunk, 0); end >= 0 {
			return string(text) + string(chunk[:end]), nil
		}
		text = append(text, chunk...)
	}
	return "", unix.ENAMETOOLONG
}
