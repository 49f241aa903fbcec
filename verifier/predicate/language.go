package predicate

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bailiff/bailiff/verifier/predicate/internal/clang"
	"github.com/bailiff/bailiff/verifier/predicate/internal/golang"
	"github.com/bailiff/bailiff/verifier/predicate/internal/python"
	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
)

// MaxFileSize is the largest source file, in bytes, that a predicate reads.
const MaxFileSize = 8 << 20

type language struct {
	extensions []string
	mentions   func(source string, target syntax.Target) ([]syntax.Mention, error)
	// reaches is a quick test of whether a file could name what home defines.
	reaches func(content []byte, target syntax.Target) bool
	// foreign keeps the mentions in another file that are about home's name.
	foreign func([]syntax.Mention) []syntax.Mention
}

func languageOf(file string) *language {
	all := func(mentions []syntax.Mention) []syntax.Mention { return mentions }
	for _, l := range []language{
		{[]string{".go"}, golang.Mentions, golang.Reaches, all},
		{[]string{".py"}, python.Mentions, python.Reaches, all},
		{[]string{".c", ".h"}, clang.Mentions, func([]byte, syntax.Target) bool { return true }, clang.Foreign},
	} {
		if l.covers(file) {
			return &l
		}
	}
	return nil
}

func (l *language) covers(file string) bool { return slices.Contains(l.extensions, path.Ext(file)) }

// maxMentions bounds how often a file may have the name, since each mention is read with the statement around it.
const maxMentions = 10_000

func (l *language) read(content string, target syntax.Target) ([]syntax.Mention, error) {
	count := 0
	for word := range strings.FieldsFuncSeq(content, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if word == target.Name {
			count++
		}
	}
	if count > maxMentions {
		return nil, fmt.Errorf("the file names %s more than %d times", target.Name, maxMentions)
	}
	return l.mentions(content, target)
}

// normalise drops a byte-order mark, and ends lines as the compilers do.
func normalise(data []byte) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(data), "\ufeff"))
}

func (p *Predicate) checkOtherFiles(definition *syntax.Mention, source Source) error {
	if definition.Constant || definition.Private && path.Ext(p.file) != ".h" {
		return nil
	}
	for _, file := range source.Paths() {
		if file == p.file || !p.language.covers(file) {
			continue
		}
		data, err := source.Read(file)
		if err != nil {
			return fmt.Errorf("another file could change %s: %w", p.name, err)
		}
		target := syntax.Target{Name: p.name, Home: p.file, File: file}
		if !bytes.Contains(data, []byte(p.name)) || !p.language.reaches(data, target) {
			continue
		}
		mentions, err := p.language.read(normalise(data), target)
		if err != nil {
			return fmt.Errorf("%s names %s and cannot be read", file, p.name)
		}
		for _, m := range p.language.foreign(mentions) {
			if err := disturbs(&m, definition, false); err != nil {
				return fmt.Errorf("%s %w, at %s:%d", p.name, err, file, m.Line)
			}
		}
	}
	return nil
}
