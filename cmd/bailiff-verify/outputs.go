package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/reading"
	"github.com/bailiff/bailiff/verifier/ci"
)

const stdoutName = "-"

// output is one file for a CI service.
type output struct {
	flag, file string
	format     func(io.Writer, []ci.Result) error
}

// outputs holds the files that were asked for.
type outputs []output

func (o *outputs) addFlags(command *cobra.Command) {
	add := func(flag, what string, format func(io.Writer, []ci.Result) error) {
		command.Flags().Func(flag, "write "+what+" to `FILE` (- for standard output)", func(file string) error {
			if file == "" {
				return errors.New("name a file")
			}
			*o = append(*o, output{flag, file, format})
			return nil
		})
	}
	add("junit", "JUnit XML", ci.WriteJUnit)
	add("sarif", "SARIF", func(w io.Writer, results []ci.Result) error { return ci.WriteSARIF(w, results, cli.Version()) })
	add("markdown", "a Markdown job summary", ci.WriteMarkdown)
}

func (o outputs) wanted() bool { return len(o) > 0 }

func (o outputs) takeStdout() bool {
	return slices.ContainsFunc(o, func(out output) bool { return out.file == stdoutName })
}

// check refuses to write over evidence, which `--junit *.receipt` would do.
func (o outputs) check(inputs []string, json bool) error {
	taken := map[string]string{}
	if json {
		taken[stdoutName] = "json"
	}
	for _, out := range o {
		if other, clash := taken[filepath.Clean(out.file)]; clash {
			return fmt.Errorf("--%s and --%s both write to %s; give each a file of its own", other, out.flag, out.file)
		}
		taken[filepath.Clean(out.file)] = out.flag
		target, err := os.Stat(out.file)
		if err != nil || !target.Mode().IsRegular() {
			continue
		}
		isTarget := func(input string) bool {
			info, err := os.Stat(input)
			return err == nil && os.SameFile(info, target)
		}
		if slices.ContainsFunc(inputs, isTarget) || reading.IsReceipt(out.file, target.Mode()) {
			return fmt.Errorf("--%s would overwrite %s, which is evidence; name the file to write", out.flag, out.file)
		}
	}
	return nil
}

func (o outputs) write(results []ci.Result) error {
	for _, out := range o {
		var content bytes.Buffer
		err := out.format(&content, results)
		if err == nil && out.file == stdoutName {
			_, err = content.WriteTo(os.Stdout)
		} else if err == nil {
			err = os.WriteFile(out.file, content.Bytes(), 0o666)
		}
		if err != nil {
			return fmt.Errorf("--%s: %w", out.flag, err)
		}
	}
	return nil
}
