// Command mutation checks that the corpus notices when any one rule of the grader is switched off.
//
// It builds itself again, through go's -overlay, with a grader in which each
// condition and each recording of a finding has a switch. For each switch in
// turn, that build grades the receipts that one replay kept. `make mutation` runs it.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bailiff/bailiff/harness/replay"
)

// excused lists the mutants that no case can tell from the grader, each under a comment that says why.
//
//go:embed excused.txt
var excused string

const switchVariable = "BAILIFF_MUTANT"

func main() {
	var err error
	switch {
	case len(os.Args) != 2:
		err = errors.New("usage, in the module's root: go run ./harness/mutation FOLDER-OF-KEPT-RECEIPTS")
	case os.Getenv(switchVariable) != "":
		err = regrade(os.Args[1])
	default:
		err = tryAll(os.Args[1])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// regrade fails at the first case that gives another result than it expects.
func regrade(kept string) error {
	cases, err := replay.Load()
	for i := 0; err == nil && i < len(cases); i++ {
		var results []replay.Result
		results, err = replay.Regrade(cases[i:i+1], kept)
		if at := slices.IndexFunc(results, func(r replay.Result) bool { return !r.OK() }); at >= 0 {
			return fmt.Errorf("%s: %s", cases[i].ID, results[at].Mismatches[0])
		}
	}
	return err
}

func tryAll(kept string) error {
	folder, err := os.MkdirTemp("", "bailiff-mutation-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	mutants, err := build(folder)
	if err != nil {
		return err
	}
	grade := func(mutant int) ([]byte, error) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, folder+"/mutant", kept)
		cmd.Env = []string{fmt.Sprint(switchVariable, "=", mutant)}
		return cmd.CombinedOutput()
	}
	if out, err := grade(-1); err != nil {
		return fmt.Errorf("the corpus fails with no rule switched off: %s", out)
	}
	survived := make([]bool, len(mutants))
	var trying errgroup.Group
	trying.SetLimit(runtime.GOMAXPROCS(0))
	for i := range mutants {
		trying.Go(func() error {
			_, err := grade(i)
			survived[i] = err == nil
			return nil
		})
	}
	return errors.Join(trying.Wait(), judge(mutants, survived))
}

func judge(mutants []string, survived []bool) error {
	excuses := slices.DeleteFunc(strings.Split(excused, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	var survivors []string
	for i, mutant := range mutants {
		if survived[i] {
			survivors = append(survivors, mutant)
		}
	}
	var faults []error
	for _, survivor := range survivors {
		if !slices.Contains(excuses, survivor) {
			faults = append(faults, errors.New("no case fails: "+survivor))
		}
	}
	fmt.Printf("%d mutants: %d fail a case, %d are excused, %d are not\n", len(mutants), len(mutants)-len(survivors), len(survivors)-len(faults), len(faults))
	for _, excuse := range excuses {
		if !slices.Contains(survivors, excuse) {
			faults = append(faults, errors.New("needs no excuse: "+excuse))
		}
	}
	return errors.Join(faults...)
}

// build writes the program "mutant" in folder, and returns the names of its switches in order.
func build(folder string) (mutants []string, err error) {
	files := map[string]string{"mutant.go": fmt.Sprintf(switchSource, switchVariable)}
	for _, name := range strings.Fields(graderFiles) {
		if files[name], err = instrument(filepath.Join("verifier", name), &mutants); err != nil {
			return nil, err
		}
	}
	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{}
	for name, source := range files {
		overlay.Replace[filepath.Join("verifier", name)] = filepath.Join(folder, name)
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte(source), 0o600))
	}
	encoded, errJSON := json.Marshal(overlay)
	if err := errors.Join(err, errJSON, os.WriteFile(folder+"/overlay.json", encoded, 0o600)); err != nil {
		return nil, err
	}
	if out, err := exec.Command("go", "build", "-overlay", folder+"/overlay.json", "-o", folder+"/mutant", "./harness/mutation").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build the mutants: %w\n%s", err, out)
	}
	return mutants, nil
}
