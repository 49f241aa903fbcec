package receipt

import "strings"

// Seen is the set of things that INOTIFY saw happen to one path.
type Seen uint16

// The commonest bits come first, so that a plain read encodes in one byte.
const (
	SawOpen Seen = 1 << iota
	// SawData is a read that returned data.
	SawData
	// SawCloseWrite is the closing of a descriptor that was open for writing.
	SawCloseWrite
	SawWrite
	// SawCreate and SawDelete include arriving and leaving by rename.
	SawCreate
	SawDelete
	// SawPresent is set when the last of the two above was SawCreate.
	SawPresent
	// SawFresh is set when the first event showed that the path did not exist.
	SawFresh
	SawAttrib
	SawFolder
	// SawLate marks a folder that was watched only some time after it appeared. What it held by then
	// is reported as created. It also marks one that came from outside, unwatched, and was written in.
	SawLate
	// SawMuted marks a folder beneath which SawData and SawWrite may be missing, as after a flood.
	SawMuted
	// SawUnwatched marks a folder that came from outside during a staged run, where reads are restricted.
	SawUnwatched
)

// Any reports whether s holds one of bits.
func (s Seen) Any(bits Seen) bool { return s&bits != 0 }

// String gives one word for each bit.
func (s Seen) String() string {
	var words []string
	for bit, word := range strings.Fields("open data closewrite write create delete present fresh attrib folder late muted unwatched") {
		if s.Any(1 << bit) {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// Event is everything INOTIFY saw at one path.
type Event struct {
	_ struct{} `cbor:",toarray"`
	// Shared is used on the wire only, and is zero in an opened statement.
	Shared int
	Path   Path
	Seen   Seen
}

func (e *Event) listedPath() (*int, *Path) { return &e.Shared, &e.Path }

// EventReport is INOTIFY's account of a run.
type EventReport struct {
	// Events is sorted by path.
	Events []Event `cbor:"1,keyasint,omitempty"`
}
