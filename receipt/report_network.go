package receipt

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
	DeniedProxy   DenialKind = "proxy"
	DeniedDirect  DenialKind = "direct"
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

// NetworkReport is NETWORK's account of a run.
type NetworkReport struct {
	Connections []Connection `cbor:"1,keyasint,omitempty"`
	Denied      []Denial     `cbor:"2,keyasint,omitempty"`
}
