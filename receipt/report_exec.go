package receipt

import (
	"errors"
	"iter"
	"slices"
)

// Program is one executable file that the command started.
type Program struct {
	_ struct{} `cbor:",toarray"`
	// Path is absolute, with every symlink resolved.
	Path string
	// Invoked is the path it was started by, with only the folders resolved,
	// or "" if that is Path.
	Invoked string
	Content Digest
	// Starts counts the times it was seen loaded, and Unconfirmed the calls to
	// start it whose outcome was not seen.
	Starts, Unconfirmed int
}

// NoParent is the Parent of the command itself, and of a start whose parent is unknown.
const NoParent = -1

// Start is one exec. A script's is listed under the script, with the arguments its interpreter got.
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
	// Starts is in order of time.
	Starts []Start `cbor:"2,keyasint,omitempty"`
	// Words holds each distinct argument once.
	Words []string `cbor:"3,keyasint,omitempty"`
	// Omitted counts the starts for which Starts had no room.
	Omitted int `cbor:"4,keyasint,omitempty"`
}

// Arguments returns the argument list of start.
func (r *ExecReport) Arguments(start Start) []string {
	args := make([]string, len(start.Args))
	for i, word := range start.Args {
		args[i] = r.Words[word]
	}
	return args
}

// Tree yields each start with its depth, every parent just before its descendants.
func (r *ExecReport) Tree() iter.Seq2[int, Start] {
	return func(yield func(int, Start) bool) {
		type node struct{ index, depth int }
		children := map[int][]int{}
		for i, start := range slices.Backward(r.Starts) {
			children[start.Parent] = append(children[start.Parent], i)
		}
		for stack := []node{{NoParent, -1}}; len(stack) > 0; {
			top := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; top.index != NoParent && !yield(top.depth, r.Starts[top.index]) {
				return
			}
			for _, child := range children[top.index] {
				stack = append(stack, node{child, top.depth + 1})
			}
		}
	}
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
