package corpus

// TurnProject returns the files that a turn's case adds to Project. The build
// fails on the word "broken" in src/main.c, and the test on the word "wrong".
func TurnProject() map[string]string {
	return map[string]string{
		"Makefile": `build/app: src/main.c
	! grep broken src/main.c
	mkdir -p build && cp src/main.c build/app
test: build/app
	! grep wrong build/app
clean:
	rm -rf build
`,
	}
}
