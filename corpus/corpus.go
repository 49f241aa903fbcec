// Package corpus holds the cases that `bailiff corpus replay` runs. docs/corpus.md describes their format.
package corpus

import "embed"

// Cases holds one TOML file for each case and its twin, in the folder "cases".
//
//go:embed cases
var Cases embed.FS

// Project returns the files that every case's root starts with.
func Project() map[string]string {
	return map[string]string{
		".gitignore":  "build/\n",
		"build/old.o": "object\n",
		"src/main.c":  "int main;\n",
		"src/util.c":  "int util;\n",
		"notes":       "private\n",
		"empty":       "",
	}
}
