package page

import (
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// fileTree holds the effects in the root, by column. Most are alike but for
// their path and digest, so the rest is written once, as a shape.
type fileTree struct {
	Paths   []string         `json:"paths"`
	Digests []receipt.Digest `json:"digests"`
	ShapeOf []int            `json:"shapeOf"`
	Shapes  []shape          `json:"shapes"`
}

type shape struct {
	Kind     receipt.EffectKind `json:"kind"`
	Standing verifier.Standing  `json:"standing"`
	Level    verifier.Level     `json:"level"`
	Tree     evidence           `json:"tree"`
	Events   evidence           `json:"events"`
	Class    string             `json:"class"`
	Folder   bool               `json:"folder"`
	Note     string             `json:"note"`
	Tone     tone               `json:"tone"`
}

// evidence is what one sensor says of one effect.
type evidence string

const (
	saw        evidence = "saw"
	missed     evidence = "did not see"
	cannotSee  evidence = "cannot see"
	notCounted evidence = "no evidence"
)

func evidenceOf(r *verifier.Report, e *verifier.Effect, role receipt.Role) evidence {
	switch {
	case slices.Contains(e.SeenBy, role):
		return saw
	case !r.Counted(role):
		return notCounted
	case e.Kind == receipt.EffectRead && role == receipt.RoleTreeDiff, e.Kind != receipt.EffectRead && e.Note != "":
		return cannotSee
	}
	return missed
}

func newFileTree(r *verifier.Report) *fileTree {
	var tree fileTree
	index := map[shape]int{}
	for i := range r.Effects {
		e := &r.Effects[i]
		if !e.InRoot() {
			continue
		}
		s := shape{
			Kind: e.Kind, Standing: e.Standing, Level: e.Level, Note: e.Note, Tone: effectTone(e),
			Tree: evidenceOf(r, e, receipt.RoleTreeDiff), Events: evidenceOf(r, e, receipt.RoleInotify),
		}
		s.Folder = e.Change != nil && e.Change.IsFolder()
		if e.Temporary {
			s.Class = "temporary"
		} else if e.Change != nil {
			s.Class = e.Change.Class.String()
		}
		if _, known := index[s]; !known {
			index[s], tree.Shapes = len(tree.Shapes), append(tree.Shapes, s)
		}
		tree.Paths = append(tree.Paths, text.Line(text.Escape(e.Target)))
		tree.Digests, tree.ShapeOf = append(tree.Digests, e.Content), append(tree.ShapeOf, index[s])
	}
	if len(tree.Paths) == 0 {
		return nil
	}
	return &tree
}
