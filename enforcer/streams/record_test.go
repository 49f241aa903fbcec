package streams

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
)

func recorded(t *testing.T, secrets receipt.Secrets, output string, chunkSize int) (log string, stream receipt.Stream) {
	name := filepath.Join(t.TempDir(), "log")
	record := NewRecord(secrets, func() (*os.File, error) { return os.Create(name) })
	for rest := bytes.NewBufferString(output); rest.Len() > 0; {
		record.add(rest.Next(chunkSize), nil)
	}
	stream = record.Close()
	content, _ := os.ReadFile(name)
	return string(content), stream
}

func TestSecretsAreMaskedWhereverWritesEnd(t *testing.T) {
	const output, want = "tok token-long toktoken-longtok token-lo", "*** *** ********* ***en-lo"
	for size := 1; size <= len(output); size++ {
		log, stream := recorded(t, receipt.NewSecrets("tok", "token-long"), output, size)
		if log != want || stream != (receipt.Stream{Size: int64(len(want)), Content: receipt.Sum([]byte(want))}) {
			t.Errorf("in writes of %d bytes: %q, %v", size, log, stream)
		}
	}
}

func TestLogKeepsBothEndsOfALongStream(t *testing.T) {
	for _, size := range []int{logHead, logHead + 10, logHead + logTail, logHead + logTail + 7, 5 * logHead} {
		output := "start" + strings.Repeat("x", size-len("startend")) + "end"
		log, stream := recorded(t, nil, output, 100_000)
		whole := size <= logHead+logTail
		if (log == output) != whole || len(log) > logHead+logTail+100 || !strings.HasPrefix(log, "start") || !strings.HasSuffix(log, "end") {
			t.Errorf("%d bytes gave a log of %d", size, len(log))
		}
		if stream.Content != receipt.Sum([]byte(output)) {
			t.Errorf("%d bytes: the digest is not that of the whole stream", size)
		}
	}
}
