package receipt

// PassportEvent is a change in a passport's state.
type PassportEvent string

// A passport is issued on first use, and amended when a trusted policy changes its terms.
const (
	PassportIssued     PassportEvent = "issued"
	PassportAmended    PassportEvent = "amended"
	PassportSuspended  PassportEvent = "suspended"
	PassportReinstated PassportEvent = "reinstated"
)

// Binding is what a passport ties its name to.
type Binding struct {
	Command []string `cbor:"1,keyasint"`
	// Executable is the digest of the file that the command starts.
	Executable Digest `cbor:"2,keyasint"`
	// Terms is the digest of the declaration, grants and limits.
	Terms Digest `cbor:"3,keyasint"`
}

// PassportRecord is one signed change in a passport's state.
type PassportRecord struct {
	Root    string        `cbor:"1,keyasint"`
	Tool    string        `cbor:"2,keyasint"`
	Event   PassportEvent `cbor:"3,keyasint"`
	Time    Time          `cbor:"4,keyasint"`
	Binding Binding       `cbor:"5,keyasint"`
	// Previous is the digest of the sealed record before this one, if there is one.
	Previous Digest `cbor:"6,keyasint"`
	// Run and Receipt cite the evidence for a suspension.
	Run     RunID  `cbor:"7,keyasint,omitempty"`
	Receipt Digest `cbor:"8,keyasint"`
	Reason  string `cbor:"9,keyasint,omitempty"`
}

// ContentType implements Document.
func (PassportRecord) ContentType() string { return "application/vnd.bailiff.passport.v1+cbor" }
