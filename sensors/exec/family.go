package exec

import "github.com/bailiff/bailiff/receipt"

// maxForks bounds the search through ancestors that forked and started nothing.
const maxForks = 16

// family maps a process id to the last start seen under it.
type family map[int]member

type member struct {
	born  uint64
	start int
}

func (f family) remember(l lineage, start int) {
	if start != receipt.NoParent {
		f[l.pid] = member{l.born, start}
	}
}

func (f family) knows(l lineage) bool {
	m, ok := f[l.pid]
	return ok && m.born == l.born
}

// parentOf returns the start that l, or else its nearest ancestor, was running.
func (f family) parentOf(l lineage) int {
	for forks := 0; len(f) > 0 && forks < maxForks; forks++ {
		if f.knows(l) {
			return f[l.pid].start
		}
		parent, err := openProcess(l.parent)
		if err == nil {
			l, err = parent.lineage()
			parent.close()
		}
		if err != nil {
			break
		}
	}
	return receipt.NoParent
}
