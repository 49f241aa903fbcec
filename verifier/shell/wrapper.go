package shell

import (
	"slices"
	"strings"
)

// unwrap removes the programs that only start another and return its status.
func unwrap(step Step) Step {
	for len(step.Argv) > 1 {
		rest := step.Argv[1:]
		switch Program(step.Argv[0]) {
		case "env":
			for len(rest) > 1 && strings.Contains(rest[0], "=") && rest[0][0] != '-' {
				step.Env, rest = append(step.Env, rest[0]), rest[1:]
			}
		case "nice":
			rest = skipOptions(rest, "-n")
		case "stdbuf":
			rest = skipOptions(rest, "-o", "-e", "-i")
		case "timeout":
			if rest = skipOptions(rest, "-k", "-s"); len(rest) == 0 || strings.HasPrefix(rest[0], "-") {
				return step
			}
			rest = rest[1:]
		case "time", "nohup":
		default:
			return step
		}
		if len(rest) == 0 || strings.HasPrefix(rest[0], "-") {
			return step
		}
		step.Argv = rest
	}
	return step
}

// skipOptions drops the given short options and their values.
func skipOptions(args []string, options ...string) []string {
	for len(args) > 1 && len(args[0]) >= 2 && slices.Contains(options, args[0][:2]) {
		if len(args[0]) == 2 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// shellScript returns the script of `sh -c SCRIPT` and its like, and sets the options it starts with.
func shellScript(argv []string, s *state) (string, bool) {
	if len(argv) < 3 || !slices.Contains([]string{"sh", "dash", "bash"}, Program(argv[0])) {
		return "", false
	}
	s.posix = Program(argv[0]) != "bash"
	var options []string
	hasScript := false
	for _, arg := range argv[1:] {
		switch {
		case arg == "--norc" || arg == "--noprofile" || arg == "--login":
		case strings.HasPrefix(arg, "-") && len(arg) > 1:
			hasScript = hasScript || strings.Contains(arg, "c")
			if flags := strings.NewReplacer("c", "", "l", "").Replace(arg); flags != "-" {
				options = append(options, flags)
			}
		case len(options) > 0 && strings.HasSuffix(options[len(options)-1], "o"):
			options = append(options, arg)
		default:
			return arg, hasScript && !strings.HasPrefix(arg, "+") && s.setOptions(options)
		}
	}
	return "", false
}
