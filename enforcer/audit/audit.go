// Package audit keeps the trail of one turn: what tools did and showed, and
// what bailiff decided. A trail is a folder:
//
//	events.jsonl      one event a line, each holding the digest of the line before
//	content/<sha256>  the results shown, the request and the answer
//
// The sealed turn holds the digest of the last line, so an edit to any line or
// content before it shows.
package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

// Kind says whose act an event records.
type Kind string

// The kinds of event.
const (
	ToolAction   Kind = "tool"
	Decision     Kind = "decision"
	Conversation Kind = "snapshot"
)

// Part is a part of the conversation.
type Part string

// The parts: what was asked, the answer as drafted, and the answer as bailiff let it through.
const (
	Request   Part = "request"
	Answer    Part = "answer"
	Published Part = "published"
)

// Run is the Action of a command in the sandbox.
const Run = "run"

// maxDetail bounds the free text in a line. Anything longer is kept as content.
const maxDetail = 4096

// Event is one line of the trail. Its strings are escaped as by text.Escape.
type Event struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	Kind   Kind      `json:"kind"`
	Action string    `json:"action"`
	Detail string    `json:"detail,omitempty"`
	// Run and Command are set for a command in the sandbox.
	Run     receipt.RunID `json:"run,omitempty"`
	Command []string      `json:"command,omitempty"`
	// Provisions and Sections are the parts of the standard that were shown.
	Provisions []string `json:"provisions,omitempty"`
	Sections   []string `json:"sections,omitempty"`
	// Content names the text that was shown, or the snapshot.
	Content  receipt.Digest `json:"content,omitzero"`
	Previous receipt.Digest `json:"previous"`
}

// Argv returns Command with its backslashes single again. Bytes that were not UTF-8 stay escaped.
func (e *Event) Argv() []string {
	argv := make([]string, len(e.Command))
	for i, word := range e.Command {
		argv[i] = strings.ReplaceAll(word, `\\`, `\`)
	}
	return argv
}

// Trail is the audit trail of one turn. Any number of processes may append to it.
type Trail struct{ dir string }

// At returns the trail of the turn that is kept in turnDir.
func At(turnDir string) Trail { return Trail{filepath.Join(turnDir, "audit")} }

// Path is where the events are.
func (t Trail) Path() string { return filepath.Join(t.dir, "events.jsonl") }

// Ran records a command whose whole output went to the agent. The output stays in the run's log.
func (t Trail) Ran(id receipt.RunID, argv []string) error {
	return t.append(runEvent(id, argv))
}

// ShownRun records the part of a run's output that the agent was given.
func (t Trail) ShownRun(id receipt.RunID, argv []string, output string) error {
	return t.appendWith(runEvent(id, argv), output)
}

func runEvent(id receipt.RunID, argv []string) Event {
	event := Event{Kind: ToolAction, Action: Run, Run: id}
	for _, word := range argv {
		event.Command = append(event.Command, text.Escape(word))
	}
	return event
}

// Shown records the content that a tool returned about subject.
func (t Trail) Shown(tool, subject, content string) error {
	return t.ShownStandard(tool, subject, content, nil, nil)
}

// ShownStandard is Shown for parts of the bound standard.
func (t Trail) ShownStandard(tool, subject, content string, provisions, sections []string) error {
	return t.appendWith(Event{Kind: ToolAction, Action: tool, Detail: brief(subject), Provisions: provisions, Sections: sections}, content)
}

// Snapshot keeps a part of the conversation.
func (t Trail) Snapshot(part Part, content string) error {
	return t.appendWith(Event{Kind: Conversation, Action: string(part)}, content)
}

// Decided records a decision of bailiff's own.
func (t Trail) Decided(action, detail string) error {
	event := Event{Kind: Decision, Action: action, Detail: brief(detail)}
	if len(detail) > maxDetail {
		return t.appendWith(event, detail)
	}
	return t.append(event)
}

func brief(detail string) string { return text.Escape(detail[:min(len(detail), maxDetail)]) }

func (t Trail) contentPath(content receipt.Digest) string {
	return filepath.Join(t.dir, "content", content.String())
}

func (t Trail) appendWith(event Event, content string) error {
	event.Content = receipt.Sum([]byte(content))
	path := t.contentPath(event.Content)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := writeWhole(path, content); err != nil {
			return fmt.Errorf("audit trail: %w", err)
		}
	}
	return t.append(event)
}

// writeWhole never leaves a part of content under path.
func writeWhole(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return os.Rename(f.Name(), path)
}

// Content returns the text that event names, or "" if it names none.
func (t Trail) Content(event *Event) (string, error) {
	if event.Content.IsZero() {
		return "", nil
	}
	data, err := os.ReadFile(t.contentPath(event.Content))
	if err != nil {
		return "", fmt.Errorf("audit trail, event %d: %w", event.Number, err)
	}
	if receipt.Sum(data) != event.Content {
		return "", fmt.Errorf("audit trail, event %d: its content was altered", event.Number)
	}
	return string(data), nil
}
