package translog_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/logproof"
)

type auditor struct {
	translog.Auditor
	t      *testing.T
	memory translog.Memory
}

func newAuditor(t *testing.T, held ...string) *auditor {
	t.Parallel()
	return &auditor{translog.Auditor{Anchors: anchors(), Given: given(held...)}, t, translog.Memory(t.TempDir())}
}

func (a *auditor) expect(dir, location, want string) {
	a.t.Helper()
	audit := must(a.AuditAgain(a.t.Context(), translog.FolderReader(dir), location, a.memory))
	got := string(audit.State())
	for _, finding := range append(audit.Faults, audit.Gaps...) {
		got += " " + string(finding.Code)
	}
	for _, logged := range append(audit.Open, audit.Missing...) {
		got += fmt.Sprintf(" %s:%s@%d", logged.Kind, logged.Run, logged.Index)
	}
	for _, file := range audit.Unlogged {
		got += " unlogged:" + file
	}
	if got != want {
		a.t.Errorf("got %q, want %q", got, want)
	}
}

func logOf(t *testing.T, names ...string) testLog {
	log := openLog(t, translog.Config{})
	log.add(runs(names...)...)
	return log
}

func TestAuditAccountsForEveryRun(t *testing.T) {
	a := newAuditor(t, "a", "b")
	log := logOf(t, "a", "b")
	a.expect(log.dir, "here", "VERIFIED")
	log.add(append(runs("dropped"), entry(logproof.Intent, "crashed"))...)
	a.Given = given("a", "b", "secret")
	a.expect(log.dir, "here", "INCOMPLETE intent:crashed@6 receipt:dropped@5 unlogged:secret")
	a.From = 7
	a.expect(log.dir, "here", "VERIFIED")
}

func TestAuditAcrossTiles(t *testing.T) {
	a := newAuditor(t, numbered(400)...)
	log := logOf(t, numbered(130)...)
	a.From = 3
	a.expect(log.dir, "here", "VERIFIED")
	log.add(runs(numbered(401)[130:]...)...)
	for _, a.From = range []uint64{0, 255, 256, 600} {
		a.expect(log.dir, "here", "INCOMPLETE receipt:run-400@801")
	}
}

func TestAuditProvesARewrittenLog(t *testing.T) {
	a := newAuditor(t, "a", "b")
	honest, shorter, sameSize, longer := logOf(t, "a", "b"), logOf(t, "a"), logOf(t, "a", "c"), logOf(t, "a", "c", "b")
	renamed, stranger := openLog(t, translog.Config{Origin: "log.example/new"}), openLog(t, translog.Config{Key: receipt.NewKey()})
	renamed.add(runs("a", "b")...)
	stranger.add(runs("a", "b")...)
	a.expect(honest.dir, "here", "VERIFIED")
	a.expect(shorter.dir, "here", "FAILED log_rolled_back")
	a.expect(t.TempDir(), "here", "FAILED log_rolled_back")
	a.expect(sameSize.dir, "here", "FAILED log_forked")
	a.expect(longer.dir, "here", "FAILED log_forked")
	a.expect(longer.dir, "elsewhere", "FAILED log_forked")
	a.expect(renamed.dir, "here", "FAILED log_replaced")
	a.expect(stranger.dir, "here", "FAILED bad_checkpoint")
	a.expect(honest.dir, "here", "VERIFIED")
}

func TestAFirstAuditSeesTheForkInAReceiptsProof(t *testing.T) {
	a := newAuditor(t, "a")
	a.Given[0].Proof = openLog(t, translog.Config{}).add(runs("hidden", "a")...)[3].Proof
	a.expect(logOf(t, "a", "b", "c").dir, "here", "FAILED log_forked")
}

func TestAuditProvesSwappedEntries(t *testing.T) {
	a := newAuditor(t, "a")
	log := logOf(t, "a", "b")
	for _, file := range must(filepath.Glob(log.dir + "/tile/entries/*/*")) {
		if err := os.WriteFile(file, bytes.ReplaceAll(must(os.ReadFile(file)), []byte(" b "), []byte(" a ")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	a.expect(log.dir, "here", "FAILED wrong_entries")
}

func TestAuditProvesASwappedRun(t *testing.T) {
	a := newAuditor(t, "a")
	log := logOf(t, "a")
	a.Given[0].Action[0] ^= 1
	a.expect(log.dir, "here", "FAILED intent_mismatch")
	a.Given = given("a")
	second := entry(logproof.Receipt, "a")
	second.Digest[0] ^= 1
	log.add(second)
	a.expect(log.dir, "here", "FAILED two_receipts receipt:a@2")
}
