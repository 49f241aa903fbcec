package landing

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(t *testing.T, folder, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = folder
	check(t, cmd.Run())
}

func contents(t *testing.T, root string) string {
	var all []string
	check(t, fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if content, err := os.ReadFile(filepath.Join(root, path)); err == nil {
			all = append(all, path+"="+strings.TrimSpace(string(content)))
		}
		return err
	}))
	return strings.Join(all, " ")
}

// begun returns a landing whose journal is written, and whose first rename has yet to happen.
func begun(t *testing.T) (*journal, *site) {
	root := t.TempDir()
	shell(t, root, "echo old > edited; mkdir gone; echo old > gone/a; echo old > gone/b; echo old > turns")
	action := &receipt.Action{Started: receipt.Now(), Command: []string{"true"}, Root: root, Dir: ".", Mode: receipt.Staged}
	run, err := state.Folder(t.TempDir()).Begin(action.ID())
	check(t, err)
	check(t, run.RecordIntent(receipt.NewKey(), action))
	upper, _, err := run.Stage(state.RootLayer)
	check(t, err)
	shell(t, upper, "echo new > edited; echo new > made; mkdir turns; echo new > turns/c; echo unlisted > turns/d")

	file := func(content string) receipt.Entry {
		info, err := os.Stat(filepath.Join(root, "edited"))
		check(t, err)
		return receipt.Entry{Type: receipt.File, Mode: uint16(info.Mode()), Size: 4, Content: receipt.Sum([]byte(content + "\n"))}
	}
	folder := receipt.Entry{Type: receipt.Folder}
	o := stagedOrder(action, &receipt.TreeReport{Changes: []receipt.Change{
		{Path: "edited", Status: receipt.Modified, Before: file("old"), After: file("new")},
		{Path: "gone", Status: receipt.Deleted, Before: folder},
		{Path: "gone/a", Status: receipt.Deleted, Before: file("old")},
		{Path: "gone/b", Status: receipt.Deleted, Before: file("old")},
		{Path: "made", Status: receipt.Created, After: file("new")},
		{Path: "turns", Status: receipt.Modified, Before: file("old"), After: folder},
		{Path: "turns/c", Status: receipt.Created, After: file("new")},
	}})
	j := &journal{Root: root, RootInode: inodeOf(root), run: run}
	p, err := o.plan(j, o.sets[0])
	defer p.close()
	check(t, err)
	check(t, j.begin([]*planner{p}))
	s, err := j.open(j.Sites[0], 0)
	check(t, err)
	t.Cleanup(s.close)
	return j, s
}

// renames lists each single rename of the landing that begun plans, with or without exchanges.
func renames(s *site, exchanging bool) (list []func() error) {
	moving := func(from, to *cursor, path receipt.Path) func() error {
		return func() error { return move(from, to, path, true) }
	}
	replacing := func(path receipt.Path) []func() error {
		if exchanging {
			return []func() error{func() error { return exchange(s.incoming, s.tree, path) }, moving(s.incoming, s.outgoing, path)}
		}
		return []func() error{moving(s.tree, s.outgoing, path), moving(s.incoming, s.tree, path)}
	}
	list = append(replacing("edited"), moving(s.tree, s.outgoing, "gone/a"), func() error { return merge(s.tree, s.outgoing, "gone") })
	return append(append(list, moving(s.incoming, s.tree, "made")), replacing("turns")...)
}

func TestRecoveryFromEveryRename(t *testing.T) {
	const total, beforeTurns = 7, 5
	for done := range total + 1 {
		for _, exchanging := range []bool{true, false} {
			for _, edited := range []bool{false, true} {
				if edited && done > beforeTurns {
					continue
				}
				t.Run(fmt.Sprintf("renames=%d exchanging=%t edited=%t", done, exchanging, edited), func(t *testing.T) {
					j, s := begun(t)
					for _, rename := range renames(s, exchanging)[:done] {
						check(t, rename())
					}
					j.run.Release()
					want, holds := "edited=new made=new turns/c=new", HoldsUndo
					if edited {
						shell(t, j.Root, "echo mine > turns")
						want, holds = "edited=old gone/a=old gone/b=old turns=mine", HoldsChanges
					}
					Recover(j.run.State, t.Logf)
					if got := contents(t, j.Root); got != want || Holding(j.run.State, j.run.ID) != holds {
						t.Fatalf("the tree has %s, and the run holds %s", got, Holding(j.run.State, j.run.ID))
					}
					kept := map[Holds]string{
						HoldsUndo:    "root-replaced/edited=old root-replaced/gone/a=old root-replaced/gone/b=old root-replaced/turns=old",
						HoldsChanges: "root-upper/edited=new root-upper/made=new root-upper/turns/c=new",
					}[holds]
					if got := contents(t, j.run.State.HeldFolder(j.run.ID)); !strings.HasSuffix(got, kept) {
						t.Errorf("the run's folder has %q", got)
					}
				})
			}
		}
	}
}
