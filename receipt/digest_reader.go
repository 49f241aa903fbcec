package receipt

import (
	"crypto/sha256"
	"io"
)

// SumReader returns the digest of all that r yields.
func SumReader(r io.Reader) (Digest, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return Digest(hash.Sum(nil)), err
}
