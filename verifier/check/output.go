package check

import (
	"regexp"
	"sync"
)

var failureLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:g?make(?:\[\d+\])?: (?:\*\*\*|\[.*\] Error \d+ \(ignored\))` +
		`|(?:--- )?FAIL\b|FAILED\b|BUILD FAILED|\[ERROR\] |ERROR: |CMake Error|npm (?:ERR!|error)|ninja: build stopped` +
		`|error(?:\[E\d+\])?: |test result: FAILED|The following tests FAILED|# fail [1-9]` +
		`|[= ]*[1-9]\d* (?:failed|errors?)\b.* in [\d.]+s` +
		`|\S+:\d+:\d+: (?:fatal )?error: |\S+\.go:\d+:\d+: )`)
})

// OutputFails reports whether output holds a line by which a build or test tool announces failure.
func OutputFails(output []byte) bool { return failureLine().Match(output) }
