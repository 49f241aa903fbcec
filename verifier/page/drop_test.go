package page_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier/page"
)

func TestDroppedFilesAreToldApart(t *testing.T) {
	keys := receipttest.AnchorsFile()
	sealed := receipttest.New("make").Seal()
	logKey := receipt.Anchor{Role: receipt.RoleLog, Key: receipttest.Key(receipt.RoleLog).Public()}.String()
	file := func(name, content string) page.Dropped { return page.Dropped{Name: name, Content: []byte(content)} }
	run := file("run", string(sealed))
	for name, c := range map[string]struct {
		files    []page.Dropped
		verdicts []string
		refused  bool
	}{
		"receipt and anchors":   {files: []page.Dropped{run, file("keys.txt", keys)}, verdicts: []string{"VERIFIED"}},
		"as Notepad saves them": {files: []page.Dropped{file("k", "\ufeff"+strings.ReplaceAll(keys, "\n", "\r\n")), run}, verdicts: []string{"VERIFIED"}},
		"no anchors":            {files: []page.Dropped{run}, verdicts: []string{"INCOMPLETE"}},
		"keys inside a receipt": {files: []page.Dropped{file("anchors", string(receipttest.New("\n"+keys).Seal()))}, verdicts: []string{"INCOMPLETE"}},
		"keys named a receipt":  {files: []page.Dropped{run, file("b.receipt", keys)}, verdicts: []string{"INCOMPLETE", "FAILED"}},
		"cut receipt":           {files: []page.Dropped{file("run", string(sealed[:200])), file("k", keys)}, verdicts: []string{"FAILED"}},
		"wrong log proof":       {files: []page.Dropped{run, file("run.tlog-proof", "x"), file("k", keys+logKey)}, verdicts: []string{"FAILED"}},
		"a mistyped revocation": {files: []page.Dropped{run, file("k", keys), file("more", "ENFORCER revokd ssh-ed25519 AAAA")}, refused: true},
	} {
		answer := page.GradeDropped(c.files)
		var verdicts []string
		for _, sheet := range answer.Sheets {
			verdicts = append(verdicts, sheet.Verdict)
		}
		if !slices.Equal(verdicts, c.verdicts) || answer.Refused != c.refused {
			t.Errorf("%s: got %q; %s", name, verdicts, answer.Status)
		}
	}
}
