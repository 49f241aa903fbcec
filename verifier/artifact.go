package verifier

import (
	"fmt"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

// What CheckArtifact can find.
const (
	CodeNotProduced     Code = "artifact_not_produced"
	CodeArtifactUnknown Code = "artifact_unknown"
)

// Artifact is a file that the reader holds. Only its bytes matter, so it may have been renamed.
type Artifact struct {
	Name    string
	Content receipt.Digest
}

// Products returns the regular files that the run wrote and left behind, apart from scratch and git's own.
func (r *Report) Products() []Artifact {
	var products []Artifact
	for i := range r.Effects {
		if e := &r.Effects[i]; e.wroteFile() && !e.Content.IsZero() && e.Change.Class != receipt.ClassGit && r.Action.Declaration.Lands(e.Change) {
			products = append(products, Artifact{e.Target, e.Content})
		}
	}
	return products
}

// InRoot reports whether the effect's target is a path in the root.
func (e *Effect) InRoot() bool { return e.Kind.OnFile() || e.Kind == EffectTouch }

func (e *Effect) wroteFile() bool {
	return (e.Kind == receipt.EffectCreate || e.Kind == receipt.EffectModify) && e.Change != nil && e.Change.After.Type == receipt.File
}

// CheckArtifact holds if the run wrote a file with the artifact's bytes. Pass the answer to Require.
func (r *Report) CheckArtifact(artifact Artifact) Verdict {
	unknown := func(detail string) Verdict {
		return verdict.Unknown(Finding{Code: CodeArtifactUnknown, Target: artifact.Name, Detail: detail})
	}
	if !r.Counted(receipt.RoleTreeDiff) {
		return unknown("the receipt has no complete list of the files that the run wrote")
	}
	answer := verdict.Reject(Finding{
		Code: CodeNotProduced, Target: artifact.Name, Detail: fmt.Sprintf("the run wrote no file with sha256:%s", artifact.Content),
	})
	for i := range r.Effects {
		e := &r.Effects[i]
		same := e.Content == artifact.Content && !e.Content.IsZero()
		switch {
		case same && e.wroteFile():
			return verdict.Held(Assumption{Kind: "artifact", Detail: fmt.Sprintf(
				"%s has the bytes that the run wrote to %s; the run may have copied them from a file it could read.", artifact.Name, e.Target)})
		case same && e.Kind == EffectTouch:
			answer = unknown(fmt.Sprintf("%s had these bytes before the run, and no write to it was seen", e.Target))
		}
	}
	return answer
}
