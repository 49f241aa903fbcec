package cli

import (
	"os"

	"golang.org/x/term"
)

// Colour is an ANSI graphics code.
type Colour string

// The colours of a pass, a failure, an open question and side remarks.
const (
	Green  Colour = "1;32"
	Red    Colour = "1;31"
	Yellow Colour = "1;33"
	Dim    Colour = "2"
)

// Painter colours text if its destination wants colour.
type Painter struct{ on bool }

// NewPainter returns a Painter for f: plain unless f is a terminal and NO_COLOR is unset.
func NewPainter(f *os.File) Painter {
	return Painter{os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(f.Fd()))}
}

// Paint returns s in colour.
func (p Painter) Paint(colour Colour, s string) string {
	if !p.on {
		return s
	}
	return "\x1b[" + string(colour) + "m" + s + "\x1b[0m"
}
