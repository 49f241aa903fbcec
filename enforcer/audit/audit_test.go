package audit

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func sample(t testing.TB) (Trail, []byte) {
	trail := At(t.TempDir())
	must(t,
		trail.Snapshot(Request, "add slot_mask"),
		trail.Ran("one", []string{"cat", "a\xff", strings.Repeat("long", 5000)}),
		trail.Shown("read_file", "a.c", "int a;"),
		trail.Decided("verdict", "VERIFIED"),
	)
	data, err := os.ReadFile(trail.Path())
	must(t, err)
	return trail, data
}

func TestEventsAndContentComeBack(t *testing.T) {
	trail, _ := sample(t)
	record, err := trail.Read()
	must(t, err)
	if len(record.Events) != 4 || record.Events[1].Command[1] != `a\xff` {
		t.Fatalf("got %+v", record.Events)
	}
	shown := &record.Events[2]
	if content, err := trail.Content(shown); content != "int a;" {
		t.Errorf("got %q, %v", content, err)
	}
	must(t, os.WriteFile(trail.contentPath(shown.Content), []byte("int b;"), 0o600))
	if _, err := trail.Content(shown); err == nil {
		t.Error("altered content was returned")
	}
}

func TestEveryEditShows(t *testing.T) {
	trail, data := sample(t)
	head, err := trail.Head()
	must(t, err)
	intact := func(lines [][]byte) bool {
		record, err := parse(bytes.Join(lines, nil))
		if err != nil {
			return false
		}
		_, holds := record.Through(head)
		return holds
	}
	lines := slices.Collect(bytes.Lines(data))
	if !intact(lines) {
		t.Fatal("the trail does not hold its own head")
	}
	for i := range lines {
		altered, swapped := slices.Clone(lines), slices.Clone(lines)
		altered[i] = bytes.Replace(lines[i], []byte(`"action":"`), []byte(`"action":"x`), 1)
		next := (i + 1) % len(lines)
		swapped[i], swapped[next] = lines[next], lines[i]
		if intact(altered) || intact(swapped) || intact(slices.Delete(slices.Clone(lines), i, i+1)) {
			t.Errorf("an edit to line %d went unseen", i+1)
		}
	}
}

func TestTornLineIsDropped(t *testing.T) {
	trail, data := sample(t)
	must(t, os.WriteFile(trail.Path(), append(data, `{"number":5,"detail":"`+strings.Repeat("x", 9000)...), 0o600), trail.Decided("after", ""))
	record, err := trail.Read()
	must(t, err)
	if len(record.Events) != 5 || record.Events[4].Action != "after" {
		t.Errorf("got %+v", record.Events)
	}
}

func TestWritersTakeTurns(t *testing.T) {
	trail := At(t.TempDir())
	var writers sync.WaitGroup
	for range 32 {
		writers.Go(func() {
			if err := trail.Shown("read_file", "a.c", "same"); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if record, err := trail.Read(); err != nil || len(record.Events) != 32 {
		t.Errorf("got %+v, %v", record, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"number":1,"previous":""}` + "\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if record, err := parse(data); err == nil && len(record.Events) != bytes.Count(data, []byte("\n")) {
			t.Error("a line was skipped")
		}
	})
}
