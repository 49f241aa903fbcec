package receipt

import (
	"slices"
	"sync"
)

// Connection sums up the traffic to one address of one host and port.
type Connection struct {
	_    struct{} `cbor:",toarray"`
	Host string
	Port uint16
	// Address is what was dialled: the host's address, or the upstream proxy's.
	Address  string
	Count    int64
	Sent     int64
	Received int64
}

// DenialKind is the way in which a command tried something that was blocked.
type DenialKind string

// The kinds of blocked attempt.
const (
	// DeniedProxy is a host, or an address of one, that NETWORK would not connect to.
	DeniedProxy DenialKind = "proxy"
	// DeniedMismatch is a client that reached an allowed host and did not ask for that host.
	DeniedMismatch DenialKind = "mismatch"
	// DeniedDirect is an address that the sandbox has no route to.
	DeniedDirect DenialKind = "direct"
	// DeniedLookup is a name that the sandbox would not resolve.
	DeniedLookup  DenialKind = "lookup"
	DeniedSyscall DenialKind = "syscall"
)

// Denial is an attempt that was blocked, and so had no effect.
type Denial struct {
	_    struct{} `cbor:",toarray"`
	Kind DenialKind
	// Target is HOST:PORT, a host name that was looked up, or a system call.
	Target string
	// Detail says why, where that is not simply that no rule allows the target.
	Detail string
	Count  int64
}

// OtherTargets stands for the targets past the first maxDenials.
const OtherTargets = "(other targets)"

const maxDenials = 1000

// DenialTally counts blocked attempts in bounded memory. Any goroutine may use it.
type DenialTally struct {
	Secrets Secrets

	mutex   sync.Mutex
	indexes map[Denial]int
	denials []Denial
}

// Add counts one attempt.
func (t *DenialTally) Add(kind DenialKind, target, detail string) {
	key := Denial{Kind: kind, Target: t.Secrets.MaskHost(target), Detail: t.Secrets.MaskHost(detail)}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if _, known := t.indexes[key]; !known && len(t.denials) >= maxDenials {
		key = Denial{Kind: kind, Target: OtherTargets}
	}
	if t.indexes == nil {
		t.indexes = map[Denial]int{}
	}
	if _, known := t.indexes[key]; !known {
		t.indexes[key], t.denials = len(t.denials), append(t.denials, key)
	}
	t.denials[t.indexes[key]].Count++
}

// Denials returns the attempts, in the order of their first appearance.
func (t *DenialTally) Denials() []Denial {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.Clone(t.denials)
}

// NetworkReport is NETWORK's account of a run.
type NetworkReport struct {
	Connections []Connection `cbor:"1,keyasint,omitempty"`
	Denied      []Denial     `cbor:"2,keyasint,omitempty"`
}
