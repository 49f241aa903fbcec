package attest

import (
	"cmp"
	"encoding/hex"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// runType identifies a run of bailiff; docs/exports.md defines its parameters.
const runType = "https://github.com/bailiff/bailiff/blob/main/docs/exports.md#run-v1"

// parameters is what the caller of a run chose.
type parameters struct {
	Command []string `json:"command"`
	Dir     string   `json:"dir"`
	Flags   []string `json:"flags"`
	Outputs []string `json:"outputs,omitempty"`
	Tool    string   `json:"tool,omitempty"`
	Nonce   string   `json:"nonce,omitempty"`
}

func parametersOf(a *receipt.Action) parameters {
	return parameters{
		Command: text.EscapeAll(a.Command), Dir: text.Escape(string(a.Dir)), Flags: verifier.Flags(a),
		Outputs: text.EscapeAll(a.Declaration.Outputs), Tool: text.Escape(a.Tool), Nonce: hex.EncodeToString(a.Challenge),
	}
}

// enforcerID names the machine by the key that sealed the receipt.
func enforcerID(r *verifier.Report) string {
	return "urn:bailiff:enforcer:" + hex.EncodeToString(r.Signer[:])
}

func provenance(r *verifier.Report) ([]byte, error) {
	if r.Verdict.State() != verifier.Verified {
		return nil, ErrNotVerified
	}
	subject := products(r)
	if len(subject) == 0 {
		return nil, ErrNoProducts
	}
	var p struct {
		Definition struct {
			Type         string     `json:"buildType"`
			Parameters   parameters `json:"externalParameters"`
			Dependencies []resource `json:"resolvedDependencies"`
		} `json:"buildDefinition"`
		Run struct {
			Builder struct {
				ID string `json:"id"`
			} `json:"builder"`
			Metadata struct {
				ID       receipt.RunID `json:"invocationId"`
				Started  time.Time     `json:"startedOn"`
				Finished time.Time     `json:"finishedOn"`
			} `json:"metadata"`
			Byproducts []resource `json:"byproducts"`
		} `json:"runDetails"`
	}
	p.Definition.Type, p.Definition.Parameters, p.Definition.Dependencies = runType, parametersOf(r.Action), source(r)
	if r.Counted(receipt.RoleExec) {
		for _, program := range r.Exec.Programs {
			p.Definition.Dependencies = append(p.Definition.Dependencies,
				resource{Name: text.Escape(program.Path), Digest: digestSet{SHA256: program.Content}})
		}
	}
	p.Run.Builder.ID, p.Run.Byproducts = enforcerID(r), []resource{citeReceipt(r)}
	p.Run.Metadata.ID, p.Run.Metadata.Started, p.Run.Metadata.Finished = r.ID, r.Action.Started.UTC(), r.Receipt.Finished.UTC()
	return statement(subject, "https://slsa.dev/provenance/v1", p)
}

func link(r *verifier.Report) ([]byte, error) {
	var p struct {
		Name       string     `json:"name"`
		Command    []string   `json:"command"`
		Materials  []resource `json:"materials"`
		Byproducts struct {
			Status  int      `json:"return-value"`
			Receipt resource `json:"receipt"`
		} `json:"byproducts"`
		Environment parameters `json:"environment"`
	}
	p.Environment, p.Materials = parametersOf(r.Action), source(r)
	p.Name, p.Command = cmp.Or(p.Environment.Tool, p.Environment.Command[0], "run"), p.Environment.Command
	p.Byproducts.Status, p.Byproducts.Receipt = r.Outcome.ExitCode, citeReceipt(r)
	return statement(subjects(r, products(r)), "https://in-toto.io/attestation/link/v0.3", p)
}

func testResult(r *verifier.Report) ([]byte, error) {
	p := struct {
		Result        string     `json:"result"`
		Configuration []resource `json:"configuration"`
		Passed        []string   `json:"passedTests,omitempty"`
		Failed        []string   `json:"failedTests,omitempty"`
	}{Configuration: []resource{citeReceipt(r)}}
	// WARNED would read as a pass, so an undecided run is FAILED too.
	if name := []string{text.ShellCommand(r.Action.Command)}; r.Verdict.State() == verifier.Verified {
		p.Result, p.Passed = "PASSED", name
	} else {
		p.Result, p.Failed = "FAILED", name
	}
	return statement(subjects(r, source(r)), "https://in-toto.io/attestation/test-result/v0.1", p)
}
