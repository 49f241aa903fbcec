package norms

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/enforcer/audit"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/verifier/guard"
)

// Final is a turn at its end.
type Final struct {
	// Draft is the answer, which may be empty.
	Draft string
	// Source is the final source. Predicates read only what it holds.
	Source *source.Snapshot
	// Output returns what a run printed.
	Output func(receipt.RunID) []byte
}

// Evidence reads the predicates and works out the constraints. It records nothing, and is nil without a standard.
func (s *Standard) Evidence(final *source.Snapshot) (*receipt.Normative, error) {
	if s == nil {
		return nil, nil
	}
	record, err := s.trail.Read()
	if err != nil {
		return nil, err
	}
	return s.evidence(record.Events, "", final)
}

// Conclude is Evidence for a turn that is ending. It also returns the answer as the guards let it through.
func (s *Standard) Conclude(final Final) (*receipt.Normative, string, error) {
	if s == nil {
		return nil, final.Draft, nil
	}
	events, repairs, err := s.eventsAfterRepair(final.Draft)
	if err != nil {
		return nil, "", err
	}
	evidence, err := s.evidence(events, final.Draft, final.Source)
	if err != nil {
		return nil, "", err
	}
	shown, err := s.replay(events, final)
	if err != nil {
		return nil, "", err
	}
	result := guard.Check(final.Draft, shown)
	evidence.Clauses, evidence.Guards = shown.Sections(), append(repairs, result.Guards...)
	evidence.ClaimsCompletion = guard.ClaimsCompletion(final.Draft)
	for _, fired := range result.Guards {
		if err := s.trail.Decided("guard", fmt.Sprintf("%s: %s", fired.Condition, fired.Detail)); err != nil {
			return nil, "", err
		}
	}
	return evidence, result.Answer, s.trail.Decided("constraints", summarise(evidence))
}

func (s *Standard) eventsAfterRepair(draft string) ([]audit.Event, []receipt.Guard, error) {
	record, err := s.trail.Read()
	if err != nil {
		return nil, nil, err
	}
	if strings.TrimSpace(draft) == "" || slices.ContainsFunc(record.Events, func(e audit.Event) bool { return len(e.Sections) > 0 }) {
		return record.Events, nil, nil
	}
	repair := receipt.Guard{Condition: receipt.NoNormativeCall, Detail: "the turn had retrieved nothing from the standard, so bailiff did, and checked the answer against that"}
	request, err := s.request(record.Events)
	if err == nil {
		err = s.trail.Decided("guard", fmt.Sprintf("%s: %s", repair.Condition, repair.Detail))
	}
	if err == nil {
		err = s.retrieve(request + "\n" + draft)
	}
	if err == nil {
		record, err = s.trail.Read()
	}
	if err != nil {
		return nil, nil, err
	}
	return record.Events, []receipt.Guard{repair}, nil
}

func (s *Standard) request(events []audit.Event) (string, error) {
	if i := slices.IndexFunc(events, func(e audit.Event) bool { return e.Kind == audit.Conversation && e.Action == string(audit.Request) }); i >= 0 {
		return s.trail.Content(&events[i])
	}
	return "", nil
}

func (s *Standard) evidence(events []audit.Event, draft string, final *source.Snapshot) (*receipt.Normative, error) {
	request, err := s.request(events)
	if err != nil {
		return nil, err
	}
	evidence := s.binding.Evidence(request, draft, newFiles(string(s.Root), final))
	// Where nothing is cited, the report lists what the turn read.
	if len(evidence.Constraints) == 0 {
		var read []string
		for _, event := range events {
			read = append(read, event.Provisions...)
		}
		evidence = s.binding.Evidence(request, strings.Join(read, "; "), newFiles(string(s.Root), final))
	}
	evidence.Standard = receipt.BoundStandard{Name: s.name(), File: s.Rules.Standard.File, Content: s.Content}
	advice := map[string][]receipt.Advice{}
	for i, event := range events {
		if event.Action == actionAdvice && len(event.Provisions) == 1 {
			opinion, err := s.trail.Content(&events[i])
			if err != nil {
				return nil, err
			}
			advice[event.Provisions[0]] = append(advice[event.Provisions[0]], receipt.Advice{By: event.Detail, Opinion: opinion})
		}
	}
	for i := range evidence.Constraints {
		evidence.Constraints[i].Advice = advice[evidence.Constraints[i].Provision]
	}
	return evidence, nil
}

// replay gathers what the turn was shown. Of two events about one run, the later says what that was.
func (s *Standard) replay(events []audit.Event, final Final) (*guard.Shown, error) {
	request, err := s.request(events)
	if err != nil {
		return nil, err
	}
	shown := guard.NewShown(s.doc, request)
	latest := map[receipt.RunID]int{}
	for i, event := range events {
		latest[event.Run] = i
	}
	for i, event := range events {
		fromStandard := event.Action == actionSearch || event.Action == actionShow
		if event.Kind != audit.ToolAction || event.Action == actionAdvice || event.Run != "" && latest[event.Run] != i || final.Draft == "" && !fromStandard {
			continue
		}
		content, err := s.trail.Content(&events[i])
		switch {
		case err != nil:
			return nil, err
		case fromStandard:
			shown.Standard(content, event.Provisions, event.Sections)
		case event.Run == "":
			shown.Content(content)
		case event.Content.IsZero():
			shown.Output(event.Argv(), string(final.Output(event.Run)))
		default:
			shown.Output(event.Argv(), content)
		}
	}
	return shown, nil
}

func summarise(evidence *receipt.Normative) string {
	var parts []string
	for _, c := range evidence.Constraints {
		part := c.Provision
		if c.AddedBy != "" {
			part += ", added by " + c.AddedBy
		}
		for _, r := range c.Readings {
			part += fmt.Sprintf(", %s at %s:%d: %s", r.Kind, r.File, r.Line, cmp.Or(r.Found, r.Abstained))
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}
