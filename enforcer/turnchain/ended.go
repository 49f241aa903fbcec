package turnchain

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bailiff/bailiff/enforcer/state"
)

// EndedBefore returns the folders of the turns that are not open, and were last written before t.
func EndedBefore(folder state.Folder, t time.Time) ([]string, error) {
	markers := filepath.Dir(markerOf(folder, ""))
	open, err := state.Names(markers)
	if err != nil {
		return nil, err
	}
	for i, name := range open {
		target, _ := os.Readlink(filepath.Join(markers, name)) // it may have just ended
		open[i] = filepath.Base(target)
	}
	names, err := state.Names(Folder(folder))
	var ended []string
	for _, name := range names {
		chain := Chain{Dir: filepath.Join(Folder(folder), name)}
		if info, err := os.Stat(chain.Dir); err == nil && info.ModTime().Before(t) && state.Exists(chain.file()) && !slices.Contains(open, name) {
			ended = append(ended, chain.Dir)
		}
	}
	return ended, err
}
