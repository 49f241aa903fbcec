package diagnosis

import (
	"bytes"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// wording ties the words of a report to its claim. The first that matches counts.
type wording struct {
	words string
	claim receipt.Fault
}

// undefinedWordings follow "FILE:LINE:COLUMN: runtime error:", from UndefinedBehaviorSanitizer.
var undefinedWordings = []wording{
	{"unsigned integer overflow", ""},
	{"implicit conversion", ""},
	{"shift", receipt.FaultShift},
	{"division by zero", receipt.FaultDivision},
	{"cannot be represented in type", receipt.FaultOverflow},
	{"misaligned address", receipt.FaultMisaligned},
	{"null pointer passed as argument", receipt.FaultArgument},
	{"null pointer", receipt.FaultPointer},
	{"out of bounds", receipt.FaultBounds},
	{"insufficient space", receipt.FaultBounds},
	{"overflowed to", receipt.FaultBounds},
	{"outside the range of representable values", receipt.FaultConversion},
	{"variable length array", receipt.FaultArrayLength},
	{"not a valid value", receipt.FaultValue},
	{"", receipt.FaultUndefined},
}

// sanitizerWordings follow "ERROR: NAMESanitizer:" or "WARNING: NAMESanitizer:".
var sanitizerWordings = []wording{
	{"buffer-overflow", receipt.FaultBounds},
	{"buffer-underflow", receipt.FaultBounds},
	{"container-overflow", receipt.FaultBounds},
	{"use-after-", receipt.FaultLifetime},
	{"attempting double-free", receipt.FaultFree},
	{"attempting free", receipt.FaultFree},
	{"alloc-dealloc-mismatch", receipt.FaultFree},
	{"param-overlap", receipt.FaultOverlap},
	{"use-of-uninitialized-value", receipt.FaultUninitialised},
	{"data race", receipt.FaultRace},
	{"detected memory leaks", receipt.FaultLeak},
	{"stack-overflow", receipt.FaultStackOverflow},
	{"SEGV on", receipt.FaultPointer},
	{"FPE on", receipt.FaultDivision},
}

// sanitizerReport returns the first report in whole lines of output.
func sanitizerReport(output []byte) receipt.Fault {
	const undefined, named = "runtime error: ", "Sanitizer: "
	mentions := func(text []byte) bool {
		return bytes.Contains(text, []byte(undefined)) || bytes.Contains(text, []byte(named))
	}
	if !mentions(output) {
		return ""
	}
	for raw := range bytes.Lines(output) {
		if !mentions(raw) {
			continue
		}
		var claim receipt.Fault
		line := withoutColour(string(raw))
		if place, message, found := strings.Cut(line, ": "+undefined); found && endsInPosition(place) {
			claim = match(message, undefinedWordings)
		} else if lead, message, found := strings.Cut(line, named); found && (strings.Contains(lead, "ERROR: ") || strings.Contains(lead, "WARNING: ")) {
			claim = match(message, sanitizerWordings)
		}
		if claim != "" {
			return claim
		}
	}
	return ""
}

// endsInPosition wants a column too: Go's tests print "FILE:LINE: runtime error:" for a panic.
func endsInPosition(place string) bool {
	for range 2 {
		rest := strings.TrimRight(place, "0123456789")
		if rest == place || !strings.HasSuffix(rest, ":") {
			return false
		}
		place = rest[:len(rest)-1]
	}
	return true
}

func match(message string, wordings []wording) receipt.Fault {
	for _, known := range wordings {
		if strings.Contains(message, known.words) {
			return known.claim
		}
	}
	return ""
}
