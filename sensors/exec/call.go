package exec

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/sensors/protocol/notify"
)

// errHidden means that the sensor could not look at a caller, which has died or is not its to inspect.
var errHidden = errors.New("the process cannot be inspected")

// name is how a thread named a file: a path, which starts from a descriptor of the thread's unless it is absolute.
type name struct {
	thread int
	from   int
	path   string
}

// isPassedIn reports whether args are what the kernel gives the interpreter of a script with this name.
func (n name) isPassedIn(args []string) bool {
	return len(args) > 1 && slices.ContainsFunc(args[1:], func(arg string) bool {
		return arg == n.path || (n.from != unix.AT_FDCWD && strings.HasPrefix(arg, "/dev/fd/"))
	})
}

// interpreterName returns the name on a script's #! line, which the kernel made the first argument.
func interpreterName(pid int, args []string) name {
	return name{thread: pid, from: unix.AT_FDCWD, path: args[0]}
}

// call is the arguments of an execve or execveat.
type call struct {
	name name
	argv uint64
}

func readCall(n *notify.Notification) (c call, err error) {
	c.name = name{thread: int(n.Thread), from: unix.AT_FDCWD}
	args, mayBeEmpty := n.Args[:], false
	if n.Syscall == unix.SYS_EXECVEAT {
		c.name.from, args, mayBeEmpty = int(int32(args[0])), args[1:], args[4]&unix.AT_EMPTY_PATH != 0
	}
	c.argv = args[1]
	switch c.name.path, err = n.ReadPath(args[0]); {
	case errors.Is(err, unix.EPERM), errors.Is(err, unix.ESRCH):
		return c, errHidden
	case err == nil && c.name.path == "" && !mayBeEmpty:
		return c, unix.ENOENT
	}
	return c, err
}

// readArguments returns the arguments at argv in the caller's memory, as far as they can be read.
func readArguments(n *notify.Notification, argv uint64) []string {
	pointers, texts := notify.Memory{Of: n}, notify.Memory{Of: n}
	var args []string
	for room := maxCommandLine; ; argv += 8 {
		pointer, err := pointers.From(argv)
		if err != nil || len(pointer) < 8 || binary.NativeEndian.Uint64(pointer) == 0 {
			return args
		}
		arg, err := texts.String(binary.NativeEndian.Uint64(pointer), room)
		if err != nil {
			return append(args, cutShort)
		}
		args, room = append(args, arg), room-len(arg)-1
	}
}
