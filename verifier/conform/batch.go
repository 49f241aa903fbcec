package conform

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
)

// batch holds the results for one chunk. No verdict may be printed before the
// last line is accepted, so results wait here, packed into a few dozen bytes each.
type batch struct {
	count   int
	ids     string
	numbers []byte   // varints, in the order that classify writes them
	rulings []Ruling // distinct
	refusal *CorpusError
}

func (b *batch) classify(lines chunk, w *walk) error {
	var reader scenarioReader
	var ids strings.Builder
	var numbers []byte
	put := func(values ...int) {
		for _, value := range values {
			numbers = binary.AppendUvarint(numbers, uint64(value))
		}
	}
	defer func() { b.ids, b.numbers = strings.Clone(ids.String()), bytes.Clone(numbers) }()
	known := map[Ruling]int{}
	number := lines.firstLine - 1
	for line := range bytes.Lines(lines.text) {
		if number++; isBlank(line) {
			continue
		}
		// Files joined with cat keep the byte-order mark of each.
		s, refusal := reader.parse(bytes.TrimPrefix(line, []byte("\ufeff")))
		if refusal != nil {
			refusal.Line, b.refusal = number, refusal
			return refusal
		}
		w.run(s)
		ruling, seen := known[w.ruling]
		if !seen {
			ruling, known[w.ruling] = len(b.rulings), len(b.rulings)
			b.rulings = append(b.rulings, w.ruling)
		}
		b.count++
		ids.WriteString(s.id)
		put(len(s.id), number, ruling, len(w.applied))
		for _, a := range w.applied {
			put(a.claim, a.step, slices.Index(outcomes[:], a.outcome))
		}
	}
	return nil
}

func (b *batch) results(spec *Spec) iter.Seq[*Result] {
	return func(yield func(*Result) bool) {
		ids, numbers := b.ids, b.numbers
		next := func() int {
			value, size := binary.Uvarint(numbers)
			numbers = numbers[size:]
			return int(value)
		}
		result := Result{Claims: []Evaluation{}}
		for range b.count {
			length := next()
			result = Result{ids[:length], next(), b.rulings[next()], result.Claims[:0]}
			ids = ids[length:]
			for range next() {
				result.Claims = append(result.Claims, Evaluation{spec.claims[next()].id, next(), outcomes[next()]})
			}
			if !yield(&result) {
				return
			}
		}
	}
}
