package receipt

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"os"

	quick "github.com/cloudflare/circl/sign/ed25519"
	"github.com/veraison/go-cose"
)

// Document is a payload that can be signed.
type Document interface {
	// ContentType names the kind of document and its format version.
	ContentType() string
}

// Why Open refused a document.
var (
	ErrTooLarge  = fmt.Errorf("larger than the limit of %d bytes", MaxSize)
	ErrMalformed = errors.New("malformed")
	ErrForeign   = errors.New("another kind or version of document")
	ErrSignature = errors.New("the signature does not match the content")
)

// A document with a compact wire form converts to and from it.
type (
	packer[T any] interface{ packed() T }
	unpacker      interface{ unpack() error }
)

func envelope(contentType string, signer PublicKey, payload []byte) *cose.Sign1Message {
	return &cose.Sign1Message{Payload: payload, Headers: cose.Headers{Protected: cose.ProtectedHeader{
		cose.HeaderLabelAlgorithm:   cose.AlgorithmEdDSA,
		cose.HeaderLabelContentType: contentType,
		cose.HeaderLabelKeyID:       signer[:],
	}}}
}

// quickSigner makes the same signatures as crypto/ed25519, which spends most
// of a millisecond on tables in every process that signs.
type quickSigner struct{ quick.PrivateKey }

func (s quickSigner) Public() crypto.PublicKey {
	return ed25519.PublicKey(s.PrivateKey[ed25519.SeedSize:])
}

// Seal signs document with key.
func Seal[T Document](key PrivateKey, document T) ([]byte, error) {
	if p, ok := Document(document).(packer[T]); ok {
		document = p.packed()
	}
	payload, err := Encode(document)
	if err != nil {
		return nil, err
	}
	signer, err := cose.NewSigner(cose.AlgorithmEdDSA, quickSigner{quick.PrivateKey(key)})
	if err != nil {
		return nil, err
	}
	message := envelope(document.ContentType(), key.Public(), payload)
	if err := message.Sign(nil, nil, signer); err != nil {
		return nil, err
	}
	sealed, err := message.MarshalCBOR()
	if len(sealed) > MaxSize {
		return nil, ErrTooLarge
	}
	return sealed, err
}

// Open checks the signature on a sealed document, then decodes it. It returns
// the key that signed, which the caller must still decide to trust.
func Open[T Document](sealed []byte) (T, PublicKey, error) {
	var none T
	payload, signer, err := openEnvelope(sealed, none.ContentType())
	if err != nil {
		return none, PublicKey{}, err
	}
	if err := checkGrowth[T](payload); err != nil {
		return none, PublicKey{}, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	document, err := Decode[T](payload)
	if u, ok := any(&document).(unpacker); ok && err == nil {
		err = u.unpack()
	}
	if err != nil {
		return none, PublicKey{}, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return document, signer, nil
}

func openEnvelope(sealed []byte, contentType string) ([]byte, PublicKey, error) {
	var signer PublicKey
	if len(sealed) > MaxSize {
		return nil, signer, ErrTooLarge
	}
	var got cose.Sign1Message
	if err := got.UnmarshalCBOR(sealed); err != nil {
		return nil, signer, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	if named, _ := got.Headers.Protected[cose.HeaderLabelContentType].(string); named != contentType {
		return nil, signer, fmt.Errorf("%w: its content type is %.80q, not %q", ErrForeign, named, contentType)
	}
	keyID, _ := got.Headers.Protected[cose.HeaderLabelKeyID].([]byte)
	copy(signer[:], keyID)

	// Rebuilding the envelope from its parts refuses every other spelling of it.
	want := envelope(contentType, signer, got.Payload)
	want.Signature = got.Signature
	if rebuilt, err := want.MarshalCBOR(); err != nil || !bytes.Equal(rebuilt, sealed) {
		return nil, signer, fmt.Errorf("%w: unexpected COSE headers or encoding", ErrMalformed)
	}
	verifier, err := cose.NewVerifier(cose.AlgorithmEdDSA, ed25519.PublicKey(signer[:]))
	if err != nil || got.Verify(nil, verifier) != nil {
		return nil, signer, ErrSignature
	}
	return got.Payload, signer, nil
}

// ReadFile reads a sealed document, and returns ErrTooLarge without reading one past MaxSize.
func ReadFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxSize {
		return nil, ErrTooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(f, MaxSize+1)); err != nil {
		return nil, err
	}
	if data.Len() > MaxSize {
		return nil, ErrTooLarge
	}
	return data.Bytes(), nil
}
