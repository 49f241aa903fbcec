package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	top, _ := filepath.Glob("../*.md")
	docs, _ := filepath.Glob("../docs/*.md")
	code := regexp.MustCompile("(?ms)^```.*?^```|`[^`\n]*`")
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading, punctuation := regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	for _, page := range append(top, docs...) {
		for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(read(t, page[len("../"):]), ""), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			content, _ := os.ReadFile(target)
			isFragment := func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == found[2]
			}
			if _, err := os.Stat(target); err != nil || (found[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(content), -1), isFragment)) {
				t.Errorf("%s: nothing is at %s", page, found[0][1:])
			}
		}
	}
}
