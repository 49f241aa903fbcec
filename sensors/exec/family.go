package exec

import "github.com/bailiff/bailiff/receipt"

const (
	// maxForks bounds the search through ancestors that forked and started nothing.
	maxForks = 16
	// reuseTime, in the unit of lineage.born, is less than the kernel takes to go through all process ids.
	reuseTime = 50
)

// family maps a process id to the last start seen under it.
type family map[int]member

type member struct {
	// alive is the last time at which the id was known to be this process's.
	born, alive uint64
	start       int
}

func (f family) remember(l lineage, start int) {
	if start != receipt.NoParent {
		f[l.pid] = member{l.born, l.born, start}
	}
}

func (f family) knows(l lineage) bool {
	m, ok := f[l.pid]
	return ok && m.born == l.born
}

// parentOf returns the start that l, or else its nearest ancestor, was running.
func (f family) parentOf(l lineage) int {
	for forks, now := 0, l.born; len(f) > 0 && forks < maxForks; forks++ {
		if m := f[l.pid]; f.knows(l) {
			f[l.pid] = member{m.born, now, m.start}
			return m.start
		}
		if m, ok := f[l.parent]; ok && l.born < m.alive+reuseTime {
			return m.start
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
