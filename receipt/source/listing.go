package source

import (
	"encoding/binary"
	"sync"

	"github.com/bailiff/bailiff/receipt"
)

// A listing is a folder's key as in the stat cache, the length of the rest and
// the number of entries, and then each entry's inode, type, name length and name.
const (
	listingHead = keyBytes + 4 + 4
	entryHead   = 8 + 1 + 2
)

// stamped is a Folder whose entries cannot change unless its Stat does, if settled.
type stamped interface {
	ownStat() (stat Stat, settled bool)
}

// indexListings maps each folder's inode to its listing.
func indexListings(file cacheFile) func() map[uint64]string {
	return sync.OnceValue(func() map[uint64]string {
		index := map[uint64]string{}
		for rest := string(file.read()); len(rest) >= listingHead; {
			end := listingHead + int(binary.LittleEndian.Uint32([]byte(rest[keyBytes:keyBytes+4])))
			if end > len(rest) {
				return nil
			}
			index[binary.LittleEndian.Uint64([]byte(rest[:8]))], rest = rest[:end], rest[end:]
		}
		return index
	})
}

// listCached is Entries, but takes an unchanged folder's from the cache, and notes a settled one's for it.
func (s *Snapshot) listCached(v *Visit, dir *Dir) []Node {
	var stat Stat
	var settled bool
	if folder, ok := v.Folder.(stamped); ok && s.options.Cache != nil {
		stat, settled = folder.ownStat()
	}
	if settled {
		var key [keyBytes]byte
		if known := s.options.Cache.listings()[stat.Inode]; known != "" && known[:keyBytes] == string(appendKey(key[:0], &stat)) {
			if nodes, whole := decodeListing(known); whole {
				dir.listing = known
				nodes, _ = s.Count(v, nodes, nil)
				return nodes
			}
		}
	}
	nodes, listed := s.Entries(v)
	if settled && listed {
		dir.listing = encodeListing(&stat, nodes)
		s.relisted.Store(true)
	}
	return nodes
}

func encodeListing(stat *Stat, nodes []Node) string {
	size := 0
	for i := range nodes {
		size += entryHead + len(nodes[i].Name)
	}
	data := appendKey(make([]byte, 0, listingHead+size), stat)
	data = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(data, uint32(size)), uint32(len(nodes)))
	for i := range nodes {
		data = append(binary.LittleEndian.AppendUint64(data, nodes[i].Inode), byte(nodes[i].Type))
		data = append(binary.LittleEndian.AppendUint16(data, uint16(len(nodes[i].Name))), nodes[i].Name...)
	}
	return string(data)
}

func decodeListing(listing string) (nodes []Node, whole bool) {
	count, rest := int(binary.LittleEndian.Uint32([]byte(listing[keyBytes+4:listingHead]))), listing[listingHead:]
	nodes = make([]Node, min(count, len(rest)/entryHead))
	for i := range nodes {
		if len(rest) < entryHead {
			return nil, false
		}
		head := []byte(rest[:entryHead])
		end := entryHead + int(binary.LittleEndian.Uint16(head[9:]))
		if end > len(rest) {
			return nil, false
		}
		nodes[i].Inode, nodes[i].Type, nodes[i].Name = binary.LittleEndian.Uint64(head), receipt.FileType(head[8]), rest[entryHead:end]
		rest = rest[end:]
	}
	return nodes, rest == "" && len(nodes) == count
}

// appendListings adds the listings of d and of the folders beneath it.
func (d *Dir) appendListings(data []byte) []byte {
	data = append(data, d.listing...)
	for i := range d.Nodes {
		if sub := d.Nodes[i].Dir; sub != nil {
			data = sub.appendListings(data)
		}
	}
	return data
}
