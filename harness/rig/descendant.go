package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Descendant returns a process beneath pid whose command line, with NULs between its words, holds text.
func Descendant(t testing.TB, pid int, text string) *os.Process {
	t.Helper()
	for queue := []int{pid}; len(queue) > 0; queue = queue[1:] {
		if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", queue[0])); queue[0] != pid && strings.Contains(string(line), text) {
			process, _ := os.FindProcess(queue[0]) // it never fails on Unix
			return process
		}
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", queue[0]))
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			for child := range strings.FieldsSeq(string(children)) {
				number, _ := strconv.Atoi(child)
				queue = append(queue, number)
			}
		}
	}
	t.Fatalf("no process beneath %d runs %q", pid, text)
	return nil
}
