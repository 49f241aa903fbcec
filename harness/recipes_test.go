package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/bailiff/bailiff/harness/rig"
)

var jobs = map[string]struct {
	run, flags, verifyFlags string
	status                  int
	verdict                 string
}{
	"verified":          {run: "make test", verdict: "VERIFIED"},
	"edits source":      {run: "echo >> main.c", status: 121, verdict: "FAILED"},
	"may edit source":   {run: "echo >> main.c; echo > new.c; rm new.c", flags: "--only --write *.c", verdict: "VERIFIED"},
	"fails halfway":     {run: "sh -c 'exit 7'\ntrue", status: 7, verdict: "FAILED"},
	"reader wants more": {run: "true", verifyFlags: "--require-operator", status: 3, verdict: "INCOMPLETE"},
	"refused":           {run: "true", flags: "--write /etc", status: 125},
}

// eachJob gives start a project to run the job in, and checks the status and the evidence that it returns.
func eachJob(t *testing.T, start func(t *testing.T, p *rig.Project, verdict string) (rig.Done, string)) {
	for name, job := range jobs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := rig.NewProject(t, helloProject)
			p.Commit()
			p.Env = append(p.Env, "BAILIFF_RUN="+job.run, "BAILIFF_FLAGS="+job.flags, "BAILIFF_VERIFY_FLAGS="+job.verifyFlags, "BAILIFF_ANCHORS=")
			done, evidence := start(t, p, job.verdict)
			if done.Status != job.status {
				t.Fatalf("got status %d, want %d\n%s%s", done.Status, job.status, done.Stdout, done.Stderr)
			}
			report, _ := os.ReadFile(filepath.Join(evidence, "report.html"))
			junit, _ := os.ReadFile(filepath.Join(evidence, "junit.xml"))
			if job.verdict != "" && (!strings.Contains(string(report), "<b>"+job.verdict) || !strings.Contains(string(junit), `tests="1"`)) {
				t.Errorf("%s lacks a JUnit file, or a report that says %s", evidence, job.verdict)
			}
		})
	}
}

func TestGitHubAction(t *testing.T) {
	runner, err := filepath.Abs("../.github/actions/bailiff/run.sh")
	if err != nil {
		t.Fatal(err)
	}
	eachJob(t, func(t *testing.T, p *rig.Project, verdict string) (rig.Done, string) {
		p.Env = append(p.Env, "RUNNER_TEMP="+p.Base, "GITHUB_OUTPUT="+p.Base+"/output", "GITHUB_STEP_SUMMARY="+p.Base+"/summary")
		done := p.Exec("bash", runner)
		lines := strings.Split(strings.TrimSpace(done.Stdout), "\n")
		if token, stopped := strings.CutPrefix(lines[0], "::stop-commands::"); !stopped || lines[len(lines)-1] != "::"+token+"::" || done.Stderr != "" {
			t.Errorf("workflow commands are not switched off around all output:\n%s%s", done.Stdout, done.Stderr)
		}
		outputs := regexp.MustCompile(`^evidence=(.*)\n(?:verdict=(.*)\n)?$`).FindStringSubmatch(p.Read("../output"))
		if outputs == nil || outputs[2] != verdict || !strings.Contains(p.Read("../summary"), verdict) {
			t.Fatalf("outputs:\n%s\nsummary:\n%s", p.Read("../output"), p.Read("../summary"))
		}
		return done, outputs[1]
	})
}

func TestGitLabRecipe(t *testing.T) {
	var recipe map[string]struct{ Script []string }
	if err := yaml.Unmarshal([]byte(read(t, ".gitlab/bailiff.yml")), &recipe); err != nil {
		t.Fatal(err)
	}
	eachJob(t, func(_ *testing.T, p *rig.Project, _ string) (rig.Done, string) {
		return p.Exec("sh", "-ec", recipe[".bailiff"].Script[0]), filepath.Join(p.Root, "bailiff-evidence")
	})
}
