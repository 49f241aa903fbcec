package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/bailiff/bailiff/receipt"
)

const (
	chunkBytes = 128 << 10
	// A sparse file of a terabyte costs a command nothing, and would take a quarter of an hour to read.
	maxHoleBytes = 16 << 30
	// Smaller holes are what a compressing file system makes of any file.
	freeHoleBytes = 1 << 20
)

var chunks = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

// IsLarge reports whether reading the file is worth a task of its own.
func (s *Stat) IsLarge() bool { return s.Size >= 4<<20 }

// hash asks the walk to set the Content of a file or symlink in v's folder.
func (s *Snapshot) hash(v *Visit, node *Node) {
	if node.IsLarge() {
		v.Go(func() { s.read(v.Folder, v.Path, node, s.options.Cache != nil) })
	} else {
		s.read(v.Folder, v.Path, node, s.options.Cache != nil)
	}
}

// HashNow sets the Content of a file or symlink in folder, which lies at path, and a file's Stat to go with it.
func (s *Snapshot) HashNow(folder Folder, path receipt.Path, node *Node) {
	s.read(folder, path, node, false)
}

func (s *Snapshot) read(folder Folder, path receipt.Path, node *Node, forCache bool) {
	var err error
	switch node.Type {
	case receipt.File:
		err = s.hashFile(folder, node, forCache)
	case receipt.Symlink:
		var target string
		if target, err = folder.Readlink(node.Name); err == nil {
			node.Content = receipt.Sum([]byte(target))
		}
	}
	if err != nil {
		s.Fail(path.Join(node.Name), err)
	}
}

func (s *Snapshot) hashFile(folder Folder, node *Node, forCache bool) error {
	file, err := folder.OpenFile(node.Name)
	if err != nil {
		return err
	}
	defer file.Close()
	node.Stat = file.Stat()
	if holes := file.Holes(); holes > freeHoleBytes && s.holes.Add(holes) > maxHoleBytes {
		s.holes.Add(-holes)
		return fmt.Errorf("%w: sparse files have over %d GiB of holes", ErrLimit, maxHoleBytes>>30)
	}
	// Asked before the first byte is read, so that a write during the read shows in the next Stat.
	settled := forCache && file.Settled()
	chunk, sum := chunks.Get().(*[chunkBytes]byte), sha256.New()
	defer chunks.Put(chunk)
	for left := node.Size; left > 0; s.options.Steps.Add(1) {
		n, err := file.Read(chunk[:min(left, chunkBytes)])
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		sum.Write(chunk[:n])
		left -= int64(n)
	}
	sum.Sum(node.Content[:0])
	if node.Settled = settled; settled {
		s.learned.Store(true)
	}
	return nil
}
