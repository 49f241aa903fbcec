package shell

import (
	"math"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Relay is how many of the last lines of a filtered step's standard error reach the line's own output.
type Relay int

const (
	// Lost may leave out anything.
	Lost Relay = 0
	// Errors holds all of standard error, and the last lines of standard output.
	Errors Relay = math.MaxInt32
	// minTail leaves room for what a tool prints after an error.
	minTail     = 3
	defaultTail = 10
)

// filtered is the position of the left side of a pipe, in a shell without pipefail.
func filtered(pipe *syntax.BinaryCmd, p position) position {
	left := p.ignored(Filtered)
	if p.doubt == "" {
		p.relay = Errors
	}
	// Inside a compound command, a silent failure could keep the step from running at all.
	switch x := pipe.X.Cmd.(type) {
	case *syntax.CallExpr:
		if left.relay = relayOf(pipe.Y); left.relay != Lost && pipe.Op == syntax.Pipe && len(pipe.X.Redirs) == 0 {
			left.relay = Errors
		}
	case *syntax.BinaryCmd:
		if x.Op == syntax.Pipe || x.Op == syntax.PipeAll {
			left.relay = relayOf(pipe.Y)
		}
	}
	left.relay = min(left.relay, p.relay)
	return left
}

// relayOf says how much a filter passes on.
func relayOf(filter *syntax.Stmt) Relay {
	argv := literalCall(filter)
	if len(argv) == 0 || len(filter.Redirs) > 0 {
		return Lost
	}
	switch program, args := Program(argv[0]), argv[1:]; {
	case program == "tee" && !strings.Contains(strings.Join(args, " "), "--"), program == "cat" && len(args) == 0:
		return Errors
	case program == "tail" && len(args) == 0:
		return defaultTail
	case program == "tail" && strings.HasPrefix(args[0], "-") && (len(args) == 1 || (len(args) == 2 && args[0] == "-n")):
		if lines, err := strconv.ParseUint(strings.TrimLeft(strings.Join(args, ""), "-n"), 10, 31); err == nil && lines >= minTail {
			return Relay(lines)
		}
	}
	return Lost
}
