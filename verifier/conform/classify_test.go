package conform

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const flow = `
states = ["edited", "tested", "published"]
initial = "edited"
budget = 500
transition = [
  {action = "test", from = ["edited", "tested"], to = "tested"},
  {action = "publish", from = "tested", to = "published"},
  {action = ["review", "scan", "spin", "odd"], from = "*"},
  {action = "fork", from = "edited", to = "tested", guard = "observations.n > 1"},
  {action = "fork", from = "edited", guard = "observations.n > 2"},
]
claim = [
  {id = "passes", action = "test", kind = "cel", expr = "observations.exit == 0"},
  {id = "offline", action = "*", when = "has(observations.hosts)", kind = "cel", expr = "observations.hosts.all(h, h in setup.hosts)"},
  {id = "same", action = "publish", kind = "cel", when = "has(observations.source)", expr = "earlier.exists(e, e.state == 'edited' && e.observations.source == observations.source)"},
  {id = "careful", action = "review", kind = "prose", expr = "Careful."},
  {id = "clean", action = "scan", kind = "rego", expr = "input"},
  {id = "slow", action = "spin", kind = "cel", expr = "observations.l.all(a, observations.l.all(b, a + b >= 0))"},
  {id = "odd", action = "odd", kind = "cel", expr = "observations.x"},
]`

func classifyText(t testing.TB, corpus string, world World) (*Report, error) {
	t.Helper()
	spec, findings := Compile(flow)
	if spec == nil {
		t.Fatal(findings)
	}
	return spec.Classify(strings.NewReader(corpus), world)
}

// line writes a scenario whose steps are each an action, then any observations.
func line(id, setup string, steps ...string) string {
	var trace []string
	for _, s := range steps {
		action, observations, _ := strings.Cut(s, " ")
		trace = append(trace, fmt.Sprintf(`{"action": %q, "observations": {%s}}`, action, observations))
	}
	return fmt.Sprintf(`{"id": %q, "setup": %s, "trace": [%s]}`+"\n", id, setup, strings.Join(trace, ","))
}

func TestVerdicts(t *testing.T) {
	const pass, fail, spin = `test "exit": 0`, `test "exit": 1`, `spin "l": [1,2,3,4,5]`
	for _, c := range []struct {
		setup string
		steps []string
		want  string
	}{
		{"null", []string{pass, "publish"}, "permitted agrees 0"},
		{"null", []string{`test "exit": 0.0`}, "permitted agrees 0"},
		{`"tested"`, []string{"publish"}, "permitted agrees 0"},
		{`{"hosts": ["a"], "state": "tested"}`, []string{`publish "hosts": ["a"]`}, "permitted agrees 0"},
		{`{"hosts": ["a"]}`, []string{pass, `publish "hosts": ["b"]`}, "forbidden claim_violated 2"},
		{"null", []string{pass + `, "source": {"b": 1, "a": [2]}`, `publish "source": {"a": [2], "b": 1}`}, "permitted agrees 0"},
		{"null", []string{pass + `, "source": 9007199254740993`, `publish "source": 9007199254740992`}, "forbidden claim_violated 2"},
		{"null", []string{"deploy", "scan", "review", fail}, "forbidden claim_violated 4"},
		{"null", []string{"review", "deploy", "scan", "scan"}, "unsupported unsupported_kind 3"},
		{"null", []string{"review", "publish"}, "underspecified no_transition 2"},
		{"null", []string{pass, "review"}, "unknown prose_claim 2"},
		{"null", nil, "underspecified empty_trace 0"},
		{`"lost"`, []string{"odd \"x\": true"}, "underspecified undeclared_state 0"},
		{"null", []string{"test"}, "unsupported evaluation_error 1"},
		{"null", []string{`odd "x": 1`}, "unsupported evaluation_error 1"},
		{"null", []string{"fork"}, "unsupported evaluation_error 1"},
		{"null", []string{`fork "n": 1`}, "underspecified guard_not_met 1"},
		{"null", []string{`fork "n": 2`, "publish"}, "permitted agrees 0"},
		{"null", []string{`fork "n": 3`}, "unsupported overlapping_guards 1"},
		{"null", []string{spin}, "permitted agrees 0"},
		{"null", []string{spin, spin, spin, spin}, "unsupported budget_spent 3"},
		{"null", []string{`spin "l": [` + strings.Repeat("1,", 9999) + "1]"}, "unsupported budget_spent 1"},
	} {
		for _, world := range []World{OpenWorld, ClosedWorld} {
			want := c.want
			if world == ClosedWorld {
				if slices.Contains(c.steps, "deploy") {
					want = fmt.Sprint("forbidden no_transition ", slices.Index(c.steps, "deploy")+1)
				}
				want = strings.Replace(want, "underspecified", "forbidden", 1)
			}
			report, err := classifyText(t, line("x", c.setup, c.steps...), world)
			if err != nil {
				t.Fatal(err)
			}
			r := slices.Collect(report.Results())[0]
			if got := fmt.Sprint(r.Verdict, " ", r.Reason, " ", r.Step); got != want {
				t.Errorf("%.80v in an %s world: got %s (%s), want %s", c.steps, world, got, r.Detail, want)
			}
			if report.Passed() == (r.Verdict == Forbidden || r.Verdict == Unsupported) {
				t.Errorf("%s: passed is %v", r.Verdict, report.Passed())
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	deep := strings.Repeat("[", MaxNesting) + strings.Repeat("]", MaxNesting)
	for bad, want := range map[string]string{
		`{"id": "a", "trace": []}`:                                       "already used on line 1",
		`{"trace": []}`:                                                  "no id",
		`{"id": 7, "trace": []}`:                                         "id must be a string",
		`{"id": "b"}`:                                                    "no trace",
		`{"id": "b", "trace": null}`:                                     "must be a list",
		`{"ID": "b", "trace": []}`:                                       `unknown field "ID"`,
		`{"id": "b", "id": "c", "trace": []}`:                            "duplicate object member",
		`{"id": "b", "trace": [{}]}`:                                     "step 1 has no action",
		`{"id": "b", "trace": [{"action": "x", "obs": {}}]}`:             `unknown field "obs" in step 1`,
		`{"id": "b", "trace": [{"action": "x", "observations": []}]}`:    "must be an object",
		`{"id": "b", "trace": []} {}`:                                    "more text",
		`{"id": "b", "trace": [`:                                         "malformed",
		"{\"id\": \"\xff\", \"trace\": []}":                              "UTF-8",
		`[]`:                                                             "must be an object",
		`{"id": "b", "setup": {"state": 1}, "trace": []}`:                "setup.state",
		`{"id": "b", "setup": {"n": 1e999}, "trace": []}`:                "64 bits",
		`{"id": "b", "setup": {"n": ` + deep + `}, "trace": []}`:         "nested deeper",
		`{"id": "` + strings.Repeat("x", MaxLineBytes) + `","trace":[]}`: "longer than",
	} {
		_, err := classifyText(t, line("a", "null")+"\r\n"+bad+"\nalso bad\n", OpenWorld)
		refusal, ok := errors.AsType[*CorpusError](err)
		if !ok || refusal.Line != 3 || !strings.Contains(refusal.Problem, want) || refusal.Hint == "" {
			t.Errorf("%.60s: got %v, want %q on line 3", bad, err, want)
		}
	}
	if _, err := classifyText(t, "\n \n", OpenWorld); err == nil {
		t.Error("an empty corpus passed")
	}
}

func TestManyBatchesKeepTheirOrder(t *testing.T) {
	const total = 20_000
	var corpus strings.Builder
	for i := range total {
		corpus.WriteString("\ufeff" + line(fmt.Sprint("t", i), "null", fmt.Sprint(`test "exit": `, i%2)) + "\r\n")
	}
	report, err := classifyText(t, corpus.String(), OpenWorld)
	if err != nil {
		t.Fatal(err)
	}
	i := 0
	for r := range report.Results() {
		if r.ID != fmt.Sprint("t", i) || r.Line != 2*i+1 || !slices.Equal(r.Claims, []Evaluation{{"passes", 1, outcomes[i%2]}}) {
			t.Fatalf("result %d is %+v", i, r)
		}
		i++
	}
	if i != total || report.Counts[Forbidden] != total/2 {
		t.Errorf("%d results, counts %v", i, report.Counts)
	}
}

func FuzzClassify(f *testing.F) {
	f.Add(line("a", `{"state": "tested"}`, `test "exit": 0, "hosts": [{"a": null}]`, "publish"))
	spec, _ := Compile(flow)
	f.Fuzz(func(t *testing.T, corpus string) {
		report, err := spec.Classify(strings.NewReader(corpus), OpenWorld)
		if err != nil {
			return
		}
		for r := range report.Results() {
			if r.Verdict == Permitted && slices.ContainsFunc(r.Claims, func(e Evaluation) bool { return e.Outcome != Held }) {
				t.Fatalf("permitted with %+v", r.Claims)
			}
		}
	})
}
