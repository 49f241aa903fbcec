package landing

import (
	"crypto/sha256"
	"io"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

func (c *cursor) digest(path receipt.Path, kind receipt.FileType) (receipt.Digest, error) {
	at, err := c.reach(path, false)
	if err != nil {
		return receipt.Digest{}, err
	}
	if kind == receipt.Symlink {
		target, err := at.readLink()
		return receipt.Sum([]byte(target)), err
	}
	file, err := at.open(unix.O_RDONLY)
	if err != nil {
		return receipt.Digest{}, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return receipt.Digest(hash.Sum(nil)), err
}
