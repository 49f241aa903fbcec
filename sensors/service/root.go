package service

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// watched is a folder of the sandbox, and the descriptors that claim to stand for it.
type watched struct {
	path              string
	view, tree, upper protocol.Handle
	hidden            receipt.Globs
}

// checkRoots refuses descriptors other than those of the root of a live sandbox.
func checkRoots(request *protocol.Arm) error {
	action, files := &request.Action, request.Files
	if err := reopenFolders(files); err != nil {
		return err
	}
	process, err := findInit(files[protocol.Sandbox])
	if err != nil {
		return err
	}
	folders := []watched{{action.Root, protocol.View, protocol.Tree, protocol.Upper, action.Declaration.Hide}}
	if action.GitFolder != "" {
		folders = append(folders, watched{action.GitFolder, protocol.GitView, protocol.GitTree, protocol.GitUpper, nil})
	}
	for _, folder := range folders {
		if err := folder.check(request, process); err != nil {
			return fmt.Errorf("what the sensor was given is not %s in the sandbox: %w", folder.path, err)
		}
	}
	if view, err := protocol.Identify(files[protocol.View]); err != nil || view != action.View {
		return errors.New("the action names another root than the sandbox's")
	}
	if request.Role == receipt.RoleTreeDiff && action.Mode == receipt.Staged {
		if err := checkUncovered(process, action.Root); err != nil {
			return err
		}
	}
	// Had init ended meanwhile, its number could have passed to another process.
	if again, err := findInit(files[protocol.Sandbox]); again != process {
		return err
	}
	return nil
}

// reopenFolders gives the sensor descriptors of its own. The enforcer shares
// the position of those it sent, and could move it to make a listing skip names.
func reopenFolders(files protocol.Files) error {
	for _, handle := range []protocol.Handle{protocol.View, protocol.Tree, protocol.Upper, protocol.GitView, protocol.GitTree, protocol.GitUpper} {
		if sent := files[handle]; sent != nil {
			own, err := openFolder(sent)
			if err != nil {
				return fmt.Errorf("open the %s folder with the caller's rights: %w", handle, err)
			}
			sent.Close()
			files[handle] = own
		}
	}
	return nil
}

func openFolder(folder *os.File) (*os.File, error) {
	descriptor, err := unix.Openat(int(folder.Fd()), ".", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), folder.Name()), nil
}

// findInit returns the folder in /proc of the process behind pidfd, which must head a pid namespace beneath ours.
func findInit(pidfd *os.File) (string, error) {
	if pidfd == nil {
		return "", errors.New("the request names no sandbox")
	}
	info, err := os.ReadFile(fmt.Sprintf("/proc/self/fdinfo/%d", pidfd.Fd()))
	if err != nil {
		return "", fmt.Errorf("find the sandbox, which needs Linux 5.14: %w", err)
	}
	for line := range strings.Lines(string(info)) {
		if ids := strings.Fields(line); len(ids) > 2 && ids[0] == "NSpid:" && ids[len(ids)-1] == "1" {
			return "/proc/" + ids[1], nil
		}
	}
	return "", errors.New("the process that the request names is not the first of a live sandbox")
}

func (w watched) check(request *protocol.Arm, process string) error {
	files := request.Files
	shown, err := openInside(process, w.path)
	if err != nil {
		return err
	}
	defer shown.Close()
	switch {
	case !sameFolder(shown, files[w.view]):
		return errors.New("the sandbox has another folder there")
	case request.Role != receipt.RoleTreeDiff:
		return nil
	case request.Action.Mode == receipt.Staged:
		return checkLayers(files[w.view], files[w.tree], files[w.upper], w.hidden)
	case !sameFolder(shown, files[w.tree]):
		return errors.New("the tree is another folder than the sandbox's")
	}
	return nil
}

// openInside opens a path as process resolves it. The kernel allows that only to whoever may trace the process.
func openInside(process, path string) (*os.File, error) {
	root, err := unix.Open(process+"/root", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("the sandbox is not the caller's: %w", err)
	}
	defer unix.Close(root)
	folder, err := unix.Openat2(root, "./"+path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(folder), path), nil
}

func sameFolder(a, b *os.File) bool {
	first, errFirst := protocol.Identify(a)
	second, errSecond := protocol.Identify(b)
	return errFirst == nil && errSecond == nil && first == second
}

// checkUncovered refuses a mount inside the root, whose files the real tree and the upper layer would not show.
func checkUncovered(process, root string) error {
	table, err := os.Open(process + "/mountinfo")
	if err != nil {
		return err
	}
	defer table.Close()
	root = filepath.Clean("/" + root)
	beneath, err := mountinfo.GetMountsFromReader(table, func(m *mountinfo.Info) (skip, stop bool) {
		return m.Mountpoint == root || !receipt.Within(m.Mountpoint, root), false
	})
	if len(beneath) > 0 {
		return fmt.Errorf("the sandbox has something else mounted inside the root, at %s", beneath[0].Mountpoint)
	}
	return err
}
