package receipt

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

// Digest is a SHA-256 hash. The zero value means "not taken", and is encoded
// as an empty byte string.
type Digest [sha256.Size]byte

// Sum returns the digest of data.
func Sum(data []byte) Digest { return sha256.Sum256(data) }

// ParseDigest reads 64 hexadecimal digits.
func ParseDigest(s string) (Digest, error) {
	raw, err := hex.DecodeString(s)
	if err != nil || len(raw) != sha256.Size {
		return Digest{}, errors.New("a SHA-256 digest is 64 hexadecimal digits")
	}
	return Digest(raw), nil
}

// IsZero reports whether no digest was taken.
func (d Digest) IsZero() bool { return d == Digest{} }

// String returns d in hexadecimal, or "" if it is zero.
func (d Digest) String() string {
	if d.IsZero() {
		return ""
	}
	return hex.EncodeToString(d[:])
}

// MarshalText is String, for JSON.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (d *Digest) UnmarshalText(text []byte) (err error) {
	if *d = (Digest{}); len(text) > 0 {
		*d, err = ParseDigest(string(text))
	}
	return err
}

// MarshalBinary gives the CBOR form.
func (d Digest) MarshalBinary() ([]byte, error) {
	if d.IsZero() {
		return []byte{}, nil
	}
	return d[:], nil
}

// UnmarshalBinary is the inverse of MarshalBinary.
func (d *Digest) UnmarshalBinary(data []byte) error {
	if len(data) != 0 && len(data) != len(d) {
		return errors.New("a digest is 32 bytes or empty")
	}
	*d = Digest{}
	copy(d[:], data)
	return nil
}
