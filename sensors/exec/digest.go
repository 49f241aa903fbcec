package exec

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

const (
	// clockTick exceeds the step of the kernel's file times. A file younger than that can change and keep its stamp.
	clockTick = 20 * time.Millisecond
	// maxProgramBytes keeps a sparse file from stalling every start. A larger program has no digest.
	maxProgramBytes = 4 << 30
	maxBackground   = 16
)

// digester hashes programs, each state of a file once. A digest is final after wait, and zero if it could not be taken.
type digester struct {
	folder string
	// always distrusts stamps, which a write through a mapping can leave as they were.
	always     bool
	meter      *protocol.Meter
	known      map[stamp]*receipt.Digest
	distinct   map[receipt.Digest]*receipt.Digest
	slots      chan struct{}
	background sync.WaitGroup
}

func newDigester(cacheFolder string, always bool, meter *protocol.Meter) *digester {
	d := &digester{
		always: always, meter: meter, slots: make(chan struct{}, maxBackground),
		known: map[stamp]*receipt.Digest{}, distinct: map[receipt.Digest]*receipt.Digest{},
	}
	if cacheFolder != "" && !always {
		d.folder = filepath.Join(cacheFolder, "programs")
	}
	return d
}

func (d *digester) wait() { d.background.Wait() }

// digest returns the digest of f, and whether f is installed: on a mount that the command cannot write to.
func (d *digester) digest(f *file, path string) (digest *receipt.Digest, installed bool) {
	settled := time.Since(time.Unix(0, f.stamp.changed)) > clockTick
	var mount unix.Statfs_t
	installed = settled && unix.Fstatfs(f.fd, &mount) == nil && mount.Flags&unix.ST_RDONLY != 0
	if digest = d.known[f.stamp]; digest != nil {
		return digest, installed
	}
	if len(d.known) >= maxPrograms || len(d.distinct) >= maxPrograms {
		clear(d.known)
		clear(d.distinct)
	}
	if installed {
		digest = d.digestInstalled(f, path)
	} else {
		// The command could change this file, so it is hashed while its process is still suspended.
		sum := d.hash(open(f), f.stamp)
		digest = cmp.Or(d.distinct[sum], &sum)
		d.distinct[sum] = digest
	}
	if installed || (settled && !d.always) {
		d.known[f.stamp] = digest
	}
	return digest, installed
}

// digestInstalled hashes a file that the command cannot change, while the command goes on.
// The cache holds a symlink for each path, whose target is the file's stamp and digest.
func (d *digester) digestInstalled(f *file, path string) *receipt.Digest {
	entry, stamp := filepath.Join(d.folder, receipt.Sum([]byte(path)).String()), f.stamp
	prefix := fmt.Sprintf("%d %d %d %d %d ", stamp.device, stamp.inode, stamp.size, stamp.modified, stamp.changed)
	if cached, _ := os.Readlink(entry); d.folder != "" && strings.HasPrefix(cached, prefix) {
		if digest, err := receipt.ParseDigest(cached[len(prefix):]); err == nil {
			return &digest
		}
	}
	digest, content := new(receipt.Digest), open(f)
	d.slots <- struct{}{}
	d.background.Go(func() {
		defer func() { <-d.slots }()
		if *digest = d.hash(content, stamp); d.folder != "" && !digest.IsZero() {
			// A cache that cannot be written only costs time.
			_ = os.MkdirAll(d.folder, 0o700)
			_ = os.Remove(entry)
			_ = os.Symlink(prefix+digest.String(), entry)
		}
	})
	return digest
}

// open returns f for reading, or nil.
func open(f *file) *os.File {
	// O_NONBLOCK keeps the command from stalling the sensor with a lease.
	content, _ := os.OpenFile(f.link(), os.O_RDONLY|unix.O_NONBLOCK, 0)
	return content
}

// hash closes content, and returns its digest if it kept the stamp throughout.
func (d *digester) hash(content *os.File, want stamp) receipt.Digest {
	defer content.Close()
	if content == nil || want.size > maxProgramBytes {
		return receipt.Digest{}
	}
	const chunk = 16 << 20
	sum := sha256.New()
	for left := want.size; left > 0; left -= chunk {
		if _, err := io.CopyN(sum, content, min(left, chunk)); err != nil {
			return receipt.Digest{}
		}
		d.meter.Steps.Add(1)
	}
	var stat unix.Stat_t
	if unix.Fstat(int(content.Fd()), &stat) != nil || stampOf(&stat) != want {
		return receipt.Digest{}
	}
	return receipt.Digest(sum.Sum(nil))
}
