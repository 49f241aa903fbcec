package standard

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func mustParse(t testing.TB, content string) *Document {
	t.Helper()
	doc, err := Parse([]byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func outline(doc *Document) string {
	var out strings.Builder
	for _, p := range doc.Provisions {
		fmt.Fprintf(&out, "%s|%s|%s|%s\n", p.ID, p.Section, p.Force, p.Text)
	}
	return out.String()
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestProvisions(t *testing.T) {
	for _, name := range []string{"paged.txt", "labelled.md"} {
		content, want := fixture(t, name), fixture(t, name+".provisions")
		for form, saved := range map[string]string{
			"as written":      content,
			"CRLF and BOM":    "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n"),
			"CR":              strings.ReplaceAll(content, "\n", "\r"),
			"trailing spaces": strings.ReplaceAll(content, "\n", " \t\n"),
			"no form feeds":   strings.ReplaceAll(content, "\f", ""),
		} {
			if got := outline(mustParse(t, saved)); got != want {
				t.Errorf("%s, %s:\n%s", name, form, got)
			}
		}
	}
}

func TestAnEditRenamesNothingInAnotherSection(t *testing.T) {
	content := fixture(t, "paged.txt")
	edited := mustParse(t, strings.Replace(content, "   Senders MUST NOT", "   Links MUST be up.  Senders MUST NOT", 1))
	if before, after := mustParse(t, content).Resolve("Rule 3.2-1"), edited.Resolve("Rule 3.2-1"); len(after) != 1 || before[0].Text != after[0].Text {
		t.Errorf("got %+v", after)
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"%PDF-1.7\nRule 1: It SHALL be.": "PDF",
		"Rule 1: It SHALL be.\n\x00\x01": "line 2 is binary",
		"Rule 1: It SHALL be caf\xe9.":   "not UTF-8",
		"Only prose, which must do.":     "no provision",
		strings.Repeat("x", MaxSize+1):   "limit",
	} {
		if _, err := Parse([]byte(content)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.30q: got %v, want %q", content, err, want)
		}
	}
}

func TestReferences(t *testing.T) {
	doc := mustParse(t, fixture(t, "labelled.md"))
	for sentence, want := range map[string]string{
		"Per rule 4.2‑1, and Rules 4.2-2 and 5-1.":          "Rule 4.2-1:1 Rule 4.2-2:1 Rule 5-1:2 ",
		"See §4, 4.2-3 and Section 8, in version 1.2-3.":    "§4:6 4.2-3:1 §8:0 ",
		"Section 4 of RFC 2045 and [MIME], Section 4 only.": "",
	} {
		got := ""
		for _, reference := range doc.References(sentence) {
			got += fmt.Sprintf("%s:%d ", reference.Name, len(reference.Provisions))
		}
		if got != want {
			t.Errorf("%s: got %q", sentence, got)
		}
	}
}

func TestSearchAndShow(t *testing.T) {
	doc := mustParse(t, fixture(t, "paged.txt"))
	if found := doc.Search("padding frames", 1, 1<<10); fmt.Sprint(found.IDs()) != "[Rule 3.2-1]" || found.Omitted == 0 {
		t.Errorf("got %+v", found)
	}
	if whole, err := doc.Show("§3", 1<<16); err != nil || len(whole.Provisions) != len(doc.Provisions) || whole.Omitted != 0 {
		t.Errorf("got %+v, %v", whole, err)
	}
	if part, err := doc.Show("3", 200); err != nil || part.Omitted == 0 || len(part.Provisions) == len(doc.Provisions) {
		t.Errorf("a bounded excerpt lists what it left out: %+v, %v", part, err)
	}
	if section, _ := doc.Show("3.2", 1<<16); !strings.Contains(section.Text, "Length    Padding\n") {
		t.Errorf("a table lost its lines:\n%s", section.Text)
	}
	if _, err := doc.Show("Rule 3.2-9", 1<<10); !strings.Contains(fmt.Sprint(err), "it has Rule 3.2-1") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(fixture(f, "paged.txt"))
	f.Add(fixture(f, "labelled.md"))
	f.Fuzz(func(t *testing.T, content string) {
		doc, err := Parse([]byte(content))
		if err != nil {
			return
		}
		for _, p := range doc.Provisions {
			if found := doc.Resolve(p.ID); len(found) != 1 || found[0] != p {
				t.Errorf("%q resolves to %d provisions", p.ID, len(found))
			}
			doc.References(p.Text)
		}
	})
}
