package check

import (
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// IsTestFile reports whether p is, by its name, part of a project's tests.
func IsTestFile(p receipt.Path) bool {
	names := strings.Split(strings.ToLower(string(p)), "/")
	if slices.ContainsFunc(names[:len(names)-1], func(folder string) bool { return listed("test tests testdata spec __tests__", folder) }) {
		return true
	}
	_, name := p.Split()
	stem := strings.TrimSuffix(name, path.Ext(name))
	words := strings.FieldsFunc(strings.ToLower(stem), func(r rune) bool { return r == '_' || r == '-' || r == '.' })
	return strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests") ||
		slices.ContainsFunc(words, func(word string) bool { return listed("test tests conftest spec", word) })
}

// IsCompiled reports whether p is of a language whose build tools skip work by comparing file times.
func IsCompiled(p receipt.Path) bool {
	return listed(".c .cc .cpp .cxx .h .hh .hpp .s .S .go .java .rs", path.Ext(string(p)))
}

// IsBuildFile reports whether p, by its name, says how a project is built or tested, or what its source is.
func IsBuildFile(p receipt.Path) bool {
	const names = "Makefile makefile GNUmakefile CMakeLists.txt CMakePresets.json Cargo.toml Cargo.lock build.rs go.mod go.sum go.work " +
		"package.json package-lock.json .npmrc tsconfig.json pyproject.toml setup.py setup.cfg tox.ini pytest.ini " +
		"configure configure.ac Makefile.am meson.build build.ninja pom.xml build.gradle build.gradle.kts bailiff.toml .gitignore"
	_, name := p.Split()
	return listed(names, name) || listed(".mk .cmake .bb .bbappend .bbclass", path.Ext(name)) || p.Within(".cargo")
}
