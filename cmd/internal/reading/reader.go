package reading

import (
	"errors"
	"iter"
	"runtime"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/logproof"
	"github.com/bailiff/bailiff/verifier/review"
)

// codeUnreadable is the gap left by a file that exists and cannot be read.
const codeUnreadable verifier.Code = "unreadable_file"

// Reader grades files. Its methods may be called from several goroutines.
type Reader struct {
	review.Demands
	requireLog bool
	witnesses  int
}

// GradeFile reads and grades one file.
func (r *Reader) GradeFile(file string) review.Graded {
	sealed, err := receipt.ReadFile(file)
	if errors.Is(err, receipt.ErrTooLarge) {
		return review.Graded{Run: verifier.Unreadable(err)}
	}
	if err != nil {
		unknown := verifier.Unknown(verifier.Finding{Code: codeUnreadable, Detail: err.Error()})
		return review.Graded{Run: &verifier.Report{Verdict: unknown, Conduct: unknown, Ceiling: verifier.SameUser}}
	}
	graded := r.Grade(sealed)
	if r.requireLog {
		graded.RequireLog(func(report *verifier.Report) { logproof.Require(report, file, r.Anchors, r.witnesses) })
	}
	return graded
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
