package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/runflags"
	"github.com/bailiff/bailiff/enforcer/draft"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

func init() { register(newInitCommand) }

type initFlags struct {
	project.Options
	from, tool string
	print      bool
	json       bool
}

type drafted struct {
	File    string `json:"file"`
	Text    string `json:"text"`
	Written bool   `json:"written"`
}

func newInitCommand() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use: "init", Short: "Write a bailiff.toml for this project", Args: cobra.NoArgs,
		Long: `Write a commented bailiff.toml from the project's files. With --from, add a tool
that may do what that run did and little else. Nothing is overwritten or trusted.`,
		Example: `  bailiff init
  bailiff run --no-land --write :source -- make format
  bailiff init --from last --tool fmt`,
		RunE: func(*cobra.Command, []string) error { return flags.run() },
	}
	runflags.Root(cmd, &flags.Options)
	cmd.Flags().StringVar(&flags.from, "from", "", "add the tightest declaration that the run in `RECEIPT` (a file or an ID) needed")
	cmd.Flags().StringVar(&flags.tool, "tool", "", "the `NAME` of the tool that --from adds (default: its program's)")
	cmd.Flags().BoolVar(&flags.print, "print", false, "write to standard output, and change no file")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print the file's name and the new text as JSON")
	return cmd
}

func (f *initFlags) run() error {
	if f.tool != "" && f.from == "" {
		return errors.New("--tool names the tool that --from adds; give --from RECEIPT too")
	}
	p, err := project.Locate(f.Options)
	if err != nil {
		return err
	}
	file := filepath.Join(p.Root, policy.FileName)
	exists, content := state.Exists(file), ""
	if !exists || f.from == "" {
		build, err := draft.Detect(p.Root)
		if err != nil {
			return err
		}
		content = draft.Project(build)
	} else if p, err = project.OpenUntrusted(f.Options); err != nil {
		return err
	}
	if f.from != "" {
		table, err := f.draftTool(p.Policy)
		if err != nil {
			return fmt.Errorf("--from %s: %w", f.from, err)
		}
		content += "\n" + table
	}
	switch {
	case f.print && f.json:
		return json.NewEncoder(os.Stdout).Encode(drafted{file, content, false})
	case f.print:
		_, err = os.Stdout.WriteString(content)
		return err
	case !exists:
		return f.write(file, os.O_CREATE|os.O_EXCL, "", content)
	case f.from == "":
		return fmt.Errorf("%s exists; --print shows a fresh one, and --from RECEIPT adds a tool to it", file)
	}
	saved, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if strings.Contains(string(saved), "\r\n") {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	return f.write(file, os.O_APPEND, string(saved), content)
}

// write adds content after what is saved, unless the two would not be a policy.
func (f *initFlags) write(file string, how int, saved, content string) error {
	var written *policy.Policy
	source, err := text.Read(strings.NewReader(saved+content), policy.MaxSize)
	if err == nil {
		written, err = policy.Parse(file, source)
	}
	if err != nil {
		return fmt.Errorf("nothing was written, because the result would be refused: %w\n--print shows the draft", err)
	}
	// The tree is untrusted, and a symlink there could lead to any file.
	out, err := os.OpenFile(file, os.O_WRONLY|syscall.O_NOFOLLOW|how, 0o644)
	if err != nil {
		return fmt.Errorf("%w; --print shows the draft", err)
	}
	_, err = out.WriteString(content)
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	switch {
	case f.json:
		return json.NewEncoder(os.Stdout).Encode(drafted{file, content, true})
	case f.from == "":
		cli.Notef("wrote %s; check its commands, then try `bailiff check`", file)
	case len(written.Widenings()) > 0:
		cli.Notef("added [tool.%s] to %s; read it, then run `bailiff trust` and `bailiff run --tool %[1]s`", f.tool, file)
	default:
		cli.Notef("added [tool.%s] to %s; run it with `bailiff run --tool %[1]s`", f.tool, file)
	}
	return nil
}

func (f *initFlags) draftTool(existing *policy.Policy) (string, error) {
	sealed, err := readReceipt(f.from)
	if err != nil {
		return "", err
	}
	report := verifier.Verify(sealed, verifier.Options{})
	if report.Action == nil {
		return "", errors.New(report.Verdict.Reasons()[0].Detail)
	}
	tool, err := draft.Tightest(report)
	if err != nil {
		return "", err
	}
	if f.tool == "" {
		f.tool = freeName(existing, report.Action)
	}
	if _, taken := existing.Tools[f.tool]; taken && !f.print {
		return "", fmt.Errorf("[tool.%s] exists; choose another name with --tool, or use --print", f.tool)
	}
	if effect := report.Misconduct(); effect != nil {
		cli.Notef("that run went beyond its declaration, first by a %s of %s; the tool allows all that it did", effect.Kind, text.Line(effect.Target))
	}
	if !report.Receipt.Outcome.Succeeded() {
		cli.Notef("%s, so a whole run may need more", report.Outcome.Detail)
	}
	blocked := draft.BlockedHosts(report)
	if len(blocked) > 0 {
		cli.Notef("that run was blocked from %s, which the draft proposes in a comment", text.Count(len(blocked), "host"))
	}
	comment := fmt.Sprintf("What run %s did. An incremental build does less than a clean one.", report.ID)
	return draft.Tool(f.tool, comment, tool) + draft.ProposedHosts(tool.Net, blocked), policy.CheckToolName(f.tool)
}

func readReceipt(name string) ([]byte, error) {
	if state.Exists(name) {
		return receipt.ReadFile(name)
	}
	folder, err := state.Locate()
	if err != nil {
		return nil, err
	}
	id, err := folder.Find(name)
	if err != nil {
		return nil, fmt.Errorf("there is no such file, and %w", err)
	}
	return folder.Sealed(id)
}

func freeName(existing *policy.Policy, action *receipt.Action) string {
	stem, _, _ := strings.Cut(path.Base(action.Command[0]), ".")
	if policy.CheckToolName(stem+"-000") != nil {
		stem = "build"
	}
	name := stem
	for number := 2; existing.Tools[name].Command != nil; number++ {
		name = fmt.Sprint(stem, "-", number)
	}
	return name
}
