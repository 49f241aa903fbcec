package page

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/logproof"
	"github.com/bailiff/bailiff/verifier/review"
)

// Dropped is a file that a reader gave the verifier page.
type Dropped struct {
	Name    string
	Content []byte
}

// Answer is what the verifier page shows.
type Answer struct {
	Status  string   `json:"status"`
	Refused bool     `json:"refused"`
	Sheets  []*Sheet `json:"sheets"`
}

func (d Dropped) isProof() bool { return strings.HasSuffix(d.Name, logproof.Suffix) }

// GradeDropped takes each text file that names a key as anchors, each
// NAME.tlog-proof as a proof to demand of NAME, and any other file as a receipt.
func GradeDropped(files []Dropped) Answer {
	var anchors []receipt.Anchor
	var sources []string
	var documents []Dropped
	for _, file := range files {
		content, isAnchors := anchorsText(file)
		if !isAnchors {
			documents = append(documents, file)
			continue
		}
		set, err := receipt.ParseAnchors(content)
		if err != nil {
			return refusal("%s: %v", file.Name, err)
		}
		anchors, sources = append(anchors, set.All()...), append(sources, file.Name)
	}
	var demands review.Demands
	answer := Answer{Status: "No anchors yet: without them nothing is VERIFIED."}
	if len(anchors) > 0 {
		var err error
		if demands.Anchors, err = receipt.NewAnchors(anchors...); err != nil {
			return refusal("%v", err)
		}
		answer.Status = text.Line(fmt.Sprintf("Trusting %s from %s.", text.Count(len(demands.Anchors.All()), "key"), strings.Join(sources, ", ")))
	}
	for _, document := range documents {
		if document.isProof() {
			continue
		}
		graded := demands.Grade(document.Content)
		if at := slices.IndexFunc(documents, func(d Dropped) bool { return d.Name == document.Name+logproof.Suffix }); at >= 0 {
			proof, _ := text.Read(bytes.NewReader(documents[at].Content), logproof.MaxProofSize) // too long a proof is empty, and fails
			graded.RequireLog(func(r *verifier.Report) { logproof.RequireProof(r, []byte(proof), demands.Anchors, 0) })
		}
		answer.Sheets = append(answer.Sheets, NewSheet(document.Name, graded))
	}
	if len(answer.Sheets) == 0 {
		answer.Status += " No receipt yet."
	}
	return answer
}

// anchorsText never takes a sealed document for anchors, whatever it quotes or is called.
func anchorsText(file Dropped) (string, bool) {
	if file.isProof() || review.StartsSealed(file.Content) {
		return "", false
	}
	content, err := text.Read(bytes.NewReader(file.Content), 16<<20)
	lower := strings.ToLower(content)
	return content, err == nil && !strings.HasSuffix(strings.ToLower(file.Name), ".receipt") &&
		(strings.Contains(lower, "ssh-ed25519") || strings.Contains(lower, "witness") || strings.Contains(strings.ToLower(file.Name), "anchors"))
}

func refusal(format string, args ...any) Answer {
	return Answer{Refused: true, Status: "Nothing was graded. " + text.Line(fmt.Sprintf(format, args...))}
}
