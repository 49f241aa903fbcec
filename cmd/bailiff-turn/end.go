package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/runflags"
	"github.com/bailiff/bailiff/cmd/internal/summary"
	"github.com/bailiff/bailiff/cmd/internal/turns"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/turn"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/answer"
	grade "github.com/bailiff/bailiff/verifier/turn"
)

// judging holds the flags that status and end share.
type judging struct {
	host          turns.Host
	project       project.Options
	json, verbose bool
}

func (j *judging) addFlags(cmd *cobra.Command) {
	cmd.Flags().String("answer", "", "hold the agent's answer in `FILE` to the evidence (- for standard input)")
	cmd.Flags().BoolVar(&j.json, "json", false, "print one JSON object")
	cmd.Flags().BoolVarP(&j.verbose, "verbose", "v", false, "list every check and assumption")
	runflags.Root(cmd, &j.project)
	j.host.AddAnchorsFlag(cmd)
	cmd.Flags().SortFlags = false
}

func (j *judging) open(cmd *cobra.Command) (folder state.Folder, open *turn.Turn, draft string, err error) {
	if folder, err = turns.OpenState(); err != nil {
		return "", nil, "", err
	}
	if open, err = j.host.Find(folder, j.project); err != nil {
		return "", nil, "", err
	}
	draft, err = readText(cmd, "answer")
	return folder, open, draft, err
}

func (j *judging) print(to *os.File, report *grade.Report) error {
	return summary.PrintTurn(to, report, summary.Options{Paint: cli.NewPainter(to), Verbose: j.verbose})
}

func newStatusCommand() *cobra.Command {
	var j judging
	cmd := &cobra.Command{
		Use: "status", Short: "Say what the open turn has shown, and what is still missing", Args: cobra.NoArgs,
		Long: "Say what the open turn has shown so far, and which of the project's checks have yet to run on the present source. Nothing is run.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, open, draft, err := j.open(cmd)
			if err != nil {
				return err
			}
			report, err := open.Status(grade.ClaimsOf(answer.Claims(draft)))
			if err != nil {
				return err
			}
			if j.json {
				return cli.PrintJSON(os.Stdout, report)
			}
			return j.print(os.Stdout, report)
		},
	}
	j.addFlags(cmd)
	return cmd
}

type endCall struct {
	judging
	noChecks         bool
	receipt, timeout string
}

func newEndCommand() *cobra.Command {
	var e endCall
	cmd := &cobra.Command{
		Use: "end", Short: "Run the checks that are due, give the verdict and seal the turn", Args: cobra.NoArgs,
		Long: `Run the project's build and test on the final source, unless they have run there already, and seal the turn.
With --answer, the answer goes to standard output, marked if it was not shown, and the verdict to standard error.

Exit status: 0 VERIFIED or NO_CHANGE (and compliant, if a standard is bound), 1 otherwise, 2 wrong call.`,
		Example: "  bailiff turn end\n  bailiff turn end --answer /tmp/answer.md --receipt /tmp/turn.receipt",
		RunE:    func(cmd *cobra.Command, _ []string) error { return e.run(cmd) },
	}
	cmd.Flags().BoolVar(&e.noChecks, "no-checks", false, "run nothing, and judge by the runs that the turn has")
	cmd.Flags().StringVar(&e.receipt, "receipt", "", "also write the sealed turn to `FILE`")
	cmd.Flags().StringVar(&e.timeout, "timeout", "", "end each check after `DURATION`, such as 10m")
	e.addFlags(cmd)
	e.host.AddRunFlags(cmd)
	return cmd
}

func (e *endCall) run(cmd *cobra.Command) error {
	folder, open, draft, err := e.open(cmd)
	if err != nil {
		return err
	}
	if cmd.Flag("receipt").Changed {
		if err := checkDestination(e.receipt); err != nil {
			return fmt.Errorf("--receipt: %w", err)
		}
	}
	runner, err := newRunner(&e.host, folder, os.Stderr)
	if err != nil {
		return err
	}
	runner.Base.Settings.Timeout = policy.Scalar(e.timeout)
	ended, err := open.End(turn.Ending{Answer: draft, NoChecks: e.noChecks, Runner: runner})
	if err != nil {
		return err
	}
	err = e.report(ended)
	if e.receipt != "" {
		if failed := writeCopy(e.receipt, ended.Sealed); failed != nil {
			err = errors.Join(err, fmt.Errorf("--receipt: %w; the sealed turn is %s", failed, ended.File))
		}
	}
	if err == nil && !ended.Report.Passed() {
		return cli.Exit(notShown)
	}
	return err
}

func (e *endCall) report(ended *turn.Ended) error {
	if e.json {
		return cli.PrintJSON(os.Stdout, turns.NewEndedJSON(ended))
	}
	verdict := os.Stdout
	if ended.Answer != "" {
		verdict = os.Stderr
		if _, err := fmt.Println(text.Block(strings.TrimRight(ended.Answer, "\n"))); err != nil {
			return err
		}
	}
	err := e.print(verdict, ended.Report)
	fmt.Fprintf(verdict, "  %-10s %s\n", "receipt", text.Line(ended.File))
	return err
}

// checkDestination finds out before the turn is closed that a copy could not be written.
func checkDestination(file string) error {
	if info, err := os.Lstat(file); file == "" || (err == nil && !info.Mode().IsRegular()) {
		return fmt.Errorf("%q is not a regular file; name the file to write", file)
	}
	_, err := os.Stat(filepath.Dir(file) + "/.")
	return err
}

// writeCopy replaces the name, and so follows no symlink that a check left there.
func writeCopy(file string, sealed []byte) error {
	if err := state.WriteFile(file, sealed); err != nil {
		return err
	}
	return os.Chmod(file, 0o644)
}
