package receipt

import "time"

// Ending is how a command ended, as the sandbox saw it.
type Ending string

// The endings. The last four are limits, after which nothing lands.
const (
	EndExit   Ending = "exit"
	EndSignal Ending = "signal"
	// EndEmptyCommand, EndNotFound and EndNotExecutable mean that it never started.
	EndEmptyCommand  Ending = "empty_command"
	EndNotFound      Ending = "command_not_found"
	EndNotExecutable Ending = "not_executable"
	// EndSandboxLost means that the sandbox was destroyed before it could report.
	EndSandboxLost  Ending = "sandbox_lost"
	EndTimeout      Ending = "timeout"
	EndOutOfMemory  Ending = "oom"
	EndProcessLimit Ending = "process_limit"
	EndDiskFull     Ending = "disk_full"
)

// ByLimit reports whether a limit killed the command.
func (e Ending) ByLimit() bool {
	return e == EndTimeout || e == EndOutOfMemory || e == EndProcessLimit || e == EndDiskFull
}

// Stream sums up one output stream, after secrets were masked.
type Stream struct {
	_       struct{} `cbor:",toarray"`
	Size    int64
	Content Digest
}

// Usage is what the sandbox's processes consumed.
type Usage struct {
	Wall   time.Duration `cbor:"1,keyasint,omitempty"`
	User   time.Duration `cbor:"2,keyasint,omitempty"`
	System time.Duration `cbor:"3,keyasint,omitempty"`
	// PeakMemoryBytes is the cgroup's peak under a memory limit, else the largest process's.
	PeakMemoryBytes int64 `cbor:"4,keyasint,omitempty"`
}

// Outcome is the enforcer's account of how the command ended.
type Outcome struct {
	Ending Ending `cbor:"1,keyasint"`
	// ExitCode is as a shell reports it: 128+N after signal N.
	ExitCode int `cbor:"2,keyasint"`
	// Signal is a name such as SIGABRT.
	Signal string `cbor:"3,keyasint,omitempty"`
	Stdout Stream `cbor:"4,keyasint"`
	// Stderr is empty when both streams went to one place; Stdout then covers both.
	Stderr Stream `cbor:"5,keyasint"`
	Usage  Usage  `cbor:"6,keyasint"`
	// Claim is what the command's own output said had gone wrong.
	Claim Fault `cbor:"7,keyasint,omitempty"`
}

// Succeeded reports whether the command exited 0 by itself.
func (o *Outcome) Succeeded() bool { return o.Ending == EndExit && o.ExitCode == 0 }
