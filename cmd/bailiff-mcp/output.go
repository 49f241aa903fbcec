package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// The bounds on what one result shows.
const (
	outputHead = 4 << 10
	outputTail = 12 << 10
	maxItems   = 20
	maxItem    = 400
)

// output returns the start and the end of what a run printed.
func (s *server) output(report *verifier.Report) string {
	readForbidden := func(e verifier.Effect) bool { return e.Kind == receipt.EffectRead && !e.Declared() }
	doubtful := !report.Counted(receipt.RoleInotify) || report.Conduct.State() != verifier.Verified || slices.ContainsFunc(report.Effects, readForbidden)
	if (len(report.Action.Declaration.Read) > 0 && doubtful) || report.HasGap(verifier.CodeUnguardedRead) {
		return "[withheld: the command may have read a file that the operator does not let you read]"
	}
	log, err := os.Open(s.base.State.LogFile(report.ID, state.Stdout))
	if err != nil {
		return "" // a silent run has no log
	}
	defer log.Close()
	size, _ := log.Seek(0, io.SeekEnd)
	part := func(from, length int64) string {
		data, _ := io.ReadAll(io.NewSectionReader(log, from, length))
		return strings.ToValidUTF8(string(data), "\ufffd")
	}
	if size <= outputHead+outputTail {
		return part(0, size)
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", part(0, outputHead), report.Receipt.Outcome.Stdout.Size-outputHead-outputTail, part(size-outputTail, outputTail))
}

// firstFew bounds a list of untrusted lines.
func firstFew(lines []string) []string {
	few := []string{}
	for _, line := range lines[:min(len(lines), maxItems)] {
		few = append(few, text.Line(text.Clip(line, maxItem)))
	}
	if len(lines) > maxItems {
		few = append(few, fmt.Sprintf("and %d more", len(lines)-maxItems))
	}
	return few
}
