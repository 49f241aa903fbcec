package check

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/bailiff/bailiff/receipt"
)

var failureLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:g?make(?:\[\d+\])?: (?:\*\*\*|\[.*\] Error \d+ \(ignored\))` +
		`|(?:--- )?FAIL\b|FAILED\b|BUILD FAILED|\[ERROR\] |ERROR: |CMake Error|npm (?:ERR!|error)|ninja: build stopped` +
		`|error(?:\[E\d+\])?: |test result: FAILED|The following tests FAILED|# fail [1-9]` +
		`|[= ]*[1-9]\d* (?:failed|errors?)\b.* in [\d.]+s` +
		`|\S+:\d+:\d+: (?:fatal )?error: |\S+\.go:\d+:\d+: )`)
})

// trouble is short of a failure, and still no pass. The shell says these of a tool that never got to speak.
var trouble = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\*\*\* |not remade|not found|No such file|denied|Killed|Terminated|Aborted|Segmentation fault`)
})

// successLine matches the last line of go test, cargo, pytest and unittest when they pass.
var successLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:ok|\?) +\t|test result: ok\.|Finished .* target|[= ]*[1-9]\d* passed\b.* in [\d.]+s|OK(?: \(skipped=\d+\))?$)`)
})

// ReadOutput says what a run's output tells of a check whose status is lost. Only a whole output can tell of a pass.
func ReadOutput(output []byte, whole bool) receipt.OutputSays {
	output = bytes.TrimSpace(output)
	switch last := output[bytes.LastIndexByte(output, '\n')+1:]; {
	case failureLine().Match(output):
		return receipt.OutputFails
	case !whole || trouble().Match(output):
		return 0
	case successLine().Match(last):
		return receipt.OutputPasses
	}
	return receipt.OutputCalm
}
