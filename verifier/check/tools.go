package check

import (
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// tool describes a program whose first operand, or whose mere name, says what it does.
// Each list is separated by spaces.
type tool struct {
	names string
	// build, test and clean hold its verbs. A dash stands for none.
	build, test, clean string
	// neutral flags cannot weaken a check, nor can the valued ones, whatever their value.
	neutral, valued string
	dry             string
	// scope holds when nothing but those flags is given. The tools that are
	// probed have none: had they covered the project, they would be its command.
	scope scope
}

var tools = []tool{
	{
		names: "go", build: "build", test: "test", clean: "clean", dry: "-n -list -c -count=0",
		neutral: "-v -x -a -race -cover -failfast -json -trimpath -count=1 -o=/dev/null", valued: "-p -timeout -parallel -shuffle",
	},
	{
		names: "cargo", build: "build b check", test: "test t", clean: "clean", dry: "--no-run --list --dry-run",
		neutral: "-q --quiet -v -vv --verbose --offline --locked --frozen --no-fail-fast", valued: "-j --jobs --color",
	},
	{names: "npm yarn pnpm", build: "build", test: "test t", clean: "clean", neutral: "-s --silent", dry: "--dry-run"},
	{names: "cmake", build: "--build", neutral: "-v --verbose --clean-first", valued: "-j --parallel", dry: "-n"},
	{
		names: "ctest", test: "-", neutral: "-V -VV --verbose -Q --output-on-failure --no-tests=error",
		valued: "-j --parallel", dry: "-N --show-only",
	},
	{
		names: "pytest", test: "-", neutral: "-q -qq -v -vv -x -s -ra -rA --quiet --verbose --exitfirst --no-header -p=no:cacheprovider",
		valued: "--tb --color", dry: "--collect-only --co --fixtures --markers --setup-plan --setup-only", scope: whole,
	},
	{names: "unittest", test: "- discover", neutral: "-v -q -b -f --verbose"},
	{names: "ninja", build: "-", test: "test", clean: "clean", neutral: "-v", valued: "-j -k", dry: "-n -t", scope: whole},
	{names: "meson", build: "compile", test: "test", neutral: "-v", valued: "-j", dry: "--list"},
	{names: "mvn mvnw", build: "compile package", test: "test verify", clean: "clean", neutral: "-q -B -o --offline", scope: whole},
	{
		names: "gradle gradlew", build: "build assemble", test: "test check", clean: "clean",
		neutral: "-q --offline --no-daemon", dry: "-m --dry-run", scope: whole,
	},
	{names: "cc c++ gcc g++ clang clang++ rustc javac py_compile", build: "-", dry: "-E -M -MM -### -dumpversion", scope: loose},
	{names: "compileall", build: "-", neutral: "-q -f", scope: loose},
}

func listed(list, word string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// recognise returns nil for a program that it does not know as a way to build, test or clean.
func recognise(program string, args []string) []meaning {
	name := path.Base(program)
	switch {
	case program == "make" || program == "gmake":
		return readMake(args)
	case name == "bitbake":
		return readBitBake(program, args)
	case name == "python" || name == "python3":
		for len(args) > 0 && (args[0] == "-B" || args[0] == "-u") {
			args = args[1:]
		}
		if len(args) < 2 || args[0] != "-m" {
			return nil
		}
		program, args = args[1], args[2:]
	case name == "pytest" || name == "mvnw" || name == "gradlew":
		program = name
	case listed("npm yarn pnpm", program) && len(args) > 1 && listed("run run-script", args[0]):
		args = args[1:]
	}
	for i := range tools {
		if listed(tools[i].names, program) {
			return tools[i].read(program, args)
		}
	}
	return nil
}

func (t *tool) kindOf(verb string) receipt.CheckKind {
	switch {
	case listed(t.build, verb):
		return receipt.CheckBuild
	case listed(t.test, verb):
		return receipt.CheckTest
	case listed(t.clean, verb):
		return receipt.CheckClean
	}
	return ""
}

func (t *tool) read(program string, args []string) []meaning {
	m := meaning{kind: t.kindOf("-"), scope: t.scope, words: []string{program}}
	if len(args) > 0 && t.kindOf(args[0]) != "" {
		m.kind, m.words, args = t.kindOf(args[0]), append(m.words, args[0]), args[1:]
	}
	if m.kind == "" {
		return nil
	}
	verbs := len(m.words)
	for i := 0; i < len(args); i++ {
		flag, _, hasValue := strings.Cut(args[i], "=")
		next := ""
		if i+1 < len(args) {
			next = args[i+1]
		}
		switch {
		case listed(t.dry, flag) || listed(t.dry, args[i]) || listed("--help -h --version", flag):
			m.doubt, m.words = DryRun, append(m.words, args[i])
		case listed(t.neutral, args[i]):
		case listed(t.neutral, args[i]+"="+next):
			i++
		case listed(t.valued, flag):
			if !hasValue && !strings.HasPrefix(next, "-") {
				i++
			}
		case listed(t.valued, "-j") && strings.HasPrefix(flag, "-j") && isNumber(flag[2:]):
		default:
			m.words = append(m.words, args[i])
		}
	}
	if rest := m.words[verbs:]; (m.scope == whole && len(rest) > 0) || (m.scope == loose && !slices.ContainsFunc(rest, namesCode) && program != "compileall") {
		m.scope = part
	}
	return []meaning{m}
}

func namesCode(word string) bool { return IsCode(receipt.Path(word)) }

// IsCode reports whether p is a file that a compiler takes by itself.
func IsCode(p receipt.Path) bool {
	return listed(".c .cc .cpp .cxx .go .java .py .rs", path.Ext(string(p)))
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
