package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The commands live in several programs, so their help is the one place that has them all.
var (
	helpHeading = regexp.MustCompile(`(?m)^(Usage|Aliases|Examples|Available Commands|Flags|Global Flags):\n`)
	helpItem    = regexp.MustCompile(`(?m)^ +(\S.*?)(?: {2,}(.*))?$`)
	helpCommand = regexp.MustCompile(`(?m)^  (\S+) +(.*)$`)
)

// writeManual writes the page of `program words...`, and those of its subcommands.
func writeManual(program, folder string, words []string, short string) error {
	help, err := exec.Command(program, append(slices.Clone(words), "--help")...).Output()
	if err != nil {
		return fmt.Errorf("help for %q: %w", words, err)
	}
	name := strings.Join(append([]string{"bailiff"}, words...), "-")
	bodies, headings := helpHeading.Split(string(help), -1), helpHeading.FindAllStringSubmatch(string(help), -1)
	if len(headings) == 0 {
		return fmt.Errorf("%s printed no help", name)
	}
	sections := map[string]string{}
	for i, heading := range headings {
		body, _, _ := strings.Cut(bodies[i+1], "\nUse \"")
		sections[heading[1]] = strings.TrimRight(body, "\n")
	}
	description := strings.TrimSpace(bodies[0])

	var page strings.Builder
	fmt.Fprintf(&page, ".TH %s 1 \"\" bailiff \"User Commands\"\n.SH NAME\n%s \\- %s\n", strings.ToUpper(name), roff(name), roff(cmp.Or(short, description)))
	fmt.Fprintf(&page, ".SH SYNOPSIS\n.nf\n%s\n.fi\n", roff(dedent(sections["Usage"])))
	fmt.Fprintf(&page, ".SH DESCRIPTION\n%s\n", strings.ReplaceAll(roff(description), "\n\n", "\n.PP\n"))
	if commands := sections["Available Commands"]; commands != "" {
		page.WriteString(".SH COMMANDS\n")
		for _, command := range helpCommand.FindAllStringSubmatch(commands, -1) {
			if command[1] == "help" || (command[1] == "completion" && len(words) > 0) {
				continue
			}
			fmt.Fprintf(&page, ".TP\n.BR %s (1)\n%s\n", roff(name+"-"+command[1]), roff(command[2]))
			if err := writeManual(program, folder, append(slices.Clone(words), command[1]), command[2]); err != nil {
				return err
			}
		}
	}
	page.WriteString(".SH OPTIONS\n")
	for _, flag := range helpItem.FindAllStringSubmatch(sections["Flags"]+"\n"+sections["Global Flags"], -1) {
		fmt.Fprintf(&page, ".TP\n\\fB%s\\fR\n%s\n", roff(flag[1]), roff(flag[2]))
	}
	if examples := sections["Examples"]; examples != "" {
		fmt.Fprintf(&page, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(dedent(examples)))
	}
	if len(words) > 0 {
		page.WriteString(".SH SEE ALSO\n.BR bailiff (1)\n")
	}
	return os.WriteFile(filepath.Join(folder, name+".1"), []byte(page.String()), 0o644)
}

func dedent(block string) string { return strings.ReplaceAll("\n"+block, "\n  ", "\n")[1:] }

// roff keeps text from being read as a request, and keeps its ASCII from turning typographic.
func roff(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "\n.", "\n\\&.").Replace("\n" + text)[1:]
}
