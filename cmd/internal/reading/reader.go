package reading

import (
	"errors"
	"iter"
	"runtime"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/logproof"
)

// codeUnreadable is the gap left by a file that exists and cannot be read.
const codeUnreadable verifier.Code = "unreadable_file"

// Reader grades files. Its methods may be called from several goroutines.
type Reader struct {
	Options    verifier.Options
	artifacts  []verifier.Artifact
	requireLog bool
	witnesses  int
}

// Graded is one file's grade.
type Graded struct {
	File string
	Run  *verifier.Report
}

// State returns the file's verdict in one word.
func (g Graded) State() verifier.State { return g.Run.Verdict.State() }

// Grade reads and grades one file.
func (r *Reader) Grade(file string) Graded {
	sealed, err := receipt.ReadFile(file)
	if errors.Is(err, receipt.ErrTooLarge) {
		return Graded{File: file, Run: verifier.Unreadable(err)}
	}
	if err != nil {
		unknown := verifier.Unknown(verifier.Finding{Code: codeUnreadable, Detail: err.Error()})
		return Graded{File: file, Run: &verifier.Report{Verdict: unknown, Conduct: unknown, Ceiling: verifier.SameUser}}
	}
	report := verifier.Verify(sealed, r.Options)
	if report.Receipt != nil {
		r.demand(report, file)
	}
	return Graded{File: file, Run: report}
}

func (r *Reader) demand(report *verifier.Report, file string) {
	for _, artifact := range r.artifacts {
		report.Require(report.CheckArtifact(artifact))
	}
	if r.requireLog {
		logproof.Require(report, file, r.Options.Anchors, r.witnesses)
	}
}

// Each calls work for each file on all cores, and yields the results in the
// files' order. Only a few results exist at a time, however many files there are.
func Each[T any](files []string, work func(file string) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		workers := min(runtime.GOMAXPROCS(0), len(files))
		results, stop := make([]chan T, workers), make(chan struct{})
		defer close(stop)
		for w := range workers {
			results[w] = make(chan T, 8)
			go func() {
				for i := w; i < len(files); i += workers {
					select {
					case results[w] <- work(files[i]):
					case <-stop:
						return
					}
				}
			}()
		}
		for i := range files {
			if !yield(<-results[i%workers]) {
				return
			}
		}
	}
}
