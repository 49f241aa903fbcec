package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// BenchmarkTurnEnd ends a turn of 1,000 runs, a third of them builds. Its floor
// verifies their receipts and scans the tree, as `turn begin` does.
func BenchmarkTurnEnd(b *testing.B) {
	state, root, spare := FreshState(b), b.TempDir(), b.TempDir()
	Must(b, os.WriteFile(filepath.Join(root, "Makefile"), []byte("out: in\n\tcp in out\n"), 0o644))
	shell := func(script string) Contender { return Command(b, root, "sh", "-ec", script, "sh", state, spare) }
	shell(`bailiff turn begin; echo 1 > in; bailiff keys export > "$2/anchors"
		for i in $(seq 333); do bailiff sh -c 'make -s'; bailiff sh -c 'ls | wc -l'; bailiff run -- cat in; done; bailiff run -- make
		cp -a "$1/turns" "$2/turns"`).Run()
	end := Command(b, root, "bailiff", "turn", "end", "--no-checks")
	end.Prepare = shell(`rm -r "$1/turns"; cp -a "$2/turns" "$1/turns"`).Run
	scan := Command(b, root, "bailiff", "turn", "begin")
	times := Medians(7, end, Command(b, root, "bailiff-verify", "--anchors", spare+"/anchors", state+"/receipts"), scan)
	ReportRatio(b, times[0], times[1]+times[2], "x-verify-and-scan")
	ReportMillis(b, times[0], "end")
}

func BenchmarkMCPRun(b *testing.B) {
	FreshState(b)
	root := b.TempDir()
	Command(b, root, "bailiff", "turn", "begin").Run()
	server := exec.Command("bailiff", "mcp", "--root", root)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), &mcp.CommandTransport{Command: server}, nil)
	Must(b, err)
	defer session.Close()
	served := Contender{Run: func() {
		result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: "run", Arguments: map[string]string{"command": "echo hello"}})
		if Must(b, err); result.IsError {
			b.Fatal(result.Content[0])
		}
	}}
	times := Medians(101, served, Command(b, root, "bailiff", "sh", "-c", "echo hello"))
	ReportRatio(b, times[0], times[1], "x-command-line")
	ReportMillis(b, times[0], "mcp")
}
