package tree

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/internal/testbed"
)

func randomScript(random *rand.Rand, steps int) string {
	path := func() string {
		names := make([]string, 1+random.IntN(3))
		for i := range names {
			names[i] = []string{"a", "b", "c.o"}[random.IntN(3)]
		}
		return strings.Join(names, "/")
	}
	forms := []string{
		"mkdir -p $p", "mkdir -p $p", "echo $n > $p", "echo $n > $p", "echo $n >> $p", "rm -rf $p", "mv -T $p $q", "ln -T $p $q",
		"ln -sT c.o $p", "chmod 7$n$n $p", "echo $q > $p/.gitignore", "echo '*.o' > .gitignore",
	}
	script := "set +e; exec 2>&-\n"
	for range steps {
		script += fmt.Sprintf("p=%s q=%s n=%d; %s\n", path(), path(), random.IntN(8), forms[random.IntN(len(forms))])
	}
	return script + "true"
}

// survey reads a tree without the sensor's walker.
func survey(b *testbed.Bed, root string) map[receipt.Path]receipt.Entry {
	entries := map[receipt.Path]receipt.Entry{}
	b.Must(filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		b.Must(err)
		entry := receipt.Entry{Type: receipt.Folder, Mode: uint16(info.Mode().Perm())}
		if target, err := os.Readlink(path); err == nil {
			entry.Type, entry.Size, entry.Content = receipt.Symlink, info.Size(), receipt.Sum([]byte(target))
		} else if content, err := os.ReadFile(path); err == nil {
			entry.Type, entry.Size, entry.Content = receipt.File, info.Size(), receipt.Sum(content)
		}
		name, err := filepath.Rel(root, path)
		entries[receipt.Path(name)] = entry
		return err
	}))
	return entries
}

func TestChangesTurnTheOldTreeIntoTheNew(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		setup, script := randomScript(random, 25), randomScript(random, 15)
		testbed.Modes(t, setup, func(t *testing.T, b *testbed.Bed) {
			tree, before := survey(b, b.Tree), digestOf(b, b.Tree)
			report := b.Observe(New(b.Base), script).Tree
			for _, change := range report.Changes {
				if old := tree[change.Path]; old.Type != change.Before.Type || (change.Class == receipt.ClassSource && old != change.Before) {
					t.Errorf("%s was %v, not %v", change.Path, old, change.Before)
				}
				if tree[change.Path] = change.After; change.Status == receipt.Deleted {
					delete(tree, change.Path)
				}
			}
			if !maps.Equal(tree, survey(b, b.View)) || report.Before != before || report.After != digestOf(b, b.View) {
				t.Errorf("seed %d: %s\n%s\n%s", seed, describe(report.Changes), setup, script)
			}
		})
	}
}
