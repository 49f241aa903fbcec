package conform

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/bailiff/bailiff/receipt/text"
)

// batchBytes is about how much input one worker takes at a time.
const batchBytes = 256 << 10

// Report holds the results for a whole corpus.
type Report struct {
	Counts  map[Verdict]int
	spec    *Spec
	batches []*batch
}

// Passed reports whether no trace is forbidden or unsupported.
func (r *Report) Passed() bool { return r.Counts[Forbidden]+r.Counts[Unsupported] == 0 }

// Results yields the results in input order. Each is valid until the next.
func (r *Report) Results() iter.Seq[*Result] {
	return func(yield func(*Result) bool) {
		for _, b := range r.batches {
			for result := range b.results(r.spec) {
				if !yield(result) {
					return
				}
			}
		}
	}
}

// Classify reads a JSONL corpus and classifies it on all cores. One bad line
// refuses the whole corpus; the error is then a *CorpusError for the first.
func (s *Spec) Classify(corpus io.Reader, world World) (*Report, error) {
	report := &Report{Counts: map[Verdict]int{}, spec: s}
	workers, refused := errgroup.WithContext(context.Background())
	workers.SetLimit(runtime.GOMAXPROCS(0))
	var readErr error
	for lines, err := range chunks(corpus) {
		if readErr = err; err != nil || refused.Err() != nil {
			break
		}
		b := &batch{}
		report.batches = append(report.batches, b)
		workers.Go(func() error { return b.classify(lines, &walk{spec: s, world: world}) })
	}
	// Each batch keeps its own error, so that the first in the file is reported.
	_ = workers.Wait()
	if err := report.tally(); err != nil {
		return nil, err
	}
	if readErr != nil {
		return nil, readErr
	}
	if len(report.batches) == 0 {
		return nil, &CorpusError{1, "the corpus holds no scenario", scenarioShape}
	}
	return report, nil
}

func (r *Report) tally() error {
	total := 0
	for _, b := range r.batches {
		total += b.count
	}
	for _, verdict := range Verdicts {
		r.Counts[verdict] = 0
	}
	lineOf := make(map[string]int, total)
	for _, b := range r.batches {
		for result := range b.results(r.spec) {
			if first, taken := lineOf[result.ID]; taken {
				return &CorpusError{result.Line, fmt.Sprintf("id %q is already used on line %d", result.ID, first), "give each scenario its own id"}
			}
			lineOf[result.ID] = result.Line
			r.Counts[result.Verdict]++
		}
		if b.refusal != nil {
			return b.refusal
		}
	}
	return nil
}

// chunk is a run of whole lines, the first of which is not blank.
type chunk struct {
	firstLine int
	text      []byte
}

func chunks(corpus io.Reader) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		scanner := bufio.NewScanner(text.NewReader(corpus))
		scanner.Buffer(make([]byte, batchBytes), MaxLineBytes+len("\r\n"))
		var pending chunk
		line := 1
		for ; scanner.Scan(); line++ {
			if pending.text == nil {
				if isBlank(scanner.Bytes()) {
					continue
				}
				pending = chunk{line, make([]byte, 0, batchBytes+batchBytes/8)}
			}
			pending.text = append(append(pending.text, scanner.Bytes()...), '\n')
			if len(pending.text) >= batchBytes {
				if !yield(pending, nil) {
					return
				}
				pending.text = nil
			}
		}
		if pending.text != nil && !yield(pending, nil) {
			return
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(chunk{}, &CorpusError{line, fmt.Sprintf("longer than the limit of %d bytes", MaxLineBytes), "put one scenario on each line, and split a very long trace"})
		} else if err != nil {
			yield(chunk{}, err)
		}
	}
}

func isBlank(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }
