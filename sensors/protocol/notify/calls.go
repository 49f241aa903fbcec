package notify

// Stage is what a call says about a program's start.
type Stage int

// The stages of a start.
const (
	NotExec Stage = iota
	// Attempt is execve or execveat, which may yet fail.
	Attempt
	// Startup is a call that runtimes make once, before any of a new program's own code.
	Startup
	// LikelyStartup is one that they also make later.
	LikelyStartup
)

// Call is a system call that the sandbox's filter must notify for EXEC.
type Call struct {
	Name   string
	Number int32
	Stage  Stage
	// Unless Equals is 0, only calls whose argument Arg has these low 32 bits matter.
	Arg    int
	Equals uint32
}

// Stage tells EXEC's calls from the enforcer's.
func (n *Notification) Stage() Stage {
	for _, call := range ExecCalls() {
		if n.Arch == Arch && n.Syscall == call.Number {
			if call.Equals != 0 && uint32(n.Args[call.Arg]) != call.Equals {
				return LikelyStartup // from a filter that ignores the argument
			}
			return call.Stage
		}
	}
	return NotExec
}
