package turn

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/turnchain"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/text"
)

// FixPolicy returns options under which runs get p's policy as it is now, whatever becomes of its file.
func FixPolicy(folder state.Folder, p *project.Project) (project.Options, error) {
	options := project.Options{Root: p.Root, Dir: p.Root, NoPolicy: p.Policy.File == ""}
	if options.NoPolicy {
		return options, nil
	}
	content, err := text.ReadFile(p.Policy.File, policy.MaxSize)
	if err != nil {
		return options, err
	}
	if receipt.Sum([]byte(content)) != p.Policy.Digest {
		return options, fmt.Errorf("%s changed while it was read; try again", p.Policy.File)
	}
	options.Policy = filepath.Join(turnchain.Folder(folder), "policies", p.Policy.Digest.String()+".toml")
	return options, state.WriteFile(options.Policy, []byte(content))
}

// SettingsFromRoot returns the settings that resolved to plan, fit for runs that
// start in the root: a relative mount was meant from the caller's folder.
func SettingsFromRoot(settings policy.Settings, plan *project.Plan) policy.Settings {
	if len(settings.Mount) > 0 {
		settings.Mount = plan.Settings().Mount
	}
	return settings
}

// ReceiptFile returns where the turn kept in dir has its receipt, once it has ended.
func ReceiptFile(dir string) string { return filepath.Join(dir, receiptName) }

// Folder returns the folder of the turn that typed names: an ID or the start
// of one, or "last" or nothing for the root's open turn, else its latest.
func Folder(folder state.Folder, root, typed string) (string, error) {
	latest := typed == "" || typed == "last"
	if chain, err := turnchain.Find(folder, root); latest && err == nil {
		return chain.Dir, nil
	}
	names, err := state.Names(turnchain.Folder(folder))
	if err != nil {
		return "", err
	}
	const prefix = "turn-"
	if latest {
		typed = ""
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix+strings.TrimPrefix(typed, prefix)) })
	switch {
	case latest:
		return latestOf(turnchain.Folder(folder), names, root)
	case len(names) == 1:
		return filepath.Join(turnchain.Folder(folder), names[0]), nil
	}
	return "", fmt.Errorf("%.80q names %s; give the ID that `bailiff turn begin` printed, or `last`", typed, text.Count(len(names), "turn"))
}

// latestOf reads the openings of the newest second that has a turn of root, since IDs sort only by the second.
func latestOf(turns string, names []string, root string) (string, error) {
	const second = len("turn-20060102-150405")
	slices.Sort(names)
	var found string
	var started receipt.Time
	for _, name := range slices.Backward(names) {
		if found != "" && !strings.HasPrefix(name, found[:min(second, len(found))]) {
			break
		}
		data, _ := os.ReadFile(filepath.Join(turns, name, openingName))
		if p, err := receipt.Decode[pinned](data); err == nil && p.Opening.Root == root && p.Opening.Started > started {
			found, started = name, p.Opening.Started
		}
	}
	if found == "" {
		return "", errors.New("this project has had no turn; start one with `bailiff turn begin`")
	}
	return filepath.Join(turns, found), nil
}
