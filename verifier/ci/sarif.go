package ci

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// The part of SARIF 2.1.0 that code scanning needs.
type (
	sarifLog struct {
		Schema  string      `json:"$schema"`
		Version string      `json:"version"`
		Runs    [1]sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Results    []sarifResult     `json:"results"`
		Properties map[string]string `json:"properties"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
	}
	sarifResult struct {
		RuleID       string            `json:"ruleId"`
		Level        string            `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    [1]sarifLocation  `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
		Properties   map[string]string `json:"properties"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

// sarifResults keeps the log small enough to upload.
const sarifResults = 1000

// WriteSARIF writes each reason as an error, each gap as a warning and each
// blocked attempt as a note. A finding lies at its path in the root, or else at the receipt.
func WriteSARIF(w io.Writer, results []Result, version string) error {
	run := sarifRun{Results: []sarifResult{}, Properties: map[string]string{"evidence_scope": verifier.EvidenceScope}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "bailiff", version, []sarifRule{}
	for i, r := range results {
		if len(run.Results) >= sarifResults {
			run.add(r, "error", []verifier.Finding{moreFindings(fmt.Sprintf("the findings of %s are left out", text.Count(len(results)-i, "receipt")))})
			break
		}
		run.add(r, "error", r.Verdict.Reasons())
		run.add(r, "warning", r.Verdict.Gaps())
		run.add(r, "note", r.blocked())
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", [1]sarifRun{run}})
}

func moreFindings(detail string) verifier.Finding {
	return verifier.Finding{Code: "more_findings", Detail: detail + "; `bailiff verify --json` lists them"}
}

func (r Result) blocked() []verifier.Finding {
	findings := make([]verifier.Finding, len(r.Denied))
	for i, d := range r.Denied {
		findings[i] = verifier.Finding{
			Code: "blocked_attempt", Target: d.Target, Fix: verifier.DenialFix(d),
			Detail: fmt.Sprintf("blocked, %s (%s)", text.Count(int(d.Count), "attempt"), d.Kind),
		}
	}
	return findings
}

func (run *sarifRun) add(r Result, level string, findings []verifier.Finding) {
	shown := verifier.Sample(findings, shownFindings)
	if left := len(findings) - len(shown); left > 0 {
		shown = append(shown, moreFindings(fmt.Sprintf("and %d more", left)))
	}
	// In a message, SARIF reads [text](target) as a link and {0} as an argument.
	plain := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	for _, f := range shown {
		id, rules := text.Line(string(f.Code)), &run.Tool.Driver.Rules
		if !slices.ContainsFunc(*rules, func(rule sarifRule) bool { return rule.ID == id }) {
			*rules = append(*rules, sarifRule{id, sarifText{plain.Replace(strings.ReplaceAll(id, "_", " "))}})
		}
		result := sarifResult{
			RuleID: id, Level: level, Message: sarifText{plain.Replace(sentence(f))},
			Fingerprints: map[string]string{"bailiff/v1": receipt.Sum([]byte(id + "\x00" + r.Subject + "\x00" + f.Target)).String()},
			Properties:   map[string]string{"receipt": text.Escape(r.File), "command": r.Subject, "verdict": r.Verdict.String()},
		}
		place := url.URL{Path: filepath.ToSlash(r.File)}
		if r.inRoot[f.Target] {
			place.Path = f.Target
		} else if filepath.IsAbs(r.File) {
			place.Scheme, place.Path = "file", "/"+strings.TrimPrefix(place.Path, "/")
		}
		result.Locations[0].Physical.Artifact.URI = place.String()
		result.Locations[0].Physical.Region.StartLine = 1
		run.Results = append(run.Results, result)
	}
}
