package attest_test

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	link "github.com/in-toto/attestation/go/predicates/link/v0"
	provenance "github.com/in-toto/attestation/go/predicates/provenance/v1"
	testresult "github.com/in-toto/attestation/go/predicates/test_result/v0"
	intoto "github.com/in-toto/attestation/go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/attest"
)

type publicKey struct{ key ed25519.PublicKey }

func (p publicKey) KeyID() (string, error)   { return dsse.SHA256KeyID(p.key) }
func (p publicKey) Public() crypto.PublicKey { return p.key }
func (p publicKey) Verify(_ context.Context, data, signature []byte) error {
	if !ed25519.Verify(p.key, data, signature) {
		return errors.New("wrong signature")
	}
	return nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func grade(run *receipttest.Run) *verifier.Report {
	return verifier.Verify(run.Seal(), verifier.Options{Anchors: receipttest.Anchors()})
}

// export passes an export through the DSSE and in-toto projects' own libraries.
func export(t *testing.T, r *verifier.Report, format attest.Format) *intoto.Statement {
	t.Helper()
	key := receipttest.Key(receipt.RoleEnforcer)
	ours, err := attest.Export(r, format, key)
	check(t, err)
	encoded, err := json.Marshal(ours)
	check(t, err)
	var envelope dsse.Envelope
	check(t, json.Unmarshal(encoded, &envelope))
	public := key.Public()
	reader, err := dsse.NewEnvelopeVerifier(publicKey{public[:]})
	check(t, err)
	_, payload, err := reader.VerifyAndDecode(t.Context(), &envelope)
	check(t, err)
	statement := &intoto.Statement{}
	check(t, protojson.Unmarshal(payload, statement))
	check(t, statement.Validate())
	if !bytes.Contains(payload, []byte(r.Digest.String())) {
		t.Errorf("%s does not cite the receipt", format)
	}
	return statement
}

// decode fails on any field that the published schema lacks.
func decode[M proto.Message](t *testing.T, value *structpb.Struct, into M) M {
	t.Helper()
	encoded, err := protojson.Marshal(value)
	check(t, err)
	check(t, protojson.Unmarshal(encoded, into))
	return into
}

func build() *receipttest.Run {
	run := receipttest.New("make", "\xff").Read("main.c").Create("app", receipt.ClassOutput, "binary").Create("odd\xff", receipt.ClassOutput, "").
		Create("tmp/x", receipt.ClassOutput, "").Delete("old.o", receipt.ClassOutput).Modify(".git/index", receipt.ClassRefresh, "").
		Start(0, "cc", "main.c").Connect("example.com")
	run.Action.Declaration.Scratch = receipt.Globs{"tmp"}
	return run
}

func names(resources []*intoto.ResourceDescriptor) (all []string) {
	for _, resource := range resources {
		all = append(all, resource.Name)
	}
	return all
}

func TestProvenance(t *testing.T) {
	statement := export(t, grade(build()), attest.SLSA)
	p := decode(t, statement.Predicate, &provenance.Provenance{})
	check(t, p.Validate())
	if got := names(statement.Subject); !slices.Equal(got, []string{"app", `odd\xff`}) || statement.Subject[0].Digest["sha256"] != receipt.Sum([]byte("binary")).String() {
		t.Errorf("subjects: %v", statement.Subject)
	}
	if got := names(p.BuildDefinition.ResolvedDependencies); !slices.Equal(got, []string{"source", "/usr/bin/make", "/usr/bin/cc"}) {
		t.Errorf("dependencies: %q", got)
	}
}

func TestLink(t *testing.T) {
	statement := export(t, grade(build()), attest.Link)
	l := decode(t, statement.Predicate, &link.Link{})
	if l.Name != "make" || !slices.Equal(l.Command, []string{"make", `\xff`}) || len(l.Materials) != 1 || statement.Subject[0].Name != "app" {
		t.Errorf("got %v", statement)
	}
}

// The in-toto library has no message for this predicate, so its required fields are listed here.
func TestRuntimeTrace(t *testing.T) {
	predicate := export(t, grade(build()), attest.RuntimeTrace).Predicate
	field := func(path string) *structpb.Value {
		outer, inner, _ := strings.Cut(path, ".")
		return predicate.Fields[outer].GetStructValue().GetFields()[inner]
	}
	for _, required := range []string{"monitor.type", "monitoredProcess.hostID", "monitoredProcess.type", "monitoredProcess.event"} {
		if field(required).GetStringValue() == "" {
			t.Errorf("no %s", required)
		}
	}
	for list, want := range map[string]int{"monitorLog.process": 2, "monitorLog.network": 1, "monitorLog.fileAccess": 6} {
		if got := field(list).GetListValue().GetValues(); len(got) != want {
			t.Errorf("%s: %v", list, got)
		}
	}
	for _, file := range append(field("monitorLog.fileAccess").GetListValue().Values, field("monitor.configSource")) {
		check(t, decode(t, file.GetStructValue(), &intoto.ResourceDescriptor{}).Validate())
	}
}

func TestOnlyAVerifiedRunPassesOrHasProvenance(t *testing.T) {
	failed, unwatched := build(), build()
	failed.Outcome.ExitCode, unwatched.Action.Sensors = 2, nil
	for name, c := range map[string]struct {
		run        *receipttest.Run
		result     string
		provenance error
	}{
		"verified":   {build(), "PASSED", nil},
		"no files":   {receipttest.New("true"), "PASSED", attest.ErrNoProducts},
		"exit 2":     {failed, "FAILED", attest.ErrNotVerified},
		"undeclared": {build().Modify("a.c", receipt.ClassSource, ""), "FAILED", attest.ErrNotVerified},
		"no sensors": {unwatched, "FAILED", attest.ErrNotVerified},
	} {
		r := grade(c.run)
		if got := decode(t, export(t, r, attest.TestResult).Predicate, &testresult.TestResult{}); got.Result != c.result {
			t.Errorf("%s: %v", name, got)
		}
		if _, err := attest.Export(r, attest.SLSA, receipt.NewKey()); !errors.Is(err, c.provenance) {
			t.Errorf("%s: provenance: %v", name, err)
		}
		export(t, r, attest.Link)
		export(t, r, attest.RuntimeTrace)
	}
}

func TestOnlyAnAuthenticReceiptIsExported(t *testing.T) {
	invented := build()
	invented.Spoil = func(_ *receipt.Statement, key *receipt.PrivateKey) { *key = receipt.NewKey() }
	intent, err := receipt.Seal(receipttest.Key(receipt.RoleEnforcer), build().Action)
	check(t, err)
	trusting := verifier.Options{Anchors: receipttest.Anchors()}
	for name, r := range map[string]*verifier.Report{
		"invented sensors": grade(invented), "no anchors": verifier.Verify(build().Seal(), verifier.Options{}),
		"an intent": verifier.Verify(intent, trusting), "cut short": verifier.Verify(build().Seal()[:99], trusting),
	} {
		for _, format := range attest.Formats() {
			if _, err := attest.Export(r, format, receipt.NewKey()); !errors.Is(err, attest.ErrNotAuthentic) {
				t.Errorf("%s as %s: %v", name, format, err)
			}
		}
	}
}
