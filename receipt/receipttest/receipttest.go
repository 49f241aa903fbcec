// Package receipttest makes signed receipts of runs that never happened, for
// testing and timing whatever reads receipts. Its keys are public knowledge.
package receipttest

import (
	"cmp"
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bailiff/bailiff/receipt"
)

// Key returns the same key for a role every time.
func Key(role receipt.Role) receipt.PrivateKey {
	seed := receipt.Sum([]byte("receipttest " + role))
	return receipt.PrivateKey(ed25519.NewKeyFromSeed(seed[:]))
}

// AnchorsFile returns the text of an anchors file that trusts every Key.
func AnchorsFile() string {
	var file strings.Builder
	for _, role := range receipt.Roles() {
		file.WriteString(receipt.Anchor{Role: role, Key: Key(role).Public()}.String() + "\n")
	}
	return file.String()
}

// Anchors returns AnchorsFile, parsed.
func Anchors() *receipt.Anchors { return must(receipt.ParseAnchors(AnchorsFile())) }

// Run is a receipt in the making. Until it is changed it is a verified run that did nothing.
type Run struct {
	receipt.Receipt
	Tree    receipt.TreeReport
	Events  receipt.EventReport
	Exec    receipt.ExecReport
	Network receipt.NetworkReport
	// Spoil, if set, may alter a statement or its key before the sensor signs.
	Spoil func(*receipt.Statement, *receipt.PrivateKey)
}

// New starts a run of command under the default declaration.
func New(command ...string) *Run {
	started := receipt.Time(time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC).UnixNano())
	nonce, source := receipt.Sum([]byte(strings.Join(command, " "))), receipt.Sum([]byte("source"))
	const wall = 1200 * time.Millisecond
	run := &Run{Tree: receipt.TreeReport{Before: source, After: source}, Receipt: receipt.Receipt{
		Action: receipt.Action{
			Nonce: receipt.Nonce(nonce[:16]), Started: started, Command: command, Root: "/src/project", Dir: receipt.RootPath,
			Tree: receipt.FileID{Device: 1, Inode: 2}, View: receipt.FileID{Device: 3, Inode: 2},
			Mode: receipt.Staged, Declaration: receipt.DefaultDeclaration(),
			Sensors: []receipt.Role{receipt.RoleTreeDiff, receipt.RoleInotify, receipt.RoleExec},
			Sandbox: receipt.Sandbox{ReadOnly: []string{"/bin", "/usr"}, Landlock: 6},
		},
		EnforcerPID: 100, Finished: started + receipt.Time(wall), Landing: receipt.Landed,
		Outcome: receipt.Outcome{Ending: receipt.EndExit, Usage: receipt.Usage{Wall: wall}},
	}}
	return run.Start(receipt.NoParent, command...)
}

const sawWritten = receipt.SawOpen | receipt.SawWrite | receipt.SawCloseWrite

func file(content string) receipt.Entry {
	return receipt.Entry{Type: receipt.File, Mode: 0o644, Size: int64(len(content)), Content: receipt.Sum([]byte(content))}
}

func (r *Run) change(c receipt.Change, seen receipt.Seen) *Run {
	if c.Class == receipt.ClassSource {
		c.SourceDepth = strings.Count(string(c.Path), "/")
		r.Tree.After = receipt.Sum(append(r.Tree.After[:], c.Path...))
	}
	r.Tree.Changes = append(r.Tree.Changes, c)
	r.Events.Events = append(r.Events.Events, receipt.Event{Path: c.Path, Seen: seen})
	return r
}

// Create adds a new file that both file sensors saw. Each path may be named once.
func (r *Run) Create(path receipt.Path, class receipt.Class, content string) *Run {
	return r.change(receipt.Change{Path: path, Status: receipt.Created, Class: class, After: file(content)},
		sawWritten|receipt.SawCreate|receipt.SawPresent|receipt.SawFresh)
}

// Modify adds a changed file that both file sensors saw.
func (r *Run) Modify(path receipt.Path, class receipt.Class, content string) *Run {
	return r.change(receipt.Change{Path: path, Status: receipt.Modified, Class: class, Before: file("old"), After: file(content)}, sawWritten)
}

// Delete adds a removed file that both file sensors saw.
func (r *Run) Delete(path receipt.Path, class receipt.Class) *Run {
	return r.change(receipt.Change{Path: path, Status: receipt.Deleted, Class: class, Before: file("old")}, receipt.SawDelete)
}

// Read adds a file that was read.
func (r *Run) Read(path receipt.Path) *Run {
	r.Events.Events = append(r.Events.Events, receipt.Event{Path: path, Seen: receipt.SawOpen | receipt.SawData})
	return r
}

// Start adds a program in /usr/bin, started by the start with the index parent.
func (r *Run) Start(parent int, args ...string) *Run {
	path := "/usr/bin/" + args[0]
	start := receipt.Start{Parent: parent, Program: slices.IndexFunc(r.Exec.Programs, func(p receipt.Program) bool { return p.Path == path })}
	if start.Program < 0 {
		start.Program = len(r.Exec.Programs)
		r.Exec.Programs = append(r.Exec.Programs, receipt.Program{Path: path, Content: receipt.Sum([]byte(path))})
	}
	r.Exec.Programs[start.Program].Starts++
	for _, arg := range args {
		start.Args = append(start.Args, len(r.Exec.Words))
		r.Exec.Words = append(r.Exec.Words, arg)
	}
	r.Exec.Starts = append(r.Exec.Starts, start)
	return r
}

// Connect adds a host that was declared and reached on port 443.
func (r *Run) Connect(host string) *Run {
	if !slices.Contains(r.Action.Sensors, receipt.RoleNetwork) {
		r.Action.Sensors = append(r.Action.Sensors, receipt.RoleNetwork)
	}
	r.Action.Declaration.Net = append(r.Action.Declaration.Net, receipt.HostRule(host))
	r.Network.Connections = append(r.Network.Connections,
		receipt.Connection{Host: host, Port: 443, Address: "192.0.2.1", Count: 1, Sent: 512, Received: 40960})
	return r
}

// Seal has each sensor sign its statement, and the enforcer the receipt.
func (r *Run) Seal() []byte {
	slices.SortFunc(r.Tree.Changes, func(a, b receipt.Change) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortFunc(r.Events.Events, func(a, b receipt.Event) int { return cmp.Compare(a.Path, b.Path) })
	r.Testimonies = nil
	for i, role := range r.Action.Sensors {
		statement := receipt.Statement{
			Method: role, Nonce: r.Action.Nonce, Action: r.Action.Digest(), Watched: r.Action.Watched(role),
			Isolation: receipt.SeparateProcess, PID: r.EnforcerPID + 1 + i,
		}
		switch role {
		case receipt.RoleTreeDiff:
			statement.Tree = &r.Tree
		case receipt.RoleInotify:
			statement.Events = &r.Events
		case receipt.RoleExec:
			statement.Exec = &r.Exec
		case receipt.RoleNetwork:
			statement.Network = &r.Network
		}
		key := Key(role)
		if r.Spoil != nil {
			r.Spoil(&statement, &key)
		}
		r.Testimonies = append(r.Testimonies, receipt.Testimony{Role: role, Key: key.Public(), Statement: must(receipt.Seal(key, statement))})
	}
	return r.Reseal()
}

// Reseal has the enforcer sign the receipt as it now is, with the testimonies of the last Seal.
func (r *Run) Reseal() []byte { return must(receipt.Seal(Key(receipt.RoleEnforcer), r.Receipt)) }

// Build returns a run that reads so many source files, and writes an output for each.
func Build(files int) *Run {
	run := New("make", "all")
	for i := range files {
		name := receipt.Path(fmt.Sprintf("lib%d/part%d/unit%d", i/1000, i/50%20, i))
		run.Read("src/"+name+".c").Create("out/"+name+".o", receipt.ClassOutput, string(name))
	}
	return run
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
