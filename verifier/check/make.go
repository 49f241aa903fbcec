package check

import (
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/shell"
)

// MakeGoals returns the goals that by custom do that kind of work, the most usual first.
func MakeGoals(kind receipt.CheckKind) []string {
	switch kind {
	case receipt.CheckBuild:
		return []string{"all", "build"}
	case receipt.CheckTest:
		return []string{"test", "check", "tests"}
	}
	return []string{"clean"}
}

// readMake returns one meaning for each goal.
func readMake(args []string) []meaning {
	const (
		neutral = "--jobs --keep-going --silent --quiet --always-make --print-directory --no-print-directory --output-sync --load-average --trace"
		dry     = "--dry-run --just-print --recon --question --touch --version --help"
	)
	common := meaning{words: []string{"make"}}
	keep := func(words ...string) { common.words, common.arbitrary = append(common.words, words...), true }
	var goals []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		flag, value, _ := strings.Cut(arg, "=")
		letters := strings.TrimLeft(strings.TrimPrefix(arg, "-"), "ksBwS")
		switch hasNext := i+1 < len(args); {
		case !strings.HasPrefix(arg, "-") && flag == arg:
			goals = append(goals, arg)
		case cosmeticPair(arg) && !strings.Contains(value, "$"):
		case !strings.HasPrefix(arg, "-"):
			keep(arg)
		case listed(neutral, flag) || listed("-j -l", arg):
			if hasNext && isNumber(args[i+1]) {
				i++
			}
		case letters == "" || (strings.ContainsAny(letters[:1], "jl") && (len(letters) == 1 || isNumber(letters[1:]))):
		case listed(dry, flag) || strings.ContainsAny(letters[:1], "nqtvh"):
			common.doubt = DryRun
			keep(arg)
		case (flag == "--ignore-errors" || letters[0] == 'i') && common.doubt == "":
			common.doubt = shell.Ignored
			keep(arg)
		case arg == "-C" && hasNext && common.dir == "":
			i++
			common.dir = args[i]
		case listed("-C -f -I -o -W --file --directory", arg) && hasNext:
			i++
			keep(arg, args[i])
		default:
			keep(arg)
		}
	}
	if len(goals) == 0 {
		common.kind = receipt.CheckBuild
		return []meaning{common}
	}
	// Each goal repeats the flags, so a huge line would cost their product.
	if len(goals)*len(common.words) > 1024 {
		return nil
	}
	meanings := make([]meaning, len(goals))
	for i, goal := range goals {
		m := common
		m.words = append(slices.Clip(m.words), goal)
		for _, kind := range receipt.CheckKinds() {
			if slices.Contains(MakeGoals(kind), goal) {
				m.kind = kind
			}
		}
		meanings[i] = m
	}
	return meanings
}
