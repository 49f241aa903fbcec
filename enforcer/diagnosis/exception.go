package diagnosis

import (
	"slices"
	"strings"
)

// endsInException recognises each runtime's last words together with its exit status,
// so that a trace which a test runner printed along the way does not count.
func endsInException(lines []string, status int) bool {
	if len(lines) == 0 {
		return false
	}
	last := lines[len(lines)-1]
	// followedBy reports whether some line starts with opening, and at most spare of those after it are unindented.
	followedBy := func(opening string, spare int) bool {
		for _, line := range slices.Backward(lines) {
			if strings.HasPrefix(line, opening) {
				return true
			}
			if line[0] != ' ' && line[0] != '\t' && !strings.HasPrefix(line, "Caused by: ") {
				if spare--; spare < 0 {
					return false
				}
			}
		}
		return false
	}
	has := func(start, words string) bool {
		return slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, start) && strings.Contains(line, words) })
	}
	switch status {
	case 1:
		return followedBy("Traceback (most recent call last):", 1) || followedBy(`Exception in thread "main"`, 0) || strings.HasPrefix(last, "Node.js v")
	case 2:
		return has("panic: ", "") && has("goroutine ", "[running") && strings.HasPrefix(last, "\t")
	case 101:
		return has("thread 'main'", " panicked at ") && !has("error: ", "")
	case 134:
		return has("terminate called ", "") || has("libc++abi: terminating", "exception")
	}
	return false
}
