package policy

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// maxKeys bounds the decoder's search for repeated keys, which is quadratic.
const maxKeys = 8192

// keyChecker finds unknown keys in one pass. The decoder's strict mode reads the whole file again for each.
type keyChecker struct {
	file   string
	parser unstable.Parser
	count  int
	faults []error
}

// checkKeys leaves faults of syntax to the decoder.
func (p *Policy) checkKeys() error {
	c := keyChecker{file: p.File}
	c.parser.Reset([]byte(p.source))
	var table []string
	for tableKnown := true; c.goesOn() && c.parser.NextExpression(); {
		if node := c.parser.Expression(); node.Kind != unstable.KeyValue {
			table, tableKnown = c.visit(nil, node)
		} else if tableKnown {
			c.visit(table, node)
		}
	}
	if c.count > maxKeys {
		return fmt.Errorf("%s: more than %d keys", p.File, maxKeys)
	}
	return errors.Join(c.faults...)
}

func (c *keyChecker) goesOn() bool { return c.count <= maxKeys && len(c.faults) < maxFaults }

func (c *keyChecker) visit(table []string, node *unstable.Node) (key []string, known bool) {
	key = slices.Clone(table)
	var last unstable.Range
	for parts := node.Key(); parts.Next(); c.count++ {
		key, last = append(key, string(parts.Node().Data)), parts.Node().Raw
	}
	if advice := adviceOn(key); advice != "" {
		c.faults = append(c.faults, fmt.Errorf("%s:%d: unknown key %.80q; %s", c.file, c.parser.Shape(last).Start.Line, strings.Join(key, "."), advice))
		return key, false
	}
	if node.Kind == unstable.KeyValue {
		c.visitValue(key, node.Value())
	}
	return key, true
}

func (c *keyChecker) visitValue(key []string, value *unstable.Node) {
	for children := value.Children(); c.goesOn() && children.Next(); {
		if child := children.Node(); child.Kind == unstable.KeyValue {
			c.visit(key, child)
		} else {
			c.visitValue(key, child)
		}
	}
}

// adviceOn returns "" for a key that a Policy has, and else what could stand in its place.
func adviceOn(key []string) string {
	shape := reflect.TypeFor[Policy]()
	for depth, name := range key {
		for shape.Kind() == reflect.Pointer || shape.Kind() == reflect.Slice {
			shape = shape.Elem()
		}
		if shape.Kind() == reflect.Map {
			shape = shape.Elem()
			continue
		}
		if shape.Kind() != reflect.Struct {
			return strings.Join(key[:depth], ".") + " takes a value, and has no keys"
		}
		var names []string
		fields := slices.DeleteFunc(reflect.VisibleFields(shape), func(f reflect.StructField) bool { return strings.Trim(f.Tag.Get("toml"), "-") == "" })
		for _, field := range fields {
			names = append(names, field.Tag.Get("toml"))
		}
		switch at := slices.IndexFunc(names, func(known string) bool { return known == strings.ToLower(name) }); {
		case at >= 0:
			shape = fields[at].Type
		case depth == 0:
			return "keys go under [project], [tool.NAME], [standard], [[predicate]] or [[check]]"
		default:
			return fmt.Sprintf("[%.80s] has %s", strings.Join(key[:depth], "."), strings.Join(names, ", "))
		}
	}
	return ""
}
