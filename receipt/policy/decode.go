package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// maxFaults bounds how many faults one error reports.
const maxFaults = 10

func (p *Policy) decode() error {
	if err := p.checkKeys(); err != nil {
		return err
	}
	err := toml.Unmarshal([]byte(p.source), p)
	var malformed *toml.DecodeError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &malformed):
		line, _ := malformed.Position()
		return fmt.Errorf("%s:%d: %s", p.File, line, cmp.Or(lookalikeIn(p.source, line, malformed), explain(malformed)))
	}
	return fmt.Errorf("%s: %w", p.File, err)
}

// lookalikeIn names a character that a word processor or web page put in place of TOML's own.
func lookalikeIn(source string, number int, fault *toml.DecodeError) string {
	lines := strings.SplitN(source, "\n", number+1)
	line := lines[min(number, len(lines))-1]
	_, column := fault.Position()
	switch from := line[min(max(column-1, 0), len(line)):]; {
	case strings.Contains(line, "\r"):
		return "a line ends in a bare carriage return; save the file with LF or CRLF line ends"
	case strings.HasPrefix(from, "\u00a0"):
		return "there is a no-break space; type a plain one"
	case strings.IndexAny(from, "“”‘’") == 0:
		return `there is a curly quote; type a straight one, "`
	}
	return ""
}

// explain words a mismatch of types in the file's terms, where the library uses Go's.
func explain(fault *toml.DecodeError) string {
	message := strings.TrimPrefix(fault.Error(), "toml: ")
	key := fault.Key()
	if len(key) == 0 || !strings.HasPrefix(message, "cannot ") {
		return message + "; this is not valid TOML"
	}
	name := key[len(key)-1]
	switch {
	case name == "command" && strings.EqualFold(key[0], "tool") && len(key) == 3:
		return `a tool's command is a list of words, such as ["make", "test"] or ["sh", "-c", "make && make test"]`
	case strings.Contains(message, "[]string"):
		return fmt.Sprintf(`%s is a list of strings; write %[1]s = ["..."]`, name)
	case strings.HasSuffix(message, "bool"):
		return fmt.Sprintf("%s is true or false, without quotes", name)
	case strings.HasSuffix(message, "policy.Scalar"):
		return fmt.Sprintf("%s is one number or string", name)
	case strings.HasSuffix(message, "string"):
		return fmt.Sprintf(`%s is one string; write %[1]s = "..."`, name)
	}
	return fmt.Sprintf("%.80q has the wrong shape; the tables are [project], [tool.NAME], [standard], [[predicate]] and [[check]]", strings.Join(key, "."))
}

// locate gives a SettingError in table its place in the file.
func (p *Policy) locate(table []string, err error) error {
	var bad *SettingError
	if !errors.As(err, &bad) {
		return err
	}
	return p.faultAt(append(table, string(bad.Key)), bad.Value, bad.Cause)
}

func (p *Policy) faultAt(key []string, value string, cause error) error {
	line := 1 + strings.Count(p.source[:offsetOf(p.source, key, value)], "\n")
	return fmt.Errorf("%s:%d: %.100s: %w", p.File, line, strings.Join(key, "."), cause)
}

// offsetOf finds value in the list under key, or else the closest thing to it that is written out.
func offsetOf(source string, key []string, value string) (offset uint32) {
	var parser unstable.Parser
	parser.Reset([]byte(source))
	var table []string
	best := 0
	for parser.NextExpression() {
		node := parser.Expression()
		var full []string
		if node.Kind == unstable.KeyValue {
			full = slices.Clone(table)
		}
		var start uint32
		for parts := node.Key(); parts.Next(); {
			full, start = append(full, string(parts.Node().Data)), parts.Node().Raw.Offset
		}
		if node.Kind != unstable.KeyValue {
			table = full
		}
		depth := min(len(full), len(key))
		if depth <= best || !slices.EqualFunc(full[:depth], key[:depth], strings.EqualFold) {
			continue
		}
		best, offset = depth, start
		if node.Kind != unstable.KeyValue || node.Value().Kind != unstable.Array {
			continue
		}
		for items := node.Value().Children(); items.Next(); {
			if item := items.Node(); item.Kind == unstable.String && string(item.Data) == value {
				return item.Raw.Offset
			}
		}
	}
	return offset
}
