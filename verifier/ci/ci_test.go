package ci_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/ci"
	"github.com/bailiff/bailiff/verifier/review"
)

const hostile = "a:b `` | \\| <img src=x> [l](javascript:x) {0} ]]> \x1b\xff\n# www.example.com `"

func result(file string, sealed []byte) ci.Result {
	demands := review.Demands{Options: verifier.Options{Anchors: receipttest.Anchors()}}
	return ci.NewResult(file, demands.Grade(sealed))
}

func mixed() []ci.Result {
	undecided := receipttest.New("true")
	undecided.Action.Sensors = nil
	caught := receipttest.New("sh", hostile).Modify(hostile, receipt.ClassSource, "")
	caught.Denied = []receipt.Denial{{Kind: receipt.DeniedLookup, Target: "example.com", Count: 1}}
	return []ci.Result{
		result("good", receipttest.New("make").Seal()), result(hostile, caught.Seal()),
		result("open", undecided.Seal()), result("/tmp/junk", []byte("junk")),
	}
}

func written(t *testing.T, write func(io.Writer, []ci.Result) error, results []ci.Result) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out, results); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func writeSARIF(w io.Writer, results []ci.Result) error { return ci.WriteSARIF(w, results, "1.0.0") }

func TestJUnitPassesOnlyVerifiedReceipts(t *testing.T) {
	var suites struct {
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Cases    []struct {
			Failure string `xml:"failure"`
			Error   string `xml:"error"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal(written(t, ci.WriteJUnit, mixed()), &suites); err != nil {
		t.Fatal(err)
	}
	c := suites.Cases
	if suites.Failures != 2 || suites.Errors != 1 || c[0].Failure+c[0].Error != "" || !strings.Contains(c[1].Failure, `]]> \x1b\xff`) ||
		!strings.Contains(c[2].Error, "not_covered") || !strings.Contains(c[3].Failure, "malformed_receipt") {
		t.Errorf("got %+v", suites)
	}
}

func TestSARIFPlacesEachFinding(t *testing.T) {
	var log struct {
		Runs []struct {
			Results []struct {
				RuleID, Level string
				Message       struct{ Text string }
				Locations     []struct {
					PhysicalLocation struct{ ArtifactLocation struct{ URI string } }
				}
			}
		}
	}
	if err := json.Unmarshal(written(t, writeSARIF, mixed()), &log); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range log.Runs[0].Results {
		place, err := url.Parse(r.Locations[0].PhysicalLocation.ArtifactLocation.URI)
		if err != nil || strings.Contains(r.Message.Text, "[l](") {
			t.Fatalf("%+v: %v", r, err)
		}
		got = append(got, fmt.Sprint(r.Level, " ", r.RuleID, " ", place.Scheme, strings.TrimPrefix(place.Path, "./")))
	}
	want := []string{
		"error undeclared_effect " + hostile, "note blocked_attempt " + hostile,
		"warning not_covered open", "warning not_covered open", "error malformed_receipt file/tmp/junk",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestMarkdownKeepsNamesAsText(t *testing.T) {
	var page strings.Builder
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := renderer.Convert(written(t, ci.WriteMarkdown, mixed()), &page); err != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]int{
		"<img": 0, "<a ": 0, "<h1": 0, "\x1b": 0, "<td>": 16, "</code></td>\n</tr>": 4, "4 receipts: 1 VERIFIED, 2 FAILED, 1 INCOMPLETE": 1,
	} {
		if got := strings.Count(page.String(), part); got != want {
			t.Errorf("%q occurs %d times in:\n%s", part, got, &page)
		}
	}
}

func TestFloodsStayWithinTheServicesLimits(t *testing.T) {
	run := receipttest.New("make")
	for i := range 3000 {
		run.Modify(receipt.Path(fmt.Sprint(strings.Repeat("\x01", 500), i)), receipt.ClassSource, "")
	}
	flood := slices.Repeat([]ci.Result{result("r", run.Seal())}, 150)
	if size := len(written(t, ci.WriteMarkdown, flood)); size > 1<<20 {
		t.Errorf("the job summary has %d bytes", size)
	}
	if sarif := written(t, writeSARIF, flood); len(sarif) > 10<<20 || !bytes.Contains(sarif, []byte("more_findings")) {
		t.Errorf("the SARIF log has %d bytes, or does not say that it was cut", len(sarif))
	}
}
