package translog

import (
	"cmp"
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/logproof"
)

// ledger pairs a log's intents and receipts with the receipts that the auditor holds.
type ledger struct {
	given []Given
	byRun map[receipt.RunID][]Given
	// first holds each distinct claim at its first index; a retried submission may repeat one.
	first   map[logproof.Claim]Logged
	foreign []uint64
	// latest is the start of the last given run that the log holds.
	latest receipt.Time
}

func newLedger(given []Given) *ledger {
	l := &ledger{given: given, byRun: map[receipt.RunID][]Given{}, first: map[logproof.Claim]Logged{}}
	for _, held := range given {
		l.byRun[held.Run] = append(l.byRun[held.Run], held)
	}
	return l
}

func (l *ledger) record(index uint64, leaf []byte) {
	entry, err := logproof.ParseEntry(leaf)
	if err != nil {
		l.foreign = append(l.foreign, index)
		return
	}
	if _, repeated := l.first[entry.Claim]; !repeated {
		l.first[entry.Claim] = Logged{entry, index}
	}
	if held, found := l.holds(entry.Claim); found {
		l.latest = max(l.latest, held.Started)
	}
}

func (l *ledger) holds(claim logproof.Claim) (Given, bool) {
	for _, held := range l.byRun[claim.Run] {
		if claim.Kind == logproof.Receipt && held.Digest == claim.Digest {
			return held, true
		}
	}
	return Given{}, false
}

// settle fills the audit's lists. Only a pass over the whole log can call a receipt unlogged.
func (l *ledger) settle(audit *Audit, whole bool) {
	if len(l.foreign) > 0 {
		audit.fault(CodeWrongEntries, audit.Head.Origin, "%d of its entries are not bailiff's, the first at index %d", len(l.foreign), l.foreign[0])
	}
	entries := make([]Logged, 0, len(l.first))
	receipts := map[receipt.RunID]int{}
	for claim, entry := range l.first {
		entries = append(entries, entry)
		if claim.Kind == logproof.Receipt {
			receipts[claim.Run]++
		}
	}
	slices.SortFunc(entries, func(a, b Logged) int { return cmp.Compare(a.Index, b.Index) })
	for _, entry := range entries {
		if entry.Kind == logproof.Intent {
			l.settleIntent(audit, entry, receipts[entry.Run] > 0)
			continue
		}
		if _, found := l.holds(entry.Claim); !found {
			audit.Missing = append(audit.Missing, entry)
		}
		if count := receipts[entry.Run]; count > 1 {
			audit.fault(CodeTwoReceipts, string(entry.Run), "the log holds %d different receipts for the run %s", count, entry.Run)
			receipts[entry.Run] = 1
		}
	}
	for _, held := range l.given {
		if _, logged := l.first[held.Claim()]; whole && !logged {
			audit.Unlogged = append(audit.Unlogged, held.File)
		}
	}
}

func (l *ledger) settleIntent(audit *Audit, intent Logged, closed bool) {
	if !closed {
		audit.Open = append(audit.Open, intent)
	}
	for _, held := range l.byRun[intent.Run] {
		if held.Action != intent.Digest {
			audit.fault(CodeOtherAction, string(intent.Run), "%s is about another action than the intent at index %d", held.File, intent.Index)
		}
	}
}
