// Package attest restates a graded receipt as an in-toto statement
// (in-toto.io/Statement/v1) in a DSSE envelope, for tools that read those.
//
// An export is one signer's word about a receipt. The sensors' own signatures
// stay in the receipt, whose digest every export cites.
package attest

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// Format is a kind of in-toto predicate.
type Format string

// The formats.
const (
	SLSA         Format = "slsa"
	RuntimeTrace Format = "runtime-trace"
	Link         Format = "link"
	TestResult   Format = "test-result"
)

// Formats lists them.
func Formats() []Format { return []Format{SLSA, RuntimeTrace, Link, TestResult} }

// ParseFormat reads a format's name in either letter case.
func ParseFormat(typed string) (Format, error) {
	if format := Format(strings.ToLower(typed)); slices.Contains(Formats(), format) {
		return format, nil
	}
	return "", fmt.Errorf("%.40q is not a format; the formats are slsa, runtime-trace, link and test-result", typed)
}

// Why a receipt is not exported.
var (
	ErrNotAuthentic = errors.New("the anchors do not vouch for the receipt")
	ErrNotVerified  = errors.New("provenance needs a VERIFIED receipt")
	ErrNoProducts   = errors.New("the run wrote no file, so provenance would be about nothing; test-result suits such a run")
)

// Envelope is a DSSE envelope. It marshals to the JSON that other tools read.
type Envelope struct {
	PayloadType string      `json:"payloadType"`
	Payload     []byte      `json:"payload"`
	Signatures  []Signature `json:"signatures"`
}

// Signature is an Ed25519 signature, with the key's OpenSSH fingerprint as its ID.
type Signature struct {
	KeyID string `json:"keyid"`
	Sig   []byte `json:"sig"`
}

// Export signs what a report from verifier.Verify says, in the given format.
func Export(r *verifier.Report, format Format, key receipt.PrivateKey) (*Envelope, error) {
	if !r.Authentic || r.Digest.IsZero() {
		return nil, ErrNotAuthentic
	}
	var payload []byte
	var err error
	switch format {
	case SLSA:
		payload, err = provenance(r)
	case RuntimeTrace:
		payload, err = runtimeTrace(r)
	case Link:
		payload, err = link(r)
	case TestResult:
		payload, err = testResult(r)
	default:
		err = fmt.Errorf("unknown format %q", format)
	}
	if err != nil {
		return nil, err
	}
	const payloadType = "application/vnd.in-toto+json"
	signed := append(fmt.Appendf(nil, "DSSEv1 %d %s %d ", len(payloadType), payloadType, len(payload)), payload...)
	return &Envelope{payloadType, payload, []Signature{{key.Public().Fingerprint(), ed25519.Sign(ed25519.PrivateKey(key), signed)}}}, nil
}

func statement[Predicate any](subject []resource, predicateType string, predicate Predicate) ([]byte, error) {
	return json.Marshal(struct {
		Type          string     `json:"_type"`
		Subject       []resource `json:"subject"`
		PredicateType string     `json:"predicateType"`
		Predicate     Predicate  `json:"predicate"`
	}{"https://in-toto.io/Statement/v1", subject, predicateType, predicate})
}

// resource is an in-toto ResourceDescriptor.
type resource struct {
	Name        string      `json:"name"`
	Digest      digestSet   `json:"digest,omitzero"`
	MediaType   string      `json:"mediaType,omitempty"`
	Annotations annotations `json:"annotations,omitzero"`
}

type digestSet struct {
	SHA256 receipt.Digest `json:"sha256,omitzero"`
	// Source is a Merkle root, which must not pass for the hash of one file.
	Source receipt.Digest `json:"bailiffSource,omitzero"`
}

type annotations struct {
	Effect   receipt.EffectKind `json:"effect,omitempty"`
	Standing verifier.Standing  `json:"standing,omitempty"`
	Level    verifier.Level     `json:"level,omitempty"`
	Verdict  verifier.State     `json:"verdict,omitempty"`
	Conduct  verifier.State     `json:"conduct,omitempty"`
	Ceiling  verifier.Ceiling   `json:"independenceCeiling,omitempty"`
	Scope    string             `json:"evidenceScope,omitempty"`
}

func citeReceipt(r *verifier.Report) resource {
	return resource{
		Name: string(r.ID) + ".receipt", Digest: digestSet{SHA256: r.Digest}, MediaType: r.Receipt.ContentType(),
		Annotations: annotations{Verdict: r.Verdict.State(), Conduct: r.Conduct.State(), Ceiling: r.Ceiling, Scope: verifier.EvidenceScope},
	}
}

// source is the tree that the run started from, or nothing if no sensor took its digest.
func source(r *verifier.Report) []resource {
	if before, _ := r.Source(); !before.IsZero() {
		return []resource{{Name: "source", Digest: digestSet{Source: before}}}
	}
	return []resource{}
}

func products(r *verifier.Report) []resource {
	var files []resource
	for _, product := range r.Products() {
		files = append(files, resource{Name: text.Escape(product.Name), Digest: digestSet{SHA256: product.Content}})
	}
	return files
}

// subjects returns the first list that is not empty, or else the receipt: a statement must be about something.
func subjects(r *verifier.Report, choices ...[]resource) []resource {
	for _, choice := range choices {
		if len(choice) > 0 {
			return choice
		}
	}
	return []resource{citeReceipt(r)}
}
