package main

import (
	"strings"
	"testing"

	"github.com/bailiff/bailiff/verifier/standard"
)

var boundFiles = map[string]string{
	"bailiff.toml": "[standard]\nfile = 'standard.md'\napplicable = ['Rule 1-1']\n",
	"standard.md":  "## 1 Exit\n\nRule 1-1: The `exit_status` SHALL be zero.\n\n## 2 Speed\n\nRule 2-1: The `start_delay` SHOULD be short.\n",
	"notes.c":      "int retry_count;\n",
}

func TestTheAnswerIsHeldToWhatToolsShowed(t *testing.T) {
	a := connect(t, cProject(t, boundFiles))
	call[beginOutput](a, "turn_begin", nil)
	if found := call[standard.Excerpt](a, "standard_search", arguments{"query": "zero"}); len(found.Provisions) != 1 || found.Provisions[0].ID != "Rule 1-1" {
		t.Fatalf("%+v", found)
	}
	a.refused("standard_show", arguments{"name": "Rule 1-2"}, "it has Rule 1-1")
	call[readOutput](a, "read_file", arguments{"path": "notes.c"})
	call[adviseOutput](a, "standard_advise", arguments{"provision": "Rule 1-1", "opinion": "start_delay shows that it is met"})
	const stands = "Rule 1-1 is about `exit_status`, not `retry_count`."
	ended := call[turnOutput](a, "turn_end", arguments{"answer": stands + " See `start_delay` too."})
	for _, want := range []string{stands + " *(statement withheld)*", "COMPLIANCE NOT DEMONSTRATED", "Advice from the agent"} {
		if !strings.Contains(ended.Answer, want) {
			t.Errorf("no %q in %s", want, ended.Answer)
		}
	}
}

func TestAHiddenStandardIsNotShown(t *testing.T) {
	a := connect(t, cProject(t, boundFiles), "--hide", "standard.md")
	a.refused("standard_show", arguments{"name": "1"}, "keeps it from the agent")
}
