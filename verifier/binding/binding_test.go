package binding

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/verifier/standard"
)

const document = `# S
## 1 One
Rule 1-1: The count SHALL be 4, as Rule 2-1 and §8 describe.

Rule 1-2: It SHOULD be quick, as Rule 3-1 describes.

Observation 1-3: It is small.
## 2 Two
Rule 2-1: It SHALL follow §4.

Rule 2-2: It SHALL be left out.
## 3 Three
Rule 3-1: It SHALL be idle.

Rule 3-1: It SHALL be busy.
## 4 Four
Rule 4-1: It SHALL obey Rule 2-1.
`

type noFiles struct{}

func (noFiles) Paths() []string             { return nil }
func (noFiles) Read(string) ([]byte, error) { return nil, fs.ErrNotExist }

func bind(t *testing.T, rules string) (*Binding, error) {
	t.Helper()
	doc, err := standard.Parse([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	p, err := policy.Parse("bailiff.toml", "[standard]\nfile = 's.md'\n"+rules)
	if err != nil {
		return nil, err
	}
	return New(doc, &p.Normative)
}

func check(provision string) string {
	return fmt.Sprintf("\n[[check]]\nid = 'c'\ncommand = 'true'\nprovision = %q\n", provision)
}

// A constraint is written as its name, + if the structure added it, ! if it is declared, - if it is excluded and ? if it is ambiguous.
func TestConstraintSets(t *testing.T) {
	for _, c := range []struct{ rules, request, answer, want string }{
		{"", "", "", "[] [] 6"},
		{check("rule 1-1"), "", "", "[Rule 1-1 Rule 1-2+ Rule 2-1+ Rule 4-1+] [§8, which Rule 1-1 refers to] 3"},
		{"", "Meet Rule 4-1 and Rule 7-1.", "See Observation 1-3.", "[Rule 2-1+ Rule 4-1] [Rule 7-1, which the request cites] 4"},
		{"", "", "Per Rule 3-1 and 3-1.", "[Rule 3-1?] [] 4"},
		{check("Rule 3-1#2"), "", "", "[Rule 3-1#1+ Rule 3-1#2] [] 4"},
		{"applicable = ['all', 'Rule 2-2']\nnot_applicable = {1 = 'r', 2 = 'r', 3 = 'r'}", "", "",
			"[Rule 1-1- Rule 1-2- Rule 2-1- Rule 2-2! Rule 3-1#1- Rule 3-1#2- Rule 4-1!] [] 0"},
		{"not_applicable = {2 = 'r'}" + check("Rule 2-2"), "", "", "[Rule 2-1- Rule 2-2] [] 4"},
	} {
		b, err := bind(t, c.rules)
		if err != nil {
			t.Fatal(err)
		}
		evidence := b.Evidence(c.request, c.answer, noFiles{})
		var names []string
		for _, constraint := range evidence.Constraints {
			name := constraint.Provision
			for i, marked := range []bool{constraint.AddedBy != "", constraint.Declared, constraint.Excluded != "", constraint.Candidates != nil} {
				if marked {
					name += "+!-?"[i : i+1]
				}
			}
			names = append(names, name)
		}
		if got := fmt.Sprint(names, evidence.Unresolved, evidence.Outside); got != c.want {
			t.Errorf("%+v:\ngot %s", c, got)
		}
	}
}

func TestBindingsThatAreRefused(t *testing.T) {
	for rules, want := range map[string]string{
		check("Rule 1-9"):                     `no provision or section "Rule 1-9"; it has Rule 1-1, Rule 1-2, Observation 1-3`,
		check("Observation 1-3"):              "requires nothing",
		check("2"):                            "is a section",
		"applicable = ['9']":                  `standard.applicable: the standard has no provision or section "9"`,
		"not_applicable = {'Rule 2-2' = ' '}": "needs a reason",
		"applicable = ['Rule 2-2']\nnot_applicable = {'2-2' = 'r'}":                                         "both applicable and not",
		"not_applicable = {'Rule 2-2' = 'r'}" + check("Rule 2-2"):                                           "remove the binding or the declaration",
		"[[predicate]]\nprovision = 'Rule 1-1'\nkind = 'value_equals'\nfile = 'a.c'\nname = 'n'\nvalue = 5": "for Rule 1-1: the provision does not state the value 5",
	} {
		if _, err := bind(t, rules); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngot %v, want %q", rules, err, want)
		}
	}
}
