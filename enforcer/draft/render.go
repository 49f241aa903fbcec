package draft

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/text"
)

// Project returns a commented policy that asks for no more than the default, and so needs no trust.
func Project(build Build) string {
	var out strings.Builder
	out.WriteString(`# By default a command may read the project, create files and change outputs
# (untracked files that .gitignore matches). It may not change source or use the network.
# Anything here that allows more counts only after ` + "`bailiff trust`" + `.

[project]
# The commands that ` + "`bailiff check` and `bailiff turn end`" + ` run.
`)
	for _, command := range []struct{ key, line, example string }{
		{"build", build.Build, "make"}, {"test", build.Test, "make test"}, {"clean", build.Clean, "make clean"},
	} {
		if command.line == "" {
			fmt.Fprintf(&out, "# %s = %s\n", command.key, quote(command.example))
		} else {
			fmt.Fprintf(&out, "%s = %s\n", command.key, quote(command.line))
		}
	}
	orElse := func(values []string, example string) string {
		if len(values) == 0 {
			values = []string{example}
		}
		return "[" + strings.Join(quoteAll(values), ", ") + "]"
	}
	fmt.Fprintf(&out, `
# Outputs that .gitignore does not match.
# outputs = %s

# Each flag of `+"`bailiff run`"+` that sets its terms is a key, here for every run or in a tool for one.
# hide = [".env"]
# timeout = "30m"
# net = %s

# A tool is one command with terms of its own: bailiff run --tool fmt
# [tool.fmt]
# command = ["make", "format"]
# write = [":source"]
`, orElse(build.Outputs, "build"), orElse(build.Hosts, "example.com"))
	return out.String()
}

// Tool returns a [tool.NAME] table under a comment.
func Tool(name, comment string, tool policy.Tool) string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n[tool.%s]\ncommand = %s\n", comment, name, list(tool.Command))
	for _, field := range tool.Fields() {
		switch values := field.Values(); {
		case len(values) == 0:
		case field.List != nil:
			fmt.Fprintf(&out, "%s = %s\n", field.Key, list(values))
		case field.Switch != nil:
			fmt.Fprintf(&out, "%s = true\n", field.Key)
		default:
			fmt.Fprintf(&out, "%s = %s\n", field.Key, quote(values[0]))
		}
	}
	return out.String()
}

// ProposedHosts returns a comment for the end of a tool's table. The untrusted command chose the hosts, so a person must allow them.
func ProposedHosts(allowed, blocked []string) string {
	if len(blocked) == 0 {
		return ""
	}
	return fmt.Sprintf("# The run was blocked from %s. If it needs them:\n# net = [%s]\n",
		text.Count(len(blocked), "host"), strings.Join(quoteAll(slices.Concat(allowed, blocked)), ", "))
}

func list(values []string) string {
	const width = 90
	quoted := quoteAll(values)
	if line := strings.Join(quoted, ", "); len(line) <= width {
		return "[" + line + "]"
	}
	return "[\n  " + strings.Join(quoted, ",\n  ") + ",\n]"
}

func quoteAll(values []string) []string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	return quoted
}

// quote escapes whatever does not print, so that a file's name cannot disguise what a reviewer reads.
func quote(value string) string {
	var out strings.Builder
	for _, r := range value {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n':
			out.WriteString(`\n`)
		case unicode.IsPrint(r):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, `\U%08X`, r)
		}
	}
	return `"` + out.String() + `"`
}
