// Package diagnosis reads a command's error output for the reason that it
// failed: a sanitizer's report, an uncaught exception, or something that the
// sandbox withheld. All of that is the program's own word.
package diagnosis

import (
	"bytes"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

const (
	// tailSize is how much of the end of the output is kept.
	tailSize = 64 << 10
	// maxLine is how far an unfinished line is waited for.
	maxLine = 4 << 10
)

// Scanner is an io.Writer that remembers what matters in a stream of any length. The zero value is ready.
type Scanner struct {
	tail []byte
	// scanned is how much of tail has been searched for a sanitizer's report.
	scanned int
	report  receipt.Fault
}

func (s *Scanner) Write(output []byte) (int, error) {
	s.tail = append(s.tail, output...)
	end := len(s.tail) - len(output) + bytes.LastIndexByte(output, '\n') + 1
	if !bytes.Contains(output, []byte{'\n'}) || len(s.tail)-end > maxLine {
		end = max(s.scanned, len(s.tail)-maxLine)
	}
	s.scan(end)
	if extra := len(s.tail) - tailSize; extra > tailSize {
		s.tail, s.scanned = append(s.tail[:0], s.tail[extra:]...), s.scanned-extra
	}
	return len(output), nil
}

func (s *Scanner) scan(end int) {
	if s.report == "" {
		s.report = sanitizerReport(s.tail[s.scanned:end])
	}
	s.scanned = end
}

// Claim returns what the output says went wrong, once the command has ended.
func (s *Scanner) Claim(outcome *receipt.Outcome) receipt.Fault {
	if s.scan(len(s.tail)); s.report != "" {
		return s.report
	}
	if !outcome.Succeeded() && endsInException(s.lines(), outcome.ExitCode) {
		return receipt.FaultException
	}
	return ""
}

// lines returns the last lines that are not blank, without a terminal's colours and carriage returns.
func (s *Scanner) lines() []string {
	var lines []string
	for line := range strings.Lines(string(s.tail)) {
		if line = strings.TrimRight(withoutColour(line), " \r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func withoutColour(line string) string {
	var plain strings.Builder
	for {
		before, code, found := strings.Cut(line, "\x1b[")
		if plain.WriteString(before); !found {
			return plain.String()
		}
		line = strings.TrimPrefix(strings.TrimLeft(code, "0123456789;"), "m")
	}
}
