package network

import (
	"sync"

	"github.com/bailiff/bailiff/receipt"
)

// maxEntries bounds the hosts that a wildcard lets a run try, and their addresses.
const maxEntries = 10_000

// traffic sums up the connections made.
type traffic struct {
	mutex       sync.Mutex
	tried       map[target]bool
	entries     map[route]int
	connections []receipt.Connection
}

type route struct {
	target  target
	address string
}

// admits reports whether there is room to record a connection to t. What cannot be recorded is refused.
func (t *traffic) admits(to target) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.tried == nil {
		t.tried, t.entries = map[target]bool{}, map[route]int{}
	}
	if len(t.connections) >= maxEntries || (len(t.tried) >= maxEntries && !t.tried[to]) {
		return false
	}
	t.tried[to] = true
	return true
}

// opened counts a connection, and returns the entry for its bytes.
func (t *traffic) opened(to target, address string) int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	entry, known := t.entries[route{to, address}]
	if !known {
		entry = len(t.connections)
		t.entries[route{to, address}] = entry
		t.connections = append(t.connections, receipt.Connection{Host: to.host, Port: to.port, Address: address})
	}
	t.connections[entry].Count++
	return entry
}

func (t *traffic) closed(entry int, sent, received int64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.connections[entry].Sent += sent
	t.connections[entry].Received += received
}
