package landing

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/toolchain"
	"github.com/bailiff/bailiff/receipt"
)

// Kind is what a piece of kept data is good for.
type Kind string

// The kinds, in the order in which they are given up.
const (
	KindLog      Kind = "log"
	KindUndo     Kind = "undo"
	KindWithheld Kind = "withheld"
)

// Kept is data that one run still has in the state folder.
type Kept struct {
	Run   receipt.RunID `json:"id"`
	Kind  Kind          `json:"kind"`
	Bytes int64         `json:"bytes"`
	Since time.Time     `json:"since"`
}

// Bound says how much of something is kept.
type Bound struct {
	Age   time.Duration
	Bytes int64
	// Grace protects young withheld changes, and the newest undo data, from the bound on size.
	Grace time.Duration
}

// Bounds has one Bound for undo data and logs together, and one for withheld changes.
type Bounds struct{ Spare, Withheld Bound }

// DefaultBounds is what automatic pruning keeps to.
func DefaultBounds() Bounds {
	const day = 24 * time.Hour
	return Bounds{Spare: Bound{7 * day, 2 << 30, day}, Withheld: Bound{30 * day, 2 << 30, day}}
}

const (
	prunedName    = "pruned"
	pruneInterval = 10 * time.Minute
	// The growth file gains a byte for each MiB that is kept, which needs no lock.
	growthName   = "growth"
	maxGrowthMiB = 256
)

// noteGrowth brings the next pruning forward by what a run leaves in the state folder.
func noteGrowth(folder state.Folder, changes []receipt.Change, landed bool) {
	const bytesPerEntry = 4096
	var bytes int64
	for i := range changes {
		kept := changes[i].After
		if landed {
			kept = changes[i].Before
		}
		if kept.Type != receipt.Absent {
			bytes += min(kept.Size, maxGrowthMiB<<20) + bytesPerEntry
		}
	}
	if bytes>>20 == 0 {
		return
	}
	// Without the note, pruning comes at its usual time.
	if file, err := os.OpenFile(folder.Path(growthName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = file.Write(make([]byte, min(bytes>>20, maxGrowthMiB)))
		file.Close()
	}
}

func pruningIsDue(folder state.Folder) bool {
	if last, err := os.Stat(folder.Path(prunedName)); err != nil || time.Since(last.ModTime()).Abs() >= pruneInterval {
		return true
	}
	growth, err := os.Stat(folder.Path(growthName))
	return err == nil && growth.Size() >= maxGrowthMiB
}

// Prune applies the default bounds if time or growth has made that due, and names all withheld changes that it drops.
func Prune(folder state.Folder, notef Notef) {
	if !pruningIsDue(folder) {
		return
	}
	_ = os.Remove(folder.Path(growthName))
	_ = state.WriteFile(folder.Path(prunedName), nil) // on a full disk, pruning stays due
	excess, _, err := Excess(folder, DefaultBounds())
	for _, item := range excess {
		dropped, dropErr := Drop(folder, item)
		if dropped && item.Kind == KindWithheld {
			notef("dropped the withheld changes of %s, kept since %s; `bailiff gc --help` gives the bounds", item.Run, item.Since.Format(time.DateOnly))
		}
		err = errors.Join(err, dropErr)
	}
	_, errCaches := toolchain.Prune(folder, toolchain.IdleAge, false)
	if err := errors.Join(err, errCaches, folder.Sweep()); err != nil {
		notef("cannot prune the state folder: %v", err)
	}
}

// Excess divides the kept data into what is beyond the bounds and what is within them, newest first.
func Excess(folder state.Folder, bounds Bounds) (excess, within []Kept, err error) {
	all, err := inventory(folder)
	slices.SortFunc(all, func(a, b Kept) int { return cmp.Or(b.Since.Compare(a.Since), cmp.Compare(b.Run, a.Run)) })
	var spare, withheld int64
	newestUndo := slices.IndexFunc(all, func(k Kept) bool { return k.Kind == KindUndo })
	for i, item := range all {
		total, bound := &spare, bounds.Spare
		if item.Kind == KindWithheld {
			total, bound = &withheld, bounds.Withheld
		}
		age := max(time.Since(item.Since), 0)
		protected := age < bound.Grace && (item.Kind == KindWithheld || i == newestUndo)
		if age >= bound.Age || (*total+item.Bytes > bound.Bytes && !protected) {
			excess = append(excess, item)
			continue
		}
		*total += item.Bytes
		within = append(within, item)
	}
	return excess, within, err
}

func inventory(folder state.Folder) ([]Kept, error) {
	ids, err := folder.Held()
	if err != nil {
		return nil, err
	}
	var all []Kept
	for _, id := range ids {
		info, err := os.Stat(folder.HeldFolder(id))
		if err != nil {
			continue
		}
		kind := KindWithheld
		if Holding(folder, id) == HoldsUndo {
			kind = KindUndo
		}
		all = append(all, Kept{Run: id, Kind: kind, Bytes: folder.HeldBytes(id, diskUse), Since: info.ModTime()})
	}
	names, err := state.Names(folder.Path(state.LogsName))
	slices.Sort(names)
	for _, name := range names {
		run, _, _ := strings.Cut(name, ".")
		var stat unix.Stat_t
		if unix.Lstat(folder.Path(state.LogsName, name), &stat) != nil {
			continue
		}
		if n := len(all) - 1; n >= 0 && all[n].Kind == KindLog && string(all[n].Run) == run {
			all[n].Bytes += stat.Blocks * blockBytes
		} else {
			all = append(all, Kept{Run: receipt.RunID(run), Kind: KindLog, Bytes: stat.Blocks * blockBytes, Since: time.Unix(stat.Mtim.Unix())})
		}
	}
	return all, err
}

const blockBytes = 512

// diskUse counts what it can reach: the folder may be taken up while it is measured.
func diskUse(path string) int64 { return diskUseAt(unix.AT_FDCWD, path) }

// diskUseAt builds no paths, which a command can make very long.
func diskUseAt(folder int, name string) (bytes int64) {
	at := place{folder: folder, name: name}
	found, _ := at.look()
	if bytes = found.blocks * blockBytes; !found.isFolder() {
		return bytes
	}
	opened, err := at.open(folderFlags)
	if err != nil {
		return bytes
	}
	defer opened.Close()
	names, _ := opened.Readdirnames(0)
	for _, inner := range names {
		bytes += diskUseAt(int(opened.Fd()), inner)
	}
	return bytes
}

// Drop deletes kept data, unless another process has taken it up meanwhile. Withheld changes leave a signed record.
func Drop(folder state.Folder, item Kept) (dropped bool, err error) {
	if item.Kind == KindLog {
		if folder.Active(item.Run) {
			return false, nil
		}
		folder.RemoveLogs(item.Run)
		return true, nil
	}
	run, err := folder.Resume(item.Run)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, state.ErrBusy) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	switch undoable := holdingIn(run.Path()) == HoldsUndo; {
	case undoable != (item.Kind == KindUndo):
		return false, run.Close()
	case undoable:
		err = run.Drop()
	default:
		err = discard(run, "pruned")
	}
	return err == nil, err
}
