package exec

import (
	"errors"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// resolver finds files as a thread in the sandbox would.
type resolver struct {
	// root serves all threads, since none has the capability to change its own.
	root *file
}

func (r *resolver) close() { r.root.close() }

// executable returns the file that n names, or the errno with which exec would refuse it, or errHidden.
func (r *resolver) executable(n name) (*file, error) {
	f, err := r.open(n)
	if err == nil && (f.mode&unix.S_IFMT != unix.S_IFREG || f.mode&0o111 == 0) {
		f.close()
		return nil, unix.EACCES
	}
	return f, err
}

func (r *resolver) open(n name) (*file, error) {
	if r.root == nil {
		root, err := openLink(n.thread, "root")
		if err != nil {
			return nil, errHidden
		}
		r.root = root
	}
	link, rest := n.start()
	if link == "" {
		return openUnder(r.root, rest, unix.RESOLVE_IN_ROOT)
	}
	from, err := openLink(n.thread, link)
	if err != nil || rest == "" {
		return from, err
	}
	defer from.close()
	f, err := openUnder(from, rest, unix.RESOLVE_BENEATH)
	if errors.Is(err, unix.EXDEV) { // by ".." or an absolute symlink
		return openUnder(r.root, from.path()+"/"+rest, unix.RESOLVE_IN_ROOT)
	}
	return f, err
}

// start splits n into the link in the thread's /proc folder that it starts
// from, or "" for the root, and the rest. /proc/self would name the sensor.
func (n name) start() (link, rest string) {
	for _, descriptors := range []string{"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"} {
		if tail, ok := strings.CutPrefix(n.path, descriptors); ok {
			number, rest, _ := strings.Cut(tail, "/")
			if _, err := strconv.Atoi(number); err == nil {
				return "fd/" + number, rest
			}
		}
	}
	switch {
	case n.path == "/proc/self/exe", n.path == "/proc/thread-self/exe":
		return "exe", ""
	case strings.HasPrefix(n.path, "/"):
		return "", n.path
	case n.from == unix.AT_FDCWD:
		return "cwd", n.path
	}
	return "fd/" + strconv.Itoa(n.from), n.path
}

func openLink(thread int, link string) (*file, error) {
	return adopt(unix.Open("/proc/"+strconv.Itoa(thread)+"/"+link, unix.O_PATH|unix.O_CLOEXEC, 0))
}

func openUnder(folder *file, path string, resolve uint64) (*file, error) {
	for {
		// EAGAIN means that a rename or mount anywhere raced with a "..".
		fd, err := unix.Openat2(folder.fd, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: resolve})
		if !errors.Is(err, unix.EAGAIN) {
			return adopt(fd, err)
		}
	}
}

// alias returns asked with only its folders resolved, if that is a symlink to f, whose own path is resolved.
func (r *resolver) alias(asked name, f *file, resolved string) string {
	if asked.path == "" || asked.path == resolved {
		return ""
	}
	folderName, base := path.Split(asked.path)
	folder, err := r.open(name{thread: asked.thread, from: asked.from, path: folderName + "."})
	if err != nil {
		return ""
	}
	defer folder.close()
	// The command may have repointed a folder since the call, so the result is checked by itself.
	alias := path.Join(folder.path(), base)
	named, err := openUnder(r.root, alias, unix.RESOLVE_IN_ROOT)
	defer named.close()
	if err != nil || named.stamp != f.stamp || alias == resolved {
		return ""
	}
	return alias
}
