package verifier

import (
	"fmt"
	"slices"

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
	// Claimed is set if Kind, or after exit 0 Detail, rests on the program's own output.
	Claimed bool
}

func describeOutcome(r *receipt.Receipt) Outcome {
	ended := &r.Outcome
	o := describeEnding(ended, r.Action.Limits)
	o.ExitCode = ended.ExitCode
	if ended.Ending != receipt.EndExit && ended.Ending != receipt.EndSignal {
		return o
	}
	if claim, known := describeFault(ended.Claim); known {
		o.Claimed, o.Detail = true, o.Detail+"; by its own word, it "+claim.String()
		if !ended.Succeeded() {
			o.Kind, o.Category = string(ended.Claim), claim.category
		}
	} else if at := slices.IndexFunc(r.Denied, mayHaveStopped); at >= 0 && ended.Ending == receipt.EndExit && !ended.Succeeded() {
		o.Kind, o.Category = kindDeniedSyscall, CategoryUnsupported
		o.Detail += ", after the sandbox denied it the system call " + r.Denied[at].Target
	}
	return o
}

// mayHaveStopped leaves out the calls that libraries try first and can do without.
func mayHaveStopped(denial receipt.Denial) bool {
	return denial.Kind == receipt.DeniedSyscall && !slices.Contains([]string{"io_uring_setup", "clone3"}, denial.Target)
}

// The kinds that are neither a receipt.Ending nor a receipt.Fault.
const (
	kindAbort         = "abort"
	kindDeniedSyscall = "denied_syscall"
)

func describeEnding(ended *receipt.Outcome, limits receipt.Limits) Outcome {
	as := func(category Category, detail string) Outcome {
		return Outcome{Kind: string(ended.Ending), Category: category, Detail: detail}
	}
	switch ended.Ending {
	case receipt.EndExit:
		if ended.Succeeded() {
			return as("", "the command exited with status 0")
		}
		return as(CategoryError, fmt.Sprintf("the command exited with status %d", ended.ExitCode))
	case receipt.EndSignal:
		return describeSignal(ended.Signal)
	case receipt.EndTimeout:
		return as(CategoryIndeterminate, fmt.Sprintf("the command was still running at its timeout of %s", limits.Timeout))
	case receipt.EndOutOfMemory:
		return as(CategoryIndeterminate, "the command ran out of memory")
	case receipt.EndProcessLimit:
		return as(CategoryIndeterminate, "the command reached its limit of processes")
	case receipt.EndDiskFull:
		return as(CategoryIndeterminate, "the command left too little room on the disk")
	case receipt.EndSandboxLost:
		return as(CategoryIndeterminate, "the sandbox was destroyed before the command ended")
	case receipt.EndEmptyCommand:
		return as(CategoryIncomplete, "the command is empty")
	case receipt.EndNotFound:
		return as(CategoryInvalid, "the command was not found in the sandbox")
	case receipt.EndNotExecutable:
		return as(CategoryInvalid, "the command is not an executable program")
	}
	return as(CategoryInvalid, fmt.Sprintf("the receipt gives an unknown ending, %.40q", ended.Ending))
}

func describeSignal(signal string) Outcome {
	o := Outcome{Kind: string(receipt.EndSignal), Category: CategoryTermination, Detail: fmt.Sprintf("the command was ended by %.20s", signal)}
	switch signal {
	case "SIGABRT":
		o.Kind, o.Detail = kindAbort, "the command aborted"
	case "SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL":
		o.Category, o.Detail = CategoryError, "the command crashed with "+signal
	case "SIGSYS":
		o.Kind, o.Category, o.Detail = kindDeniedSyscall, CategoryUnsupported, "the command was ended for a system call that the sandbox denies"
	case "SIGXCPU", "SIGXFSZ":
		o.Category = CategoryIndeterminate
	}
	return o
}

type outcomeJSON struct {
	ExitCode int       `json:"exit_code"`
	Kind     string    `json:"kind"`
	Category *Category `json:"category"`
	Detail   string    `json:"detail"`
	Signal   string    `json:"signal,omitempty"`
	// Claim is the program's own word.
	Claim *claimJSON `json:"claim,omitempty"`
}

func (r *Report) outcomeJSON() *outcomeJSON {
	if r.Receipt == nil {
		return nil
	}
	o := &outcomeJSON{ExitCode: r.Outcome.ExitCode, Kind: r.Outcome.Kind, Detail: r.Outcome.Detail, Signal: r.Receipt.Outcome.Signal}
	if claim, _ := describeFault(r.Receipt.Outcome.Claim); r.Outcome.Claimed {
		o.Claim = &claimJSON{Kind: r.Receipt.Outcome.Claim, Clause: claim.clause, Level: SelfReported}
	}
	if r.Outcome.Category != "" {
		o.Category = &r.Outcome.Category
	}
	return o
}
