package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
)

// BenchmarkLanding runs a command that makes "out", bare and landed, and then undoes and applies it.
func BenchmarkLanding(b *testing.B) {
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	Must(b, err)
	sources := filepath.Join(strings.TrimSpace(string(goRoot)), "src")
	copyTree := "cp -r --no-preserve=mode " + sources + " out"
	for _, row := range []struct {
		name, before, script string
		rounds               int
	}{
		{"NewTree", "rm -rf out", copyTree, 5},
		{"RewrittenTree", "test -d out || " + copyTree, "find out -type f -exec truncate -s +1 {} +", 5},
		{"FiveGigabytes", "rm -f out", "head -c 5G /dev/zero > out", 1},
	} {
		b.Run(row.name, func(b *testing.B) {
			root := b.TempDir()
			FreshState(b)
			Must(b, os.WriteFile(filepath.Join(root, ".gitignore"), []byte("out\n"), 0o644))
			bare := Command(b, root, "sh", "-c", row.script)
			previewed := Command(b, root, "bailiff", "run", "--no-land", "--mount", sources, "--", "sh", "-c", row.script)
			landed := Command(b, root, "bailiff", "run", "--mount", sources, "--", "sh", "-c", row.script)
			bare.Prepare = Command(b, root, "sh", "-c", row.before+"; bailiff gc --all --withheld; sync -f .").Run
			previewed.Prepare, landed.Prepare = bare.Prepare, bare.Prepare
			times := Medians(row.rounds, bare, previewed, landed, Command(b, root, "bailiff", "undo", "last"))
			ReportRatio(b, times[2], times[0], "x-bare")
			ReportRatio(b, times[2], times[1], "x-no-land")
			for i, name := range []string{"bare", "no-land", "landed", "undo"} {
				ReportMillis(b, times[i], name)
			}
		})
	}
}

// storeReceipts fills a new state folder with the receipts of runs a minute apart, and returns the last ID.
func storeReceipts(b *testing.B, count int) (folder state.Folder, id receipt.RunID) {
	folder, err := state.OpenAt(b.TempDir())
	for _, role := range receipt.Roles() {
		if err == nil {
			err = folder.Keyring().Replace(role, receipttest.Key(role), false)
		}
	}
	for i := 0; i < count && err == nil; i++ {
		run := receipttest.New("make")
		run.Action.Started += receipt.Time(time.Duration(i) * time.Minute)
		id = run.Action.ID()
		err = state.WriteFile(folder.ReceiptFile(id), run.Seal())
	}
	Must(b, err)
	return folder, id
}

// BenchmarkManyReceipts compares a state folder of 100,000 receipts with one of 100.
func BenchmarkManyReceipts(b *testing.B) {
	root := b.TempDir()
	few, lastOfFew := storeReceipts(b, 100)
	many, lastOfMany := storeReceipts(b, 100_000)
	in := func(folder state.Folder, id receipt.RunID, args string) Contender {
		args = strings.NewReplacer("ID", string(id), "PREFIX", string(id[:len(id)-4])).Replace(args)
		return Command(b, root, append([]string{"env", "BAILIFF_STATE_DIR=" + string(folder), "bailiff"}, strings.Fields(args)...)...)
	}
	for _, args := range []string{"list", "show ID", "show PREFIX", "run -- true", "show last"} {
		b.Run(args, func(b *testing.B) {
			if args == "show last" {
				in(few, lastOfFew, "run -- true").Run()
				in(many, lastOfMany, "run -- true").Run()
			}
			times := Medians(11, in(few, lastOfFew, args), in(many, lastOfMany, args))
			ReportRatio(b, times[1], times[0], "x-100-receipts")
			ReportMillis(b, times[1], "100000-receipts")
		})
	}
}
