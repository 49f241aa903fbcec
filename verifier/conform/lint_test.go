package conform

import (
	"fmt"
	"strings"
	"testing"
)

const twoStates = "states = ['a', 'b']\ninitial = 'a'\n[[transition]]\naction = 'go'\nfrom = 'a'\nto = 'b'\n"

func TestLint(t *testing.T) {
	claim := func(expr string) string {
		return twoStates + "[[claim]]\nid = 'c'\naction = 'go'\nkind = 'CEL'\nexpr = '''" + expr + "'''\n"
	}
	guarded := func(first, second string) string {
		return twoStates + "guard = '" + first + "'\n[[transition]]\naction = 'go'\nfrom = '*'\nguard = '" + second + "'\n"
	}
	for _, c := range []struct{ name, source, want string }{
		{"clean", claim("earlier.all(e, e.state != 'b') && step > 0"), ""},
		{"empty", "", "1:empty"},
		{"not TOML", "\n\nstates = [", "3:syntax"},
		{"wrong type", "\nstates = 3", "2:syntax"},
		{"unknown field", twoStates + "provided = 'true'\n", "7:unknown_field"},
		{"no initial", strings.Replace(twoStates, "initial = 'a'", "", 1), "1:missing_field"},
		{"bad target", strings.Replace(twoStates, "to = 'b'", "to = 'c'", 1), "1:unreachable_state 6:unknown_state"},
		{"bad source", strings.Replace(twoStates, "from = 'a'", "from = ['a', 'z']", 1), "5:unknown_state"},
		{"state twice", strings.Replace(twoStates, "'b']", "'b', 'a']", 1), "1:duplicate"},
		{"bare transition", twoStates + "\n[[transition]]\n", "8:missing_field 8:missing_field"},
		{"inline tables", "states = ['a']\ninitial = 'a'\ntransition = [\n{action = 'x', from = 'a'},\n{action = 'y', from = 'q'}]", "5:unknown_state"},
		{"budget", "budget = 0\n" + twoStates, "1:bad_budget"},
		{"unguarded overlap", guarded("", "step > 1"), "8:overlap"},
		{"same guard", guarded("step>1", "(step > 1)"), "8:overlap"},
		{"narrower guard", guarded("step > 1 && setup.x", "setup.x"), "8:overlap"},
		{"guard that always holds", guarded("true", "setup.x"), "8:overlap"},
		{"distinct guards", guarded("step > 1", "step <= 1"), ""},
		{"bad guard", guarded("step >", "step <= 1"), "7:bad_expression"},
		{"unknown variable", claim("obs.x"), "11:bad_expression"},
		{"not a condition", claim("step + 1"), "11:bad_expression"},
		{"bad pattern", claim("action.matches('(')"), "11:bad_expression"},
		{"random order", claim("{'a': 1}.all(k, true)"), "11:bad_expression"},
		{"misspelt state", claim("state in ['a', 'bb']"), "11:unknown_state"},
		{"misspelt action", strings.Replace(claim("true"), "id = 'c'\naction = 'go'", "id = 'c'\naction = 'og'", 1), "9:unknown_action"},
		{"claim twice", claim("true") + strings.TrimPrefix(claim("true"), twoStates), "13:duplicate"},
	} {
		spec, findings := Compile(c.source)
		var got []string
		for _, f := range findings {
			got = append(got, fmt.Sprintf("%d:%s", f.Line, f.Code))
		}
		if strings.Join(got, " ") != c.want || (spec == nil) != (c.want != "") {
			t.Errorf("%s: got %+v, want %s", c.name, findings, c.want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(flow)
	f.Add("transition = [{action = 'x', from = '*'}]")
	f.Fuzz(func(t *testing.T, source string) {
		if spec, findings := Compile(source); (spec == nil) == (findings == nil) {
			t.Fatalf("spec %v with findings %v", spec, findings)
		}
	})
}
