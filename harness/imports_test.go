package harness

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
)

const module = "github.com/bailiff/bailiff/"

func within(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return receipt.Within(path, folder) })
}

// The files are parsed rather than listed, so that those for other systems count too.
func TestEachFolderImportsOnlyWhatItMay(t *testing.T) {
	everything := []string{"receipt", "verifier", "sensors", "enforcer", "harness", "corpus", "cmd"}
	mayImport := map[string][]string{
		"receipt": nil, "corpus": nil, "docs": nil, "verifier": {"receipt"}, "sensors": {"receipt"},
		"enforcer": {"receipt", "verifier", "sensors/protocol"}, "harness": everything, "cmd": everything,
	}
	runsOrConnects := []string{"os/exec", "net/http", "plugin"}
	tree := os.DirFS("..")
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		if entry.IsDir() && (entry.Name()[0] == '.' || slices.Contains([]string{"bin", "dist", "testdata", "node_modules"}, entry.Name())) {
			return fs.SkipDir
		}
		top, _, _ := strings.Cut(path, "/")
		allowed, known := mayImport[top]
		if !known && (entry.IsDir() || strings.HasSuffix(path, ".go")) {
			t.Errorf("%s is not one of the top-level folders", path)
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", path), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if (own && !within(imported, append(allowed, top))) || ((top == "receipt" || top == "verifier") && within(imported, runsOrConnects)) {
				t.Errorf("%s imports %s", path, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestProgramsLinkOnlyWhatTheyMay(t *testing.T) {
	heavy := []string{
		"net/http", "cel.dev", "google.golang.org/protobuf", "github.com/modelcontextprotocol",
		"github.com/transparency-dev/tessera", "github.com/containerd/cgroups",
	}
	testOnly := []string{"harness", "corpus", "receipt/receipttest", "testing"}
	for program, forbidden := range map[string][]string{
		"bailiff":        slices.Concat(heavy, testOnly),
		"bailiff-verify": slices.Concat(heavy, testOnly, []string{"enforcer", "sensors"}),
	} {
		linked, err := exec.Command("go", "list", "-deps", module+"cmd/"+program).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, dependency := range strings.Fields(string(linked)) {
			if within(strings.TrimPrefix(dependency, module), forbidden) {
				t.Errorf("%s links %s", program, dependency)
			}
		}
	}
}
