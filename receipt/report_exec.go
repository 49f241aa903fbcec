package receipt

import "errors"

// Program is one executable file that the command started.
type Program struct {
	_ struct{} `cbor:",toarray"`
	// Path is absolute, with every symlink resolved.
	Path string
	// Invoked is the path it was started by, with only the folders resolved,
	// or "" if that is Path.
	Invoked string
	Content Digest
	Starts  int
}

// NoParent is the Parent of the command itself, and of a start whose parent is unknown.
const NoParent = -1

// Start is one successful exec.
type Start struct {
	_ struct{} `cbor:",toarray"`
	// Parent indexes the earlier start that made this one.
	Parent int
	// Program indexes ExecReport.Programs, and Args ExecReport.Words.
	Program int
	Args    []int
}

// ExecReport is EXEC's account of a run.
type ExecReport struct {
	// Programs lists every program started. The first is the command itself.
	Programs []Program `cbor:"1,keyasint,omitempty"`
	// Starts is in order of time, and may stop short of the programs' counts.
	Starts []Start `cbor:"2,keyasint,omitempty"`
	// Words holds each distinct argument once.
	Words []string `cbor:"3,keyasint,omitempty"`
}

// Arguments returns the argument list of start.
func (r *ExecReport) Arguments(start Start) []string {
	args := make([]string, len(start.Args))
	for i, word := range start.Args {
		args[i] = r.Words[word]
	}
	return args
}

// maxArgumentBytes bounds the arguments of all starts once their words are written out.
const maxArgumentBytes = 256 << 20

func (r *ExecReport) validate() error {
	total := 0
	for i, start := range r.Starts {
		if start.Parent < NoParent || start.Parent >= i || start.Program < 0 || start.Program >= len(r.Programs) {
			return errors.New("a start names a missing parent or program")
		}
		for _, word := range start.Args {
			if word < 0 || word >= len(r.Words) {
				return errors.New("a start names a missing argument")
			}
			if total += len(r.Words[word]); total > maxArgumentBytes {
				return errors.New("the arguments exceed their limit")
			}
		}
	}
	return nil
}
