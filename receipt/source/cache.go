package source

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/bailiff/bailiff/receipt"
)

// The cache of digests is records sorted by inode. A record is a key, which is
// a file's inode, ctime, mtime and size, little-endian, and then its digest.
const (
	digestsSuffix  = ".stat1"
	listingsSuffix = ".list1"
	keyBytes       = 32
	recordBytes    = keyBytes + len(receipt.Digest{})
	// cacheLifetime is how long the cache of a root that no longer changes, or is gone, is kept.
	cacheLifetime = 30 * 24 * time.Hour
)

// Cache remembers the digests of one root's settled files, and the entries of its settled folders.
// It only saves time: one that is missing, damaged or cannot be written costs a reading of the tree.
type Cache struct {
	digestFile, listingFile cacheFile
	records                 func() []byte
	listings                func() map[uint64]string
}

// LoadCache returns the cache for root, kept in folder. With no folder, nothing is kept.
func LoadCache(folder, root string) *Cache {
	c := &Cache{}
	if folder != "" {
		name := filepath.Join(folder, receipt.Sum([]byte(root)).String()[:32])
		c.digestFile, c.listingFile = cacheFile(name+digestsSuffix), cacheFile(name+listingsSuffix)
	}
	c.records, c.listings = sync.OnceValue(c.digestFile.read), indexListings(c.listingFile)
	return c
}

// cacheFile names a file that ends in the CRC-32 of the rest.
type cacheFile string

func (f cacheFile) read() []byte {
	data, _ := os.ReadFile(string(f))
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil
	}
	return data[:end]
}

// write needs no lock: a reader that meets a half-written file, or two writers' mixture, finds its checksum wrong.
func (f cacheFile) write(data []byte) {
	if file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		defer file.Close()
		n, _ := file.Write(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
		_ = file.Truncate(int64(n))
	}
}

// IsEmpty reports whether the cache knows no file.
func (c *Cache) IsEmpty() bool { return len(c.records()) == 0 }

func appendKey(key []byte, stat *Stat) []byte {
	for _, field := range [...]uint64{stat.Inode, uint64(stat.Changed), uint64(stat.Modified), uint64(stat.Size)} {
		key = binary.LittleEndian.AppendUint64(key, field)
	}
	return key
}

// record returns what the cache holds for an inode, or nil. c may be nil.
func (c *Cache) record(inode uint64) []byte {
	if c == nil {
		return nil
	}
	records := c.records()
	inodeAt := func(i int) uint64 { return binary.LittleEndian.Uint64(records[i*recordBytes:]) }
	count := len(records) / recordBytes
	if at := sort.Search(count, func(i int) bool { return inodeAt(i) >= inode }); at < count && inodeAt(at) == inode {
		return records[at*recordBytes:][:recordBytes]
	}
	return nil
}

func (c *Cache) lookup(stat *Stat) (receipt.Digest, bool) {
	var key [keyBytes]byte
	if record := c.record(stat.Inode); stat.Type == receipt.File && bytes.HasPrefix(record, appendKey(key[:0], stat)) {
		return receipt.Digest(record[keyBytes:]), true
	}
	return receipt.Digest{}, false
}

// Save replaces the cache with what snapshot knows, if that is anything new.
func (c *Cache) Save(snapshot *Snapshot) {
	learned, relisted := snapshot.learned.Load(), snapshot.relisted.Load()
	if c.digestFile == "" || (!learned && !relisted) {
		return
	}
	if c.IsEmpty() {
		c.prepareFolder()
	}
	if relisted {
		c.listingFile.write(snapshot.Root.appendListings(nil))
	}
	if learned {
		c.digestFile.write(encodeDigests(snapshot))
	}
}

func encodeDigests(snapshot *Snapshot) []byte {
	type settled struct {
		inode uint64
		node  *Node
	}
	var files []settled
	for _, node := range snapshot.Root.All(receipt.RootPath) {
		if node.Settled {
			files = append(files, settled{node.Inode, node})
		}
	}
	slices.SortFunc(files, func(a, b settled) int { return cmp.Compare(a.inode, b.inode) })
	data := make([]byte, 0, len(files)*recordBytes+crc32.Size)
	for _, file := range files {
		data = append(appendKey(data, &file.node.Stat), file.node.Content[:]...)
	}
	return data
}

func (c *Cache) prepareFolder() {
	folder := filepath.Dir(string(c.digestFile))
	_ = os.MkdirAll(folder, 0o700)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		suffix := filepath.Ext(entry.Name())
		if info, err := entry.Info(); err == nil && (suffix == digestsSuffix || suffix == listingsSuffix) && time.Since(info.ModTime()) > cacheLifetime {
			os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
