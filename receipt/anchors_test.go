package receipt_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bailiff/bailiff/receipt"
)

func noonOn(day string) receipt.Time {
	midnight, _ := time.Parse(time.DateOnly, day)
	return receipt.Time(midnight.Add(12 * time.Hour).UnixNano())
}

func TestAnchorsCheck(t *testing.T) {
	key := receipt.NewKey().Public()
	for _, c := range []struct {
		name, lines string
		operator    bool
		want        error
	}{
		{"plain", "INOTIFY KEY a comment", false, nil},
		{"as an editor saved it", "\ufeff# fleet\r\n\r\n\tinotify  Operator\tKEY \r\n", true, nil},
		{"another role", "TREE_DIFF KEY", false, receipt.ErrUnknownKey},
		{"another key", "INOTIFY " + receipt.NewKey().Public().String(), false, receipt.ErrUnknownKey},
		{"inside its period", "INOTIFY valid-after=2030-06-15 valid-before=9999-12-31 KEY", false, nil},
		{"at its first instant", "INOTIFY valid-after=2030-06-15T14:00:00+02:00 KEY", false, nil},
		{"at its end", "INOTIFY valid-before=2030-06-15T12:00:00Z KEY", false, receipt.ErrNotValidThen},
		{"too early", "INOTIFY valid-after=2030-06-16 KEY", false, receipt.ErrNotValidThen},
		{"revoked", "INOTIFY revoked valid-before=2031-01-01 KEY", false, receipt.ErrRevoked},
		{"revoked first", "INOTIFY revoked KEY\nINOTIFY KEY", false, receipt.ErrRevoked},
		{"revoked last", "INOTIFY KEY\nINOTIFY revoked KEY", false, receipt.ErrRevoked},
		{"stale export after", "INOTIFY valid-before=2030-01-01 KEY\nINOTIFY KEY", false, receipt.ErrNotValidThen},
		{"stale export before", "INOTIFY KEY\nINOTIFY valid-before=2030-01-01 KEY", false, receipt.ErrNotValidThen},
		{"later start wins", "INOTIFY KEY\nINOTIFY valid-after=2031-01-01 KEY", false, receipt.ErrNotValidThen},
		{"the enforcer has it too", "INOTIFY KEY\nINOTIFY operator KEY", false, nil},
		{"a comment marks nothing", "INOTIFY KEY operator", false, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			anchors, err := receipt.ParseAnchors(strings.ReplaceAll(c.lines, "KEY", key.String()))
			if err != nil {
				t.Fatal(err)
			}
			anchor, err := anchors.Check(receipt.RoleInotify, key, noonOn("2030-06-15"))
			if !errors.Is(err, c.want) || anchor.Operator != c.operator {
				t.Errorf("got operator=%v, %v; want operator=%v, %v", anchor.Operator, err, c.operator, c.want)
			}
		})
	}
}

func TestNoAnchorsTrustNoKey(t *testing.T) {
	var none *receipt.Anchors
	if _, err := none.Check("", receipt.PublicKey{}, 0); !errors.Is(err, receipt.ErrUnknownKey) {
		t.Errorf("got %v", err)
	}
}

func TestBadAnchorsNameTheirCause(t *testing.T) {
	key := receipt.NewKey().Public().String()
	for lines, want := range map[string]string{
		"# nothing":                                              "holds no keys",
		"\nKEY":                                                  "line 2: \"ssh-ed25519\" is not one of the roles",
		"ENFORCER":                                               "no ssh-ed25519 key",
		"ENFORCER ssh-ed25519 AAAA":                              "cut short",
		"ENFORCER revokd KEY":                                    "nor one of the options",
		"ENFORCER KEY revoked":                                   "stands in the comment",
		"ENFORCER KEY ci-7 REVOKED":                              "stands in the comment",
		"ENFORCER KEY a valid-before=2030 b":                     "stands in the comment",
		"ENFORCER revoked=2030-01-01 KEY":                        "takes no value",
		"ENFORCER operator KEY":                                  "only a sensor's key",
		"ENFORCER valid-before=31/1/30 KEY":                      "is not a time",
		"LOG valid-before=0001-01-01 KEY":                        "is not a time",
		"ENFORCER KEY\nINOTIFY KEY":                              "a key of its own",
		"ENFORCER KEY aENFORCER revoked KEY":                     "second key",
		"ENFORCER KEY\rENFORCER revoked KEY":                     "carriage return",
		"WITNESS KEY":                                            "NAME+ID+KEY",
		"LOG valid-after=2030-01-01 valid-after=2031-01-01 KEY":  "given twice",
		"LOG valid-after=2031-01-01 valid-before=2030-01-01 KEY": "must be earlier",
	} {
		if _, err := receipt.ParseAnchors(strings.ReplaceAll(lines, "KEY", key)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", lines, err, want)
		}
	}
}

func FuzzParseAnchors(f *testing.F) {
	key := receipt.PublicKey{1}
	f.Add("ENFORCER " + key.String() + " build-7\n")
	f.Add("EXEC operator revoked valid-after=2030-01-01 valid-before=2031-01-01T01:02:03.5+01:00 " + key.String())
	f.Add("WITNESS " + key.VerifierKey("witness.example") + " theirs")
	f.Fuzz(func(t *testing.T, content string) {
		anchors, err := receipt.ParseAnchors(content)
		if err != nil {
			return
		}
		for _, anchor := range anchors.All() {
			if !anchor.ValidBefore.IsZero() && !anchor.ValidAfter.Before(anchor.ValidBefore) {
				continue // two lines with no time in common
			}
			anchor.Comment = ""
			again, err := receipt.ParseAnchors(anchor.String())
			if err != nil || !slices.Equal(again.All(), []receipt.Anchor{anchor}) {
				t.Fatalf("%q read back as %v, %v", anchor, again.All(), err)
			}
		}
	})
}
