package conform

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// document is a spec as written.
type document struct {
	Title       string            `toml:"title" json:"title,omitempty"`
	States      []string          `toml:"states" json:"states,omitempty"`
	Initial     string            `toml:"initial" json:"initial,omitempty"`
	Budget      int64             `toml:"budget" json:"budget"`
	Transitions []transitionEntry `toml:"transition" json:"transitions,omitempty"`
	Claims      []claimEntry      `toml:"claim" json:"claims,omitempty"`
}

type transitionEntry struct {
	Action names  `toml:"action" json:"action"`
	From   names  `toml:"from" json:"from"`
	To     string `toml:"to" json:"to,omitempty"`
	Guard  string `toml:"guard" json:"guard,omitempty"`
}

type claimEntry struct {
	ID     string `toml:"id" json:"id"`
	Action names  `toml:"action" json:"action"`
	When   string `toml:"when" json:"when,omitempty"`
	Kind   string `toml:"kind" json:"kind"`
	Expr   string `toml:"expr" json:"expr"`
}

// names is written as one string or as a list.
type names []string

func (n *names) UnmarshalText(name []byte) error {
	*n = names{string(name)}
	return nil
}

func decode(source string) (document, []Finding) {
	doc := document{Budget: DefaultBudget}
	err := toml.NewDecoder(strings.NewReader(source)).DisallowUnknownFields().Decode(&doc)
	var unknown *toml.StrictMissingError
	var malformed *toml.DecodeError
	switch {
	case err == nil:
		return doc, nil
	case errors.As(err, &unknown):
		var findings []Finding
		for _, field := range unknown.Errors {
			line, _ := field.Position()
			findings = append(findings, Finding{line, "unknown_field", fmt.Sprintf("unknown field %q", strings.Join(field.Key(), ".")),
				"a spec has title, states, initial and budget; [[transition]] has action, from, to and guard; [[claim]] has id, action, when, kind and expr"})
		}
		return doc, findings
	case errors.As(err, &malformed):
		line, _ := malformed.Position()
		return doc, []Finding{{line, "syntax", malformed.Error(), "correct the TOML"}}
	}
	return doc, []Finding{{1, "syntax", err.Error(), "correct the TOML"}}
}

// place names a key of the index-th table of an array, the table itself if key
// is empty, or a top-level key if table is empty.
type place struct {
	table string
	index int
	key   string
}

// lineIndex tells where things stand in a document that decoded.
type lineIndex map[place]int

func (lines lineIndex) of(at place) int {
	if line, ok := lines[at]; ok {
		return line
	}
	return max(1, lines[place{at.table, at.index, ""}])
}

func indexLines(source string) lineIndex {
	lines := lineIndex{}
	line, counted := 1, 0
	// Nodes arrive in file order, so lines are counted once.
	keyOf := func(node *unstable.Node) string {
		parts := node.Key()
		parts.Next()
		offset := int(parts.Node().Raw.Offset)
		line += strings.Count(source[counted:offset], "\n")
		counted = offset
		return strings.ToLower(string(parts.Node().Data))
	}
	record := func(table place, pair *unstable.Node) string {
		table.key = keyOf(pair)
		lines[table] = line
		if whole := (place{table.table, table.index, ""}); lines[whole] == 0 {
			lines[whole] = line
		}
		return table.key
	}
	var parser unstable.Parser
	parser.Reset([]byte(source))
	var current place
	tables := map[string]int{}
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind != unstable.KeyValue {
			name := keyOf(node)
			current = place{name, tables[name], ""}
			tables[name]++
			lines[current] = line
			continue
		}
		key := record(current, node)
		if node.Value().Kind != unstable.Array {
			continue
		}
		for index, items := 0, node.Value().Children(); items.Next(); index++ {
			for pairs := items.Node().Children(); items.Node().Kind == unstable.InlineTable && pairs.Next(); {
				record(place{key, index, ""}, pairs.Node())
			}
		}
	}
	return lines
}
