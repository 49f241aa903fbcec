package verifier_test

import (
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
)

func TestArtifactMustHaveBeenWritten(t *testing.T) {
	const held = receipt.SawOpen | receipt.SawCloseWrite
	symlink, unwatched := buildsApp(), buildsApp()
	symlink.Tree.Changes[0].After.Type = receipt.Symlink
	unwatched.Action.Sensors = fileSensors[1:]
	for name, c := range map[string]struct {
		run     *receipttest.Run
		content string
		state   verifier.State
		code    verifier.Code
	}{
		"created":                {buildsApp(), "x", verifier.Verified, ""},
		"modified":               {sighted(receipt.Modified, 0, held|receipt.SawWrite), "new", verifier.Verified, ""},
		"rebuilt to equal bytes": {sighted(receipt.Touched, 0, held|receipt.SawWrite), "old", verifier.Verified, ""},
		"other bytes":            {buildsApp(), "y", verifier.Failed, verifier.CodeNotProduced},
		"what it replaced":       {sighted(receipt.Modified, 0, held|receipt.SawWrite), "old", verifier.Failed, verifier.CodeNotProduced},
		"what it read":           {sighted(receipt.Untouched, 0, receipt.SawOpen|receipt.SawData), "old", verifier.Failed, verifier.CodeNotProduced},
		"what it deleted":        {receipttest.New("make").Delete("f", receipt.ClassSource), "old", verifier.Failed, verifier.CodeNotProduced},
		"what it started":        {buildsApp(), "/usr/bin/make", verifier.Failed, verifier.CodeNotProduced},
		"a symlink's target":     {symlink, "x", verifier.Failed, verifier.CodeNotProduced},
		"only touched":           {sighted(receipt.Touched, 0, held), "old", verifier.Incomplete, verifier.CodeArtifactUnknown},
		"no TREE_DIFF":           {unwatched, "x", verifier.Incomplete, verifier.CodeArtifactUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			c.run.Action.Declaration.Write = receipt.Globs{"f"}
			r := grade(c.run.Seal())
			r.Require(r.CheckArtifact(verifier.Artifact{Name: "download", Content: receipt.Sum([]byte(c.content))}))
			wantVerdict(t, r.Verdict, c.state, c.code)
		})
	}
}
