// Package cli holds what bailiff's programs share: exit statuses, error
// output, colour and JSON.
package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/receipt/text"
)

// WrongCall is the exit status for any error that does not choose its own.
const WrongCall = 2

type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.cause.Error()
}

func (e exitError) Unwrap() error { return e.cause }

// Exit makes a command end with status and print nothing more.
func Exit(status int) error { return exitError{status: status} }

// Fail makes a command print cause and end with status.
func Fail(status int, cause error) error { return exitError{status, cause} }

// Main runs root and exits the process.
func Main(root *cobra.Command) {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(FlagError(WrongCall))
	err := root.Execute()
	if err == nil {
		os.Exit(0)
	}
	exit := exitError{WrongCall, err}
	errors.As(err, &exit)
	if exit.cause != nil {
		Notef("%v", err)
	}
	os.Exit(exit.status)
}

// FlagError reports a bad flag with the given status and points to the help.
func FlagError(status int) func(*cobra.Command, error) error {
	return func(cmd *cobra.Command, err error) error {
		return Fail(status, fmt.Errorf("%w\nsee `%s --help`", err, cmd.CommandPath()))
	}
}

// Group returns a command that only holds subcommands.
func Group(use, short string, subcommands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		// Without a RunE, cobra answers a mistyped subcommand with status 0.
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(subcommands...)
	return group
}

// Notef prints one of bailiff's own messages on standard error.
func Notef(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "bailiff:", text.Block(fmt.Sprintf(format, args...)))
}

// PrintJSON writes value as one line.
func PrintJSON[T any](w io.Writer, value T) error {
	return json.NewEncoder(w).Encode(value)
}
