package probe

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

func (t *tree) cmake() receipt.ProjectCommands {
	const file = "CMakeLists.txt"
	lists, ok := t.read(file)
	if !ok {
		return nil
	}
	folder := "build"
	if !t.has("build/CMakeCache.txt") && slices.ContainsFunc(t.source, func(p receipt.Path) bool { return p.Within("build") }) {
		folder = "cmake-build"
	}
	build := "cmake -S . -B " + folder + " && cmake --build " + folder
	commands := receipt.ProjectCommands{
		probed(receipt.CheckBuild, file, build, "cmake -B "+folder+" && cmake --build "+folder, "cmake --build "+folder,
			"cmake -B "+folder+" && make -C "+folder, "make -C "+folder, "mkdir -p "+folder+" && cd "+folder+" && cmake .. && make"),
		probed(receipt.CheckClean, file, "cmake --build "+folder+" --target clean"),
	}
	if lists = strings.ToLower(lists); strings.Contains(lists, "enable_testing") || strings.Contains(lists, "include(ctest") {
		// ctest builds nothing, and passes when it finds no test.
		ctest := "ctest --test-dir " + folder
		test := build + " && " + ctest + " --no-tests=error --output-on-failure"
		commands = append(commands, probed(receipt.CheckTest, file, test, ctest))
	}
	return commands
}

func (t *tree) cargo() receipt.ProjectCommands {
	const file = "Cargo.toml"
	manifest, ok := t.read(file)
	if !ok {
		return nil
	}
	// In a workspace whose root is also a package, plain cargo covers that package alone.
	all := ""
	if strings.Contains(manifest, "[workspace") && (strings.Contains(manifest, "[package") || strings.Contains(manifest, "default-members")) {
		all = " --workspace"
	}
	return receipt.ProjectCommands{
		probed(receipt.CheckBuild, file, "cargo build"+all, "cargo build --workspace", "cargo build --release"+all, "cargo build --all-targets"+all),
		probed(receipt.CheckTest, file, "cargo test"+all, "cargo test --workspace", "cargo test --release"+all),
		probed(receipt.CheckClean, file, "cargo clean"),
	}
}

func (t *tree) golang() receipt.ProjectCommands {
	const file, test = "go.mod", "go test ./..."
	// Over no packages, go only warns.
	if !t.has(file) || !t.anySource(".go") {
		return nil
	}
	var builds, tests []string
	// With one package, naming no folder names them all.
	if !slices.ContainsFunc(t.source, func(p receipt.Path) bool { return path.Ext(string(p)) == ".go" && len(p.Names()) > 1 }) {
		tests = []string{"go test", "go test ."}
		builds = append([]string{"go build", "go build ."}, tests...)
	}
	commands := receipt.ProjectCommands{
		probed(receipt.CheckBuild, file, "go build -o /dev/null ./...", append(builds, test)...),
		probed(receipt.CheckClean, file, "go clean ./..."),
	}
	if t.anySource("_test.go") {
		commands = append(commands, probed(receipt.CheckTest, file, test, tests...))
	}
	return commands
}

func (t *tree) anySource(suffix string) bool {
	return slices.ContainsFunc(t.source, func(p receipt.Path) bool { return strings.HasSuffix(string(p), suffix) })
}

func (t *tree) npm() (commands receipt.ProjectCommands) {
	const file = "package.json"
	content, _ := t.read(file)
	var manifest struct {
		Scripts map[string]json.RawMessage `json:"scripts"`
	}
	// A manifest that does not parse has no scripts.
	_ = json.Unmarshal([]byte(content), &manifest)
	for _, kind := range receipt.CheckKinds() {
		var script string
		if json.Unmarshal(manifest.Scripts[string(kind)], &script) != nil || strings.Contains(script, "no test specified") || onlyPrints(script) {
			continue
		}
		line := "npm run " + string(kind)
		if kind == receipt.CheckTest {
			line = "npm test"
		}
		commands = append(commands, probed(kind, file, line, "yarn "+string(kind), "pnpm "+string(kind)))
	}
	return commands
}
