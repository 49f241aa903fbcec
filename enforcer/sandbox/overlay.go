package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

func (b *builder) overlay(e *Entry) (int, error) {
	mount, err := b.mountOverlay(e)
	if err == nil || len(e.Layers) == 0 {
		return mount, err
	}
	lowest := e.Layers[len(e.Layers)-1]
	wayOut := "`bailiff doctor` tries each step"
	if e.View != "" {
		wayOut = "--in-place runs without staging"
	}
	beneath, _ := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) {
		return m.Mountpoint == lowest || !receipt.Within(m.Mountpoint, lowest), false
	})
	if len(beneath) > 0 {
		return -1, fmt.Errorf("cannot stage writes to %s, because another file system is mounted beneath it at %s; "+
			"unmount that or choose a --root without it; %s", e.Path, beneath[0].Mountpoint, wayOut)
	}
	return -1, fmt.Errorf("cannot stage writes to %s: overlayfs: %w; %s", e.Path, err, wayOut)
}

func (b *builder) mountOverlay(e *Entry) (mount int, err error) {
	upper, err := b.stagingFolder(e.Upper)
	if err != nil {
		return -1, err
	}
	if len(e.Layers) == 0 {
		return clone(unix.AT_FDCWD, upper, unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV)
	}
	work, err := b.stagingFolder(e.Work)
	if err != nil {
		return -1, err
	}
	layers := slices.Clone(e.Layers)
	// The top of the overlay shows the upper folder's owner, mode and times.
	if err := imitate(upper, layers[len(layers)-1]); err != nil {
		return -1, err
	}
	if len(e.Hidden) > 0 {
		whiteouts, err := b.whiteouts(layers[0], e.Hidden)
		if err != nil {
			return -1, fmt.Errorf("hide paths: %w", err)
		}
		layers = slices.Insert(layers, 0, whiteouts)
	}
	// Named by descriptor, a layer may have "," or ":" in its path, and /proc/mounts does not show it.
	named := append(layers, upper, work)
	for i, folder := range named {
		fd, err := unix.Open(folder, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return -1, err
		}
		defer unix.Close(fd)
		named[i] = DescriptorPath(fd)
	}
	// Without volatile, unmounting syncs the whole file system that holds the upper layer.
	return newMount("overlay", unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV, "userxattr", "volatile", "index=off",
		"lowerdir="+strings.Join(named[:len(layers)], ":"), "upperdir="+named[len(layers)], "workdir="+named[len(layers)+1])
}

func (b *builder) stagingFolder(name string) (string, error) {
	if !path.IsAbs(name) {
		if b.files[Memory] == nil {
			memory, err := b.scratch.folder()
			if err == nil {
				b.files[Memory], err = openFolder(unix.AT_FDCWD, memory)
			}
			if err != nil {
				return "", err
			}
		}
		name = DescriptorPath(int(b.files[Memory].Fd())) + "/" + name
	}
	return name, os.MkdirAll(name, 0o700)
}

// whiteouts returns a layer that removes the hidden paths from lower.
func (b *builder) whiteouts(lower string, hidden []receipt.Path) (string, error) {
	layer, err := b.scratch.folder()
	if err != nil {
		return "", err
	}
	folders := map[receipt.Path]bool{}
	for _, p := range hidden {
		name := layer + "/" + string(p)
		if err := os.MkdirAll(path.Dir(name), 0o700); err != nil {
			return "", err
		}
		if err := unix.Mknod(name, unix.S_IFCHR, 0); err != nil {
			return "", fmt.Errorf("%s: %w", p, err)
		}
		for folder := range p.Ancestors() {
			folders[folder] = true
		}
	}
	for folder := range folders {
		if err := imitate(layer+"/"+string(folder), lower+"/"+string(folder)); err != nil {
			return "", err
		}
	}
	return layer, nil
}

// imitate gives a folder the owner, mode and times of model.
func imitate(folder, model string) error {
	var stat unix.Stat_t
	if err := unix.Stat(model, &stat); err != nil {
		return fmt.Errorf("%s: %w", model, err)
	}
	_ = unix.Chown(folder, int(stat.Uid), int(stat.Gid)) // an ordinary user has one id, and stays the owner
	return errors.Join(unix.Chmod(folder, stat.Mode&^unix.S_IFMT), unix.UtimesNano(folder, []unix.Timespec{stat.Atim, stat.Mtim}))
}
