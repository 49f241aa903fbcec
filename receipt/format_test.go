package receipt_test

import (
	"bytes"
	"flag"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
)

var update = flag.Bool("update", false, "rewrite the files in docs/example")

func TestExampleReceiptKeepsItsBytes(t *testing.T) {
	run := receipttest.New("make", "all").Read("main.c").Create("out/app", receipt.ClassOutput, "hello\n").
		Modify("out/main.o", receipt.ClassOutput, "object\n").Start(0, "cc", "main.c").Connect("example.com")
	for name, content := range map[string][]byte{"build.receipt": run.Seal(), "anchors": []byte(receipttest.AnchorsFile())} {
		file := "../docs/example/" + name
		if *update {
			must(0, os.WriteFile(file, content, 0o644))
		}
		if !bytes.Equal(must(os.ReadFile(file)), content) {
			t.Errorf("%s: the format changed; if that is meant, run this test with -update", file)
		}
	}
}

// Each struct has the rule of its name in docs/format.md, with the same keys, optional keys and types.
func TestCDDLDescribesTheStructs(t *testing.T) {
	rules := map[string]string{}
	uncommented := regexp.MustCompile(` *;.*`).ReplaceAllString(string(must(os.ReadFile("../docs/format.md"))), "")
	for _, rule := range regexp.MustCompile(`(?m)^([a-z-]+) += (.*(?:\n[ }\]].*)*)`).FindAllStringSubmatch(uncommented, -1) {
		rules[rule[1]] = strings.Join(strings.Fields(rule[2]), " ")
	}
	var conform func(goType reflect.Type, cddl string)
	conform = func(goType reflect.Type, cddl string) {
		for rules[cddl] != "" {
			cddl = rules[cddl]
		}
		wants := func(pattern string) {
			if !regexp.MustCompile(pattern).MatchString(cddl) {
				t.Errorf("%s is described as %q", goType, cddl)
			}
		}
		switch kind := goType.Kind(); {
		case kind == reflect.Pointer:
			conform(goType.Elem(), cddl)
		case kind == reflect.String || kind == reflect.Array || goType == reflect.TypeFor[[]byte]():
			wants(`^(bstr|')`)
		case kind == reflect.Bool:
			wants(`^true$`)
		case kind == reflect.Slice:
			wants(`^\[[*+] [a-z-]+\]$`)
			conform(goType.Elem(), strings.Trim(cddl, "[*+ ]"))
		case kind != reflect.Struct:
			wants(`^(u?int|[0-9&])`)
		default:
			fields := slices.Collect(goType.Fields())
			if fields[0].Name == "_" {
				fields = fields[1:]
				wants(`^\[`)
			}
			entries := strings.Split(strings.Trim(cddl[1:max(len(cddl)-1, 1)], " ,"), ", ")
			if len(entries) != len(fields) {
				t.Errorf("%s has %d fields, and is described as %q", goType, len(fields), cddl)
				return
			}
			for i, field := range fields {
				label, member, _ := strings.Cut(entries[i], ": ")
				key, options, keyed := strings.Cut(field.Tag.Get("cbor"), ",")
				if strings.Contains(options, "omit") {
					key = "? " + key
				}
				if keyed && label != key {
					t.Errorf("%s.%s has the key %q, and is described as %q", goType, field.Name, key, entries[i])
				}
				conform(field.Type, member)
			}
		}
	}
	conform(reflect.TypeFor[receipt.Receipt](), "receipt")
	conform(reflect.TypeFor[receipt.Statement](), "statement")
	conform(reflect.TypeFor[receipt.Record](), "record")
}
