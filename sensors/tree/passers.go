package tree

import (
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

// withPassers adds to outside the source that the command found and the first listing lacks.
// Someone made it during the run, and if they removed it again no walk shows it.
func (s *Sensor) withPassers(outside, found []receipt.Path) []receipt.Path {
	before := s.root.before
	classifier := source.NewClassifier(before, nil)
	for _, path := range found {
		if !path.Valid() || before.Lookup(path) != nil {
			continue
		}
		if folder, _ := path.Split(); folder != receipt.RootPath && before.Lookup(folder) == nil {
			continue
		}
		if class, _ := classifier.Classify(path, receipt.Entry{}, false); class == receipt.ClassSource {
			outside = append(outside, path)
		}
	}
	slices.Sort(outside)
	return slices.Compact(outside)
}
