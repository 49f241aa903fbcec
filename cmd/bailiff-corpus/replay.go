package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/harness/replay"
	"github.com/bailiff/bailiff/receipt"
)

const (
	statusMismatch = 1
	statusNotRun   = 3
)

type replayOptions struct {
	selection
	mode, keep, junit string
	asJSON            bool
}

func newReplayCommand() *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay [ID|FAMILY...]",
		Short: "Run the cases through the real enforcer, sensors and verifier",
		Long: `Run each case staged and in place, in a scratch folder with keys of its own, and compare the result with what the case expects.

Exit status: 0 when every case gives its expected result, 1 when one does not,
3 when one lacks a program that it needs, 2 for a wrong call.`,
		Example: `  bailiff corpus replay
  bailiff corpus replay EO CX-02
  bailiff corpus replay --cases my-cases MY
  bailiff corpus replay --keep kept && bailiff-verify --anchors kept/anchors kept/*.receipt`,
		RunE: func(_ *cobra.Command, names []string) error { return o.run(names) },
	}
	o.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.mode, "mode", "", "run only in this `MODE`: staged or in-place")
	flags.StringVar(&o.keep, "keep", "", "keep the receipts and their anchors in the new `FOLDER`")
	flags.StringVar(&o.junit, "junit", "", "also write JUnit XML to `FILE`")
	flags.BoolVar(&o.asJSON, "json", false, "print JSON")
	return cmd
}

func (o *replayOptions) run(names []string) error {
	mode := receipt.Mode(strings.ReplaceAll(strings.ToLower(o.mode), "-", "_"))
	if mode != "" && mode != receipt.Staged && mode != receipt.InPlace {
		return fmt.Errorf("--mode is staged or in-place, not %.40q", o.mode)
	}
	cases, err := o.load(names)
	if err != nil {
		return err
	}
	results, err := play(cases, replay.Options{Mode: mode, Keep: o.keep})
	if err != nil {
		return err
	}
	if len(results) == 0 {
		return fmt.Errorf("none of these cases runs in the mode %s; drop --mode", o.mode)
	}
	if o.asJSON {
		err = cli.PrintJSON(os.Stdout, outcomeOf(results))
	} else {
		err = printTable(os.Stdout, results)
	}
	if o.junit != "" {
		err = errors.Join(err, writeJUnit(o.junit, results))
	}
	if err != nil {
		return err
	}
	return exitStatus(results)
}

func exitStatus(results []replay.Result) error {
	switch {
	case slices.ContainsFunc(results, func(r replay.Result) bool { return len(r.Mismatches) > 0 }):
		return cli.Exit(statusMismatch)
	case slices.ContainsFunc(results, func(r replay.Result) bool { return r.Missing != "" }):
		return cli.Exit(statusNotRun)
	}
	return nil
}
