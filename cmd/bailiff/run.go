package main

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/runflags"
	"github.com/bailiff/bailiff/cmd/internal/summary"
	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/streams"
)

func init() {
	register(newRunCommand)
	register(newShCommand)
}

// runOptions holds the flags that run and sh share.
type runOptions struct {
	request                          enforcer.Request
	nonce, sensors, receipt, results string
	quiet, verbose                   bool
}

func newRunCommand() *cobra.Command {
	var options runOptions
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Run a command in the sandbox and seal a receipt",
		Long: `Run a command in the sandbox, land its changes if it kept to its declaration, and seal a receipt.

By default it may read the project, create new files and change outputs. It may
not change or delete source, and has no network.

Exit status, the first that applies: 125 refused, 124 timeout, 121 undeclared
effect or changes that could not land, the command's own if not 0, 121 FAILED,
122 INCOMPLETE, 0 VERIFIED.`,
		Example: `  bailiff run -- make test
  bailiff run --write :source -- gofmt -w .
  bailiff run --net :npm --receipt ci.receipt -- npm ci
  bailiff run --only --expect create:app -- cc -o app main.c`,
		RunE: func(_ *cobra.Command, args []string) error { return options.run(args) },
	}
	options.addFlags(cmd)
	return cmd
}

func newShCommand() *cobra.Command {
	var options runOptions
	var script string
	var login bool
	cmd := &cobra.Command{
		Use:     "sh [flags] [-c SCRIPT [NAME [ARG...]]]",
		Short:   "Run a shell script, or an interactive shell, as `run` does",
		Long:    "Run a shell in the sandbox. It takes the flags of `bailiff run`, and can stand where a program expects `sh -c`.",
		Example: `  bailiff sh -c 'make && make test'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			shell := []string{"sh"}
			// Agents write for bash.
			if state.Exists("/bin/bash") {
				shell[0] = "bash"
			}
			if cmd.Flags().Changed("command") {
				shell = append(shell, "-c", script)
			}
			return options.run(append(shell, args...))
		},
	}
	cmd.Flags().StringVarP(&script, "command", "c", "", "the `SCRIPT` to run")
	cmd.Flags().BoolVarP(&login, "login", "l", false, "accepted for callers that pass -lc; the sandbox has no profile to read")
	options.addFlags(cmd)
	return cmd
}

func (o *runOptions) addFlags(cmd *cobra.Command) {
	runflags.Request(cmd, &o.request.Request)
	runflags.Project(cmd, &o.request.Project)
	flags := cmd.Flags()
	flags.BoolVar(&o.request.InPlace, "in-place", false, "write to the real tree directly, with nothing to withhold")
	flags.BoolVar(&o.request.NoLand, "no-land", false, "keep the changes for show and apply")
	flags.StringVar(&o.receipt, "receipt", "", "also write the receipt to `FILE`")
	flags.StringVar(&o.results, "result", "", "write the report to `FILE` as JSON")
	flags.StringVar(&o.nonce, "nonce", "", "bind the receipt to its reader's challenge, in `HEX`")
	flags.StringVar(&o.sensors, "sensors", "", "use the operator's sensors at the socket `PATH`")
	flags.StringVar(&o.request.LogURL, "log", "", "enter the intent and the receipt in the transparency log at `URL`")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "print no summary of a run that is VERIFIED")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "list every effect, finding and assumption")
	flags.SetInterspersed(false)
	flags.SortFlags = false
	cmd.SetFlagErrorFunc(cli.FlagError(enforcer.StatusRefused))
}

func (o *runOptions) run(command []string) error {
	copies, err := o.complete(command)
	defer copies.close()
	var result *enforcer.Result
	if err == nil {
		var progress progressLine
		o.request.OnProgress, o.request.OnAnswered = progress.update, progress.finish
		result, err = enforcer.Run(o.request)
	}
	if interrupted, ok := errors.AsType[enforcer.Interrupted](err); ok {
		return cli.Fail(128+int(interrupted.Signal.(syscall.Signal)), err)
	} else if result == nil {
		return cli.Fail(enforcer.StatusRefused, err)
	}
	if result.Undelivered != nil {
		err = errors.Join(err, fmt.Errorf("pass on the command's output: %w", result.Undelivered))
	}
	err = errors.Join(err, copies.write(result))
	status := result.Status()
	if status == 0 && err != nil {
		status = enforcer.StatusIncomplete
	}
	if !o.quiet || status != 0 {
		o.summarise(result)
	}
	return cli.Fail(status, err)
}

// complete turns the flags and the process's surroundings into the request.
func (o *runOptions) complete(command []string) (copies runCopies, err error) {
	if err := privilege.Acquire(); err != nil {
		return copies, err
	}
	r := &o.request
	if r.Challenge, err = hex.DecodeString(o.nonce); err != nil || len(r.Challenge) > maxChallenge {
		return copies, fmt.Errorf("--nonce takes pairs of hex digits, at most %d; `openssl rand -hex 16` makes one", maxChallenge)
	}
	if o.sensors != "" {
		r.Launcher = enforcer.Operator(o.sensors)
	}
	if copies, err = openCopies(o.receipt, o.results); err != nil {
		return copies, err
	}
	if copies.receipt != nil && copies.receipt.folder != nil {
		r.Copies = []string{copies.receipt.path}
	}
	signals := make(chan os.Signal, 16)
	r.OnPrepared = func() {
		privilege.Notify(signals)
		signal.Notify(signals, syscall.SIGWINCH, syscall.SIGTSTP)
		// A reader that has gone must end the command, and still leave a receipt.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	}
	r.Command, r.Environ, r.Signals, r.Notef = command, os.Environ(), signals, cli.Notef
	r.Streams = streams.Caller{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	r.State, err = state.Open()
	return copies, err
}

const maxChallenge = 64

func (o *runOptions) summarise(result *enforcer.Result) {
	options := summary.Options{Paint: cli.NewPainter(os.Stderr), Name: "bailiff", Local: true, Verbose: o.verbose}
	if result.Trouble != nil {
		options.Trouble = result.Trouble.Error()
	}
	for _, hint := range result.Hints {
		cli.Notef("%s", hint)
	}
	_ = summary.Print(os.Stderr, result.Report, options) // there is nowhere left to say so
}
