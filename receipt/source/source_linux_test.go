package source

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bailiff/bailiff/receipt"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func shell(t testing.TB, folder, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = folder, []string{"PATH=" + os.Getenv("PATH"), "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.invalid"}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return string(out)
}

func made(t testing.TB, script string) string {
	root := t.TempDir()
	shell(t, root, script)
	return root
}

func TestDigestFollowsItsDefinition(t *testing.T) {
	root := made(t, "mkdir -p d e/e .git; printf 1 > d/f; printf 2 > x; chmod 700 x; ln -s d l; mkfifo p; touch .git/g out")
	record := func(kind, name, content string) string {
		sum := sha256.Sum256([]byte(content))
		return kind + name + "\x00" + string(sum[:])
	}
	want := receipt.Sum([]byte(record("d", "d", record("f", "f", "1")) + record("l", "l", "d") + record("x", "x", "2")))
	if got := must(Digest(root, receipt.Globs{"out"})); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	folder := must(openPortable(root))
	defer folder.Close()
	if got := Scan(folder, Options{Outputs: receipt.Globs{"out"}}).Digest(); got != want {
		t.Errorf("the portable folder gave %s, want %s", got, want)
	}
	if got := must(Digest(root+"/e", nil)); got != receipt.Sum(nil) {
		t.Errorf("an empty tree gave %s", got)
	}
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	root := made(t, `git init -q; for d in . a b.o a/a a/b.o 'a/{x}' b.o/a; do mkdir -p "$d"
		for f in c c.o d1 '#h' '!n' 's ' '{x,y}' x '[' ']' - é; do : > "$d/$f"; done; done`)
	pieces := strings.Split(`a|a|c|/|/|*|*|**|**/|/**|?|.o|b.o|[a-c]|[!c]|[^a]|[]]|[-x]|d[[:digit:]]|[[:punct:]]|[[:no:]]|\#h|\!n|s\ | |{x,y}|{x}|[|]|\|é`, "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var files [2]string
		for i := range 1 + random.IntN(5) {
			line := []string{"", "", "", "!"}[random.IntN(4)]
			for range 1 + random.IntN(3) {
				line += pieces[random.IntN(len(pieces))]
			}
			// Versions of git differ on a ** that follows part of a name.
			for at := strings.Index(line, "**"); at > 0 && line[at-1] != '/'; at = strings.Index(line, "**") {
				line = line[:at] + line[at+1:]
			}
			files[i%3/2] += line + []string{"\n", "\r\n", "\n\n#c\n"}[random.IntN(3)]
		}
		files[1] = "\ufeff" + files[1]
		if err := errors.Join(os.WriteFile(root+"/.gitignore", []byte(files[0]), 0o644), os.WriteFile(root+"/a/.gitignore", []byte(files[1]), 0o644)); err != nil {
			t.Fatal(err)
		}
		want := strings.FieldsFunc(shell(t, root, "exec git ls-files -zo --exclude-per-directory=.gitignore"), func(r rune) bool { return r == 0 })
		for _, path := range must(Files(root, nil)) {
			if at := slices.Index(want, string(path)); at >= 0 {
				want = slices.Delete(want, at, at+1)
			} else {
				t.Errorf("%q: git ignores %q", files, path)
				break
			}
		}
		if len(want) > 0 && !t.Failed() {
			t.Errorf("%q: git keeps %q", files, want[0])
		}
	}
}

const ignoredFiles = "mkdir -p p/out; echo out > p/.gitignore; touch p/out/kept p/out/kept-too p/out/not; "

func TestTrackedPathsAreSource(t *testing.T) {
	const add = "git add -f p/out/kept p/out/kept-too; "
	for name, script := range map[string]string{
		"version 2": "git init -q; " + add,
		"version 3": "git init -q; git add -fN p/out/kept p/out/kept-too",
		"version 4": "git init -q; " + add + "git update-index --index-version 4",
		"SHA-256":   "git init -q --object-format=sha256; " + add + "git commit -qm m",
		"split":     "git init -q; " + add + "git update-index --split-index",
		"pointer":   "git init -q --separate-git-dir=.git-data; echo .git-data > .gitignore; " + add,
		"nested":    "git init -q; cd p; git init -q; git add -f out/kept out/kept-too",
	} {
		root := made(t, ignoredFiles+script)
		for start, prefix := range map[string]string{root: "p/", root + "/p": ""} {
			files := must(Files(start, nil))
			if !slices.Contains(files, receipt.Path(prefix+"out/kept-too")) || slices.Contains(files, receipt.Path(prefix+"out/not")) {
				t.Errorf("%s, in %s: got %q", name, start, files)
			}
			if !must(Tracks(start, receipt.Globs{"**/kept"})) || must(Tracks(start, receipt.Globs{"**/not"})) {
				t.Errorf("%s, in %s: Tracks is wrong", name, start)
			}
		}
	}
}

func TestDamagedIndexIsAnError(t *testing.T) {
	root := made(t, ignoredFiles+"git init -q; git add -f p; truncate -s 100 .git/index")
	if _, err := Digest(root, nil); !errors.Is(err, errIndex) {
		t.Errorf("got %v", err)
	}
}

func TestCacheSparesReadingAndSeesChanges(t *testing.T) {
	root, cacheFolder := made(t, "echo 1 > f; echo 2 > g"), t.TempDir()
	time.Sleep(20 * time.Millisecond)
	chunksRead := func() int64 {
		snapshot := must(ReadCached(root, nil, cacheFolder))
		if snapshot.Digest() != must(Digest(root, nil)) {
			t.Error("the cache changed the digest")
		}
		return snapshot.options.Steps.Load()
	}
	if chunksRead(); len(must(os.ReadDir(cacheFolder))) == 0 {
		t.Skip("the temporary folder's file system has no leases, or no reliable ctime")
	}
	if n := chunksRead(); n != 0 {
		t.Errorf("a warm scan read %d files", n)
	}
	shell(t, root, "touch -r f t; echo 3 > f; touch -r t f; rm t; sleep 0.02")
	if n := chunksRead(); n != 1 {
		t.Errorf("after one edit, the scan read %d files", n)
	}
	shell(t, cacheFolder, "for f in *; do printf damage | dd of=$f bs=1 seek=40 conv=notrunc; done")
	if n := chunksRead(); n != 2 {
		t.Errorf("with a damaged cache, the scan read %d files", n)
	}
}

func TestCachedListingsSeeNewNames(t *testing.T) {
	root, cacheFolder := made(t, "mkdir -p a/b c; echo 1 > a/b/f; echo 2 > c/g; touch -d 2020-01-01 a a/b c"), t.TempDir()
	for _, step := range []struct {
		change   string
		relisted bool
	}{
		{"true", true}, {"echo 3 > c/g", false},
		{"echo 4 > a/b/new; touch -d 2020-01-01 a/b", true}, {"true", false},
		{"rm c/g; mkdir c/g; echo 5 > c/g/h; touch -d 2020-01-01 c", true}, {"mv a/b c/b", true},
	} {
		shell(t, root, step.change+"; sleep 0.03")
		snapshot := must(ReadCached(root, nil, cacheFolder))
		if snapshot.Digest() != must(Digest(root, nil)) {
			t.Errorf("after %q, the cache changed the digest", step.change)
		}
		if snapshot.Root.listing == "" {
			t.Skip("the temporary folder's file system has no reliable ctime")
		}
		if snapshot.relisted.Load() != step.relisted {
			t.Errorf("after %q, listed a folder: %v", step.change, !step.relisted)
		}
	}
}

func TestDepthIsLimited(t *testing.T) {
	root := made(t, fmt.Sprintf(`perl -e 'mkdir "d" and chdir "d" for 0..%d'`, MaxDepth))
	defer shell(t, root, "rm -r d")
	if _, err := Digest(root, nil); !errors.Is(err, ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func FuzzIndex(f *testing.F) {
	for _, option := range []string{"--index-version=2", "--index-version=4", "--split-index"} {
		root := made(f, ignoredFiles+"git init -q; git add -f p; git commit -qm m; git update-index "+option)
		f.Add(must(os.ReadFile(filepath.Join(root, ".git/index"))))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if index, err := parseIndex(data); err == nil {
			for _, path := range index.paths {
				if !index.tracks(path, false) {
					t.Errorf("%q is listed and not tracked", path)
				}
			}
		}
	})
}

// The prefix and suffix only save time, so they must not change what a rule matches.
func FuzzIgnore(f *testing.F) {
	f.Add("/a/**/[[:alpha:]-]*.o\n!\\{x}/", "a/b/c.o")
	f.Add("a/**/b", "a/b")
	f.Add("a/**//", "a")
	f.Fuzz(func(t *testing.T, rules, path string) {
		for _, rule := range parseIgnore(nil, receipt.RootPath, []byte(rules)).rules {
			if rule.glob.Matches(widen(path)) && receipt.Path(path).Valid() && (!strings.HasPrefix(path, rule.prefix) || !strings.HasSuffix(path, rule.suffix)) {
				t.Errorf("%+v matches %q", rule, path)
			}
		}
	})
}
