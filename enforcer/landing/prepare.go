package landing

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// landingMode is the mode that a staged entry lands with. On a folder, setgid only hands down the group.
func landingMode(staged stamp) uint32 {
	if staged.isFolder() {
		return staged.Mode & (plainModeBits | unix.S_ISGID)
	}
	return staged.Mode & plainModeBits
}

// prepare makes what arrives at path exactly what was planned, and returns its stamp.
func (p *planner) prepare(path receipt.Path) (stamp, error) {
	c := p.arriving[path]
	found, err := p.incoming.look(path)
	if err != nil {
		return stamp{}, err
	}
	if err := p.checkArrival(c, found); err != nil {
		return stamp{}, err
	}
	if !p.staged {
		return found.stamp, nil
	}
	if found.isFolder() {
		if err := p.prepareContent(path, found); err != nil {
			return stamp{}, err
		}
	}
	at, err := p.incoming.reach(path, false)
	if err != nil {
		return stamp{}, err
	}
	if mode := landingMode(found.stamp); mode != found.Mode&allModeBits {
		if err := unix.Fchmodat(at.folder, at.name, mode, 0); err != nil {
			return stamp{}, at.fail("drop the setuid bit of", err)
		}
		found.Mode = found.Mode&unix.S_IFMT | mode
	}
	return found.stamp, dropXattrs(at)
}

func (p *planner) checkArrival(c *change, found node) error {
	intact := found.fileType() == c.After.Type
	var err error
	if intact && p.stored && !c.After.Content.IsZero() {
		intact, err = p.incoming.holds(c.Path, found, c.After, p.storedSince)
	}
	if err == nil && !intact {
		err = fmt.Errorf("the kept copy of %s is missing or is not what was signed; run the command again", c.Path)
	}
	return err
}

// prepareContent also removes what the signed list leaves out, such as scratch and whiteouts.
func (p *planner) prepareContent(folder receipt.Path, found node) error {
	paths, err := p.incoming.children(folder)
	if err != nil {
		return err
	}
	pruned := false
	for _, path := range paths {
		var at place
		if p.arriving[path] != nil {
			_, err = p.prepare(path)
			p.prepared++
		} else if at, err = p.incoming.reach(path, false); err == nil {
			pruned, err = true, state.RemoveAll(at.short())
		}
		if err != nil {
			return err
		}
	}
	at, err := p.incoming.reach(folder, false)
	if err != nil || !pruned {
		return err
	}
	return at.setTime(found.Modified)
}

// prepareAll prepares every swap, and fails if anything that should arrive is missing.
func (p *planner) prepareAll() error {
	for i := range p.plan.Swaps {
		step := &p.plan.Swaps[i]
		if p.arriving[step.Path] == nil {
			continue
		}
		var err error
		if step.New, err = p.prepare(step.Path); err != nil {
			return err
		}
		p.prepared++
	}
	if p.staged && p.prepared != len(p.arriving) {
		return fmt.Errorf("%d of the staged paths are missing; run the command again", len(p.arriving)-p.prepared)
	}
	return nil
}

func xattrNames(at place) (iter.Seq[string], error) {
	size, err := unix.Llistxattr(at.short(), nil)
	var list []byte
	if err == nil && size > 0 {
		list = make([]byte, size)
		size, err = unix.Llistxattr(at.short(), list)
		list = list[:max(size, 0)]
	}
	if errors.Is(err, unix.ENOTSUP) {
		err = nil
	}
	return strings.FieldsFuncSeq(string(list), func(r rune) bool { return r == 0 }), at.fail("list the xattrs of", err)
}

// dropXattrs leaves only the labels of a security module, which the command cannot set or remove.
func dropXattrs(at place) error {
	names, err := xattrNames(at)
	if err != nil {
		return err
	}
	for name := range names {
		if strings.HasPrefix(name, "security.") && name != "security.capability" {
			continue
		}
		if err := unix.Lremovexattr(at.short(), name); err != nil && !errors.Is(err, unix.ENODATA) {
			return at.fail("drop the xattrs of", err)
		}
	}
	return nil
}
