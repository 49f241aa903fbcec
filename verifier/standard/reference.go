package standard

import (
	"regexp"
	"slices"
	"strings"
)

// Reference is a place where a text names a provision or a section.
type Reference struct {
	// Name is a label such as "Rule 4.2-1" or "4.2-1", or a section such as "§4.2".
	Name       string
	Start, End int
	// Provisions are those that a label could mean, or those in and under a section.
	Provisions []*Provision
	Section    bool
	// Missing is set if the document holds nothing by that name.
	Missing bool
}

// Ambiguous reports whether the label names more than one provision.
func (r *Reference) Ambiguous() bool { return !r.Section && len(r.Provisions) > 1 }

const (
	citedOrdinal  = `(?:[\pL\d_]+(?:[-.‐‑–][\pL\d_]+)*[-‐‑–]u?\d+[a-z]?|` + ordinalPattern + `)(?:#\d+)?\b`
	citedSection  = `(?:\d+|[A-Z])(?:\.\d+)*\b`
	listSeparator = `^(?:, and |, or |, | and | or )`
)

var (
	referenceStart = regexp.MustCompile(`\b(` + rolePattern + `)(s?)[\s\x{a0}]+(` + citedOrdinal + `)` +
		`|(§(§?)[\s\x{a0}]*|\b(?:[Ss]ection|[Cc]lause|Appendix|Annex)(s?)[\s\x{a0}]+)(` + citedSection + `)` +
		`|\b(?:\d+|[A-Z])(?:\.\d+)+[-‐‑–]u?\d+\b`)
	nextOrdinal = regexp.MustCompile(listSeparator + `(` + citedOrdinal + `)`)
	nextSection = regexp.MustCompile(listSeparator + `(` + citedSection + `)`)
	// The names that follow these belong to another document.
	otherAfter  = regexp.MustCompile(`^,? (?:of|in) (?:the )?(\[[^\]]+\]|RFC ?\d+|[A-Z"])`)
	otherBefore = regexp.MustCompile(`(\[[^\]]+\]|RFC ?\d+)[,:]? \(?$`)
)

// References finds what s cites in this document. It leaves out what s cites in others.
func (d *Document) References(s string) []Reference {
	var found []Reference
	for _, m := range referenceStart.FindAllStringSubmatchIndex(s, -1) {
		if len(found) > 0 && m[0] < found[len(found)-1].End {
			continue
		}
		group := func(n int) string { return s[max(0, m[2*n]):max(0, m[2*n+1])] }
		var list []Reference
		switch {
		case group(1) != "":
			role := string(roleNamed(group(1))) + " "
			list = readList(s, m[0], m[1], group(3), group(2) != "", nextOrdinal, func(ordinal string) Reference { return d.labelled(role + ordinal) })
		case group(4) != "":
			list = readList(s, m[0], m[1], group(7), group(5)+group(6) != "", nextSection, d.section)
		default:
			// Without a role it may be a version or a range, so it counts only if it resolves.
			if bare := d.labelled(group(0)); !bare.Missing {
				bare.Start, bare.End = m[0], m[1]
				list = []Reference{bare}
			}
		}
		if len(list) > 0 && !d.elsewhere(s[max(0, m[0]-40):m[0]], s[list[len(list)-1].End:]) {
			found = append(found, list...)
		}
	}
	return found
}

// readList reads "Rules 1, 2 and 3", whose first name spans s[start:end].
func readList(s string, start, end int, name string, plural bool, next *regexp.Regexp, resolve func(string) Reference) []Reference {
	var list []Reference
	for {
		reference := resolve(name)
		reference.Start, reference.End = start, end
		list = append(list, reference)
		match := next.FindStringSubmatch(s[end:min(len(s), end+80)])
		if match == nil || !plural {
			return list
		}
		name, end = match[1], end+len(match[0])
		start = end - len(name)
	}
}

func (d *Document) labelled(name string) Reference {
	provisions := d.Resolve(name)
	return Reference{Name: plainSpelling(name), Provisions: provisions, Missing: provisions == nil}
}

func (d *Document) section(id string) Reference {
	reference := Reference{Name: "§" + id, Section: true, Missing: true}
	for _, start := range d.starts(id) {
		if section := d.Sections[start]; reference.Missing {
			reference = Reference{Name: "§" + section.ID, Section: true, Provisions: section.nested}
		} else {
			reference.Provisions = append(reference.Provisions, section.nested...)
		}
	}
	return reference
}

// Lookup resolves a name that a person typed: a label, else a section.
func (d *Document) Lookup(name string) Reference {
	if reference := d.labelled(name); !reference.Missing {
		return reference
	}
	if reference := d.section(name); !reference.Missing {
		return reference
	}
	return Reference{Name: name, Missing: true}
}

func (d *Document) elsewhere(before, after string) bool {
	after = after[:min(len(after), 80)]
	return slices.ContainsFunc([][]string{otherAfter.FindStringSubmatch(after), otherBefore.FindStringSubmatch(before)}, func(match []string) bool {
		if match == nil {
			return false
		}
		squeezed := func(s string) string { return strings.NewReplacer(" ", "", "[", "", "]", "").Replace(s) }
		named := squeezed(match[1]) == squeezed(d.Title) || strings.HasPrefix(after[min(len(after), len(match[0])-1):], d.Title)
		return d.Title == "" || !named
	})
}
