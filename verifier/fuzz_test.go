package verifier_test

import (
	"encoding/json"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

// Whatever else the sensors say of a path, under the default declaration a change to existing source is no pass.
func FuzzGradeSighting(f *testing.F) {
	f.Add("src/a.c", uint8(receipt.Modified), uint8(0), uint8(receipt.File), uint8(receipt.File), uint16(receipt.SawWrite), false)
	f.Add(".git/index.lock", uint8(receipt.Deleted), uint8(1), uint8(receipt.Folder), uint8(0), uint16(0xfff), true)
	f.Fuzz(func(t *testing.T, path string, status, flags, before, after uint8, seen uint16, inPlace bool) {
		run := sighted(receipt.Modified, receipt.ChangeFlags(flags), receipt.SawOpen)
		c := &run.Tree.Changes[0]
		c.Path, c.Status, c.Before.Type, c.After.Type = receipt.Path(path), receipt.Status(status%5), receipt.FileType(before%5), receipt.FileType(after%5)
		run.Events.Events[0] = receipt.Event{Path: c.Path, Seen: receipt.Seen(seen)}
		if inPlace {
			run.Action.Mode = receipt.InPlace
		}
		r := grade(run.Seal())
		if _, err := json.Marshal(r); err != nil {
			t.Fatal(err)
		}
		if c.Status > receipt.Created && r.Verdict.State() == verifier.Verified {
			t.Errorf("%+v with events %#x is VERIFIED", *c, seen)
		}
	})
}
