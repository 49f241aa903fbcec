package work

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

const performVerb = "perform"

// operation is one system call, or a few, on Path. Many fail, and must fail alike in the sandbox.
type operation struct {
	Verb, Path, Other string
	Number            int64
}

func (o operation) String() string {
	return fmt.Sprintf("%s %q %q %d", o.Verb, o.Path, o.Other, o.Number)
}

var verbs = map[string]func(o operation) error{
	"write":  func(o operation) error { return withFile(o, unix.O_CREAT|unix.O_TRUNC, appendText(o)) },
	"append": func(o operation) error { return withFile(o, unix.O_APPEND, appendText(o)) },
	"open":   func(o operation) error { return withFile(o, 0, func(int) error { return nil }) },
	"truncate": func(o operation) error {
		return withFile(o, 0, func(fd int) error { return unix.Ftruncate(fd, o.Number%9000) })
	},
	"mmap": func(o operation) error {
		return withFile(o, 0, func(fd int) error {
			if size, err := unix.Seek(fd, 0, unix.SEEK_END); err != nil || size == 0 {
				return err
			}
			page, err := unix.Mmap(fd, 0, 1, unix.PROT_WRITE, unix.MAP_SHARED)
			if err != nil {
				return err
			}
			page[0] = byte(o.Number)
			// When a mapping moves the time differs between file systems.
			return errors.Join(unix.Munmap(page), setTime(o))
		})
	},
	"chmod": func(o operation) error {
		return unix.Chmod(o.Path, []uint32{0o700, 0o755, 0o750, 0o777, 0o1777}[o.Number%5])
	},
	"time":    setTime,
	"mkdir":   func(o operation) error { return os.MkdirAll(o.Path, 0o755) },
	"fifo":    func(o operation) error { return unix.Mkfifo(o.Path, 0o644) },
	"link":    func(o operation) error { return unix.Link(o.Path, o.Other) },
	"symlink": func(o operation) error { return unix.Symlink(o.Path, o.Other) },
	"rename":  rename,
	"delete":  func(o operation) error { return os.Remove(o.Path) },
	"clear":   removeAll,
	"remake":  func(o operation) error { return errors.Join(removeAll(o), os.Mkdir(o.Path, 0o755)) },
}

var verbWeights = strings.Fields(`write write write write append append open truncate mmap chmod chmod time
	mkdir mkdir fifo link link symlink rename rename rename delete delete clear remake`)

func withFile(o operation, flags int, use func(fd int) error) error {
	if info, err := os.Stat(o.Path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return unix.ESPIPE
	}
	fd, err := unix.Open(o.Path, flags|unix.O_RDWR, 0o644)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return use(fd)
}

func appendText(o operation) func(int) error {
	return func(fd int) error {
		_, err := unix.Write(fd, fmt.Appendln(nil, o.Number%3))
		return err
	}
}

// rename excuses overlayfs's ESTALE for two names of one file. That rename changes
// nothing anywhere, and any other that is refused shows in the tree.
func rename(o operation) error {
	if err := unix.Rename(o.Path, o.Other); !errors.Is(err, unix.ESTALE) {
		return err
	}
	return nil
}

// removeAll looks first, because os.RemoveAll blocks on a FIFO in the place of the path's folder.
func removeAll(o operation) error {
	if _, err := os.Lstat(o.Path); errors.Is(err, unix.ENOTDIR) {
		return err
	}
	return os.RemoveAll(o.Path)
}

func setTime(o operation) error {
	at := unix.NsecToTimespec(1e18 + o.Number)
	return unix.UtimesNanoAt(unix.AT_FDCWD, o.Path, []unix.Timespec{at, at}, 0)
}

// Few names make operations meet. "out" and "x.o" are ignored, and "a.b" sorts between "a" and "a/b".
var names = []string{"a", "a", "a", "b", "b", "a.b", "out", "x.o", "new\nline", "\xff\x1b[0m", "- *"}

func randomPath(random *rand.Rand) string {
	var path string
	for range 1 + random.IntN(5)/2 {
		path = filepath.Join(path, names[random.IntN(len(names))])
	}
	return path
}

// randomOperations favours the paths in known, and those that earlier operations named.
func randomOperations(random *rand.Rand, verbs, known []string, count int) []operation {
	pick := func() string {
		switch choice := random.IntN(5); {
		case len(known) == 0 || choice == 0:
			known = append(known, randomPath(random))
		case choice == 1:
			known = append(known, filepath.Join(filepath.Dir(known[random.IntN(len(known))]), names[random.IntN(len(names))]))
		default:
			return known[random.IntN(len(known))]
		}
		return known[len(known)-1]
	}
	operations := make([]operation, count)
	for i := range operations {
		operations[i] = operation{verbs[random.IntN(len(verbs))], pick(), pick(), random.Int64N(1e12)}
	}
	return operations
}

func encodeOperations(operations []operation) string {
	encoded, _ := receipt.Encode(operations)
	return base64.StdEncoding.EncodeToString(encoded)
}

// perform prints whether each operation succeeded.
func perform(argument string) {
	encoded, _ := base64.StdEncoding.DecodeString(argument)
	operations, err := receipt.Decode[[]operation](encoded)
	if err != nil {
		panic(err)
	}
	unix.Umask(0o022)
	for _, o := range operations {
		fmt.Println(o, verbs[o.Verb](o) == nil)
	}
}
