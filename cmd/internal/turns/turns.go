// Package turns holds what the command line and the MCP server share about turns.
package turns

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/sibling"
	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/turn"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	grade "github.com/bailiff/bailiff/verifier/turn"
)

// Host holds the flags that say where runs are witnessed and logged.
type Host struct {
	sensors, logURL string
	anchors         []string
}

// AddRunFlags adds --sensors and --log.
func (h *Host) AddRunFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&h.sensors, "sensors", "", "use the operator's sensors at the socket `PATH`")
	cmd.Flags().StringVar(&h.logURL, "log", "", "enter each run in the transparency log at `URL`")
}

// AddAnchorsFlag adds --anchors.
func (h *Host) AddAnchorsFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&h.anchors, "anchors", nil, "also trust the keys in `FILE`, such as the operator's sensors'")
}

// OpenState may start the program again in a user namespace, so it comes before anything is read or changed.
func OpenState() (state.Folder, error) {
	if err := privilege.Acquire(); err != nil {
		return "", err
	}
	return state.Open()
}

// Request returns what every run of this process has in common.
func (h *Host) Request(folder state.Folder) (enforcer.Request, error) {
	program, err := sibling.Path("bailiff")
	request := enforcer.Request{State: folder, Program: program, Environ: os.Environ(), LogURL: h.logURL}
	if h.sensors != "" {
		request.Launcher = enforcer.Operator(h.sensors)
	}
	return request, err
}

// Find returns the open turn of the project that options locate.
func (h *Host) Find(folder state.Folder, options project.Options) (*turn.Turn, error) {
	p, err := project.Locate(options)
	if err != nil {
		return nil, err
	}
	open, err := turn.Find(folder, p.Root)
	if err != nil {
		return nil, err
	}
	for _, file := range h.anchors {
		anchors, err := receipt.LoadAnchors(file)
		if err != nil {
			return nil, err
		}
		open.Trusted = append(open.Trusted, anchors.All()...)
	}
	return open, nil
}

// BegunJSON is what `turn begin --json` prints.
type BegunJSON struct {
	ID       receipt.TurnID      `json:"id"`
	Root     string              `json:"root"`
	Source   receipt.Digest      `json:"source"`
	Commands []grade.CommandJSON `json:"commands"`
}

// NewBegunJSON converts an opening.
func NewBegunJSON(o *receipt.Opening) BegunJSON {
	return BegunJSON{o.ID(), text.Escape(o.Root), o.Source, CommandsJSON(o.Commands)}
}

// CommandsJSON converts a project's commands.
func CommandsJSON(commands receipt.ProjectCommands) []grade.CommandJSON {
	list := []grade.CommandJSON{}
	for i := range commands {
		list = append(list, grade.NewCommandJSON(&commands[i]))
	}
	return list
}

// EndedJSON is what `turn end --json` prints.
type EndedJSON struct {
	grade.ReportJSON
	Answer  string `json:"answer"`
	Receipt string `json:"receipt"`
}

// NewEndedJSON converts a sealed turn.
func NewEndedJSON(ended *turn.Ended) EndedJSON {
	return EndedJSON{ended.Report.JSON(), ended.Answer, text.Escape(ended.File)}
}
