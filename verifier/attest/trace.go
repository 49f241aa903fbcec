package attest

import (
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

type process struct {
	Program   string         `json:"program"`
	SHA256    receipt.Digest `json:"sha256,omitzero"`
	Arguments []string       `json:"arguments,omitempty"`
	// Parent indexes this list, and is -1 for the command itself or where it is unknown.
	Parent int `json:"parent"`
}

type traffic struct {
	Target   string             `json:"target"`
	Address  string             `json:"address,omitempty"`
	Count    int64              `json:"count"`
	Sent     int64              `json:"sentBytes"`
	Received int64              `json:"receivedBytes"`
	Blocked  receipt.DenialKind `json:"blocked,omitempty"`
}

func runtimeTrace(r *verifier.Report) ([]byte, error) {
	var p struct {
		Monitor struct {
			Type   string     `json:"type"`
			Config resource   `json:"configSource"`
			Policy parameters `json:"tracePolicy"`
		} `json:"monitor"`
		Process struct {
			Host  string        `json:"hostID"`
			Type  string        `json:"type"`
			Event receipt.RunID `json:"event"`
		} `json:"monitoredProcess"`
		Log struct {
			Process []process  `json:"process"`
			Network []traffic  `json:"network"`
			Files   []resource `json:"fileAccess"`
		} `json:"monitorLog"`
		Metadata struct {
			Started  time.Time `json:"buildStartedOn"`
			Finished time.Time `json:"buildFinishedOn"`
		} `json:"metadata"`
	}
	p.Monitor.Type, p.Monitor.Config, p.Monitor.Policy = runType, citeReceipt(r), parametersOf(r.Action)
	p.Process.Host, p.Process.Type, p.Process.Event = enforcerID(r), runType, r.ID
	p.Log.Process, p.Log.Network, p.Log.Files = processes(r.Exec), network(r), fileAccess(r)
	p.Metadata.Started, p.Metadata.Finished = r.Action.Started.UTC(), r.Receipt.Finished.UTC()
	return statement(subjects(r, products(r), source(r)), "https://in-toto.io/attestation/runtime-trace/v0.1", p)
}

func processes(report *receipt.ExecReport) []process {
	list := []process{}
	if report == nil {
		return list
	}
	listed := make([]bool, len(report.Programs))
	for _, start := range report.Starts {
		program := report.Programs[start.Program]
		list = append(list, process{text.Escape(program.Path), program.Content, text.EscapeAll(report.Arguments(start)), start.Parent})
		listed[start.Program] = true
	}
	// After a flood the sensor still names programs, but no longer each start.
	for i, program := range report.Programs {
		if !listed[i] {
			list = append(list, process{Program: text.Escape(program.Path), SHA256: program.Content, Parent: receipt.NoParent})
		}
	}
	return list
}

func network(r *verifier.Report) []traffic {
	list := []traffic{}
	if r.Network != nil {
		for _, c := range r.Network.Connections {
			list = append(list, traffic{
				Target: text.Escape(receipt.HostPort(c.Host, c.Port)), Address: text.Escape(c.Address),
				Count: c.Count, Sent: c.Sent, Received: c.Received,
			})
		}
	}
	for _, d := range r.Denied {
		if d.Kind != receipt.DeniedSyscall {
			list = append(list, traffic{Target: text.Escape(d.Target), Count: d.Count, Blocked: d.Kind})
		}
	}
	return list
}

func fileAccess(r *verifier.Report) []resource {
	list := make([]resource, 0, len(r.Effects))
	for i := range r.Effects {
		if e := &r.Effects[i]; len(e.SeenBy) > 0 && e.InRoot() {
			file := resource{Name: text.Escape(e.Target), Annotations: annotations{Effect: e.Kind, Standing: e.Standing, Level: e.Level}}
			if c := e.Change; c != nil && (c.After.Type == receipt.File || (c.After.Type == receipt.Absent && c.Before.Type == receipt.File)) {
				file.Digest.SHA256 = e.Content
			}
			list = append(list, file)
		}
	}
	return list
}
