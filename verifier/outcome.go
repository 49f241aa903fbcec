package verifier

import (
	"fmt"

	"github.com/bailiff/bailiff/receipt"
)

// Category says how a host should show an ending. It is empty after exit 0.
type Category string

// The categories.
const (
	CategoryError         Category = "error"
	CategoryUnsupported   Category = "unsupported"
	CategoryIndeterminate Category = "indeterminate"
	CategoryTermination   Category = "termination"
	CategoryIncomplete    Category = "incomplete"
	CategoryInvalid       Category = "invalid"
)

// Outcome is how the command ended.
type Outcome struct {
	ExitCode int
	Kind     string
	Category Category
	// Detail says the same in words.
	Detail string
}

func describeOutcome(r *receipt.Receipt) Outcome {
	o := Outcome{ExitCode: r.Outcome.ExitCode, Kind: string(r.Outcome.Ending)}
	o.Detail = fmt.Sprintf("the command ended with status %d (%s)", o.ExitCode, o.Kind)
	switch ending := r.Outcome.Ending; {
	case r.Outcome.Succeeded():
	case ending.ByLimit() || ending == receipt.EndSandboxLost:
		o.Category = CategoryIndeterminate
	case ending == receipt.EndExit:
		o.Category = CategoryError
	case ending == receipt.EndSignal:
		o.Category = CategoryTermination
	case ending == receipt.EndEmptyCommand:
		o.Category = CategoryIncomplete
	default:
		o.Category = CategoryInvalid
	}
	return o
}

type outcomeJSON struct {
	ExitCode int       `json:"exit_code"`
	Kind     string    `json:"kind"`
	Category *Category `json:"category"`
}

func (r *Report) outcomeJSON() *outcomeJSON {
	if r.Receipt == nil {
		return nil
	}
	o := &outcomeJSON{ExitCode: r.Outcome.ExitCode, Kind: r.Outcome.Kind}
	if r.Outcome.Category != "" {
		o.Category = &r.Outcome.Category
	}
	return o
}
