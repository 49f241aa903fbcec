package state

import (
	"os"

	"github.com/bailiff/bailiff/receipt"
)

// Stream names one of a command's outputs.
type Stream string

// Stdout also covers Stderr when both went to one place.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

// LogsName is the folder of stored output.
const LogsName = "logs"

// LogFile returns where a run's output is stored. A silent stream has no file.
func (f Folder) LogFile(id receipt.RunID, stream Stream) string {
	return f.Path(LogsName, string(id)+"."+string(stream))
}

// CreateLog opens the stream's log for writing.
func (r *Run) CreateLog(stream Stream) (file *os.File, err error) {
	err = inFolder(r.State.LogFile(r.ID, stream), func(name string) error {
		file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		return err
	})
	return file, err
}

// RemoveLogs deletes whichever logs the run has.
func (f Folder) RemoveLogs(id receipt.RunID) {
	_ = os.Remove(f.LogFile(id, Stdout))
	_ = os.Remove(f.LogFile(id, Stderr))
}
