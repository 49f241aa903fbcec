package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
)

// helloProject is the project that the docs' commands are typed in.
var helloProject = map[string]string{
	"main.c": "int main(void) { return 0; }\n", ".gitignore": "/app\n",
	"Makefile": "app: main.c\n\tcc -o app main.c\ntest: app\n\t./app\n",
}

func read(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", file))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// blocks returns a page's fenced blocks in one language.
func blocks(t *testing.T, page, language string) []string {
	t.Helper()
	var found []string
	for _, block := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(read(t, page), -1) {
		found = append(found, block[1])
	}
	if len(found) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return found
}

// script joins commands into a script in which each must exit 0, or as its "# exits N" says.
func script(commands ...string) string {
	return "set -ex\n" + regexp.MustCompile(`(?m)^(.*?) +# exits (\d+).*$`).
		ReplaceAllString(strings.Join(commands, ""), `status=0; $1 || status=$$?; [ $$status = $2 ]`)
}

func TestCommandsInTheDocsWork(t *testing.T) {
	// The README's first block builds and tests the checkout, which `make test-dist` does in a clone.
	commands := map[string][]string{"README": blocks(t, "README.md", "sh")[1:]}
	for _, page := range []string{"developers", "ci", "auditors", "verify", "exports"} {
		commands[page] = blocks(t, "docs/"+page+".md", "sh")
	}
	for page, typed := range commands {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			p := rig.NewProject(t, helloProject)
			p.Must(os.CopyFS(filepath.Join(p.Root, "docs/example"), os.DirFS("../docs/example")))
			p.Commit()
			if done := p.Exec("sh", "-c", script(typed...)); done.Status != 0 {
				t.Error(done.Stderr)
			}
		})
	}
}
