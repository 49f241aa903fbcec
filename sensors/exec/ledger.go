package exec

import (
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// Past the limits on programs, the statement has a gap. Past those on starts,
// every program is still listed and counted, and only the process tree stops.
const (
	maxPrograms      = 50_000
	maxProgramPaths  = 16 << 20
	maxStarts        = 100_000
	maxArguments     = 2 << 20
	maxArgumentBytes = 64 << 20
	maxWordBytes     = 8 << 20
)

type identity struct {
	path, invoked string
	content       *receipt.Digest
}

type program struct {
	identity
	index               int
	starts, unconfirmed int
}

// ledger builds the report, in bounded memory.
type ledger struct {
	secrets  receipt.Secrets
	report   receipt.ExecReport
	gaps     []receipt.ScopeGap
	programs map[identity]*program
	words    map[string]int

	pathBytes, arguments, argumentBytes, wordBytes int
}

func newLedger(secrets receipt.Secrets) *ledger {
	return &ledger{secrets: secrets, programs: map[identity]*program{}, words: map[string]int{}}
}

func (l *ledger) empty() bool { return len(l.programs) == 0 }

func (l *ledger) gap(code receipt.ScopeGapCode, detail string) {
	if gap := (receipt.ScopeGap{Code: code, Detail: detail}); !slices.Contains(l.gaps, gap) {
		l.gaps = append(l.gaps, gap)
	}
}

// program returns the entry for id, which is one that goes unreported if there is no room.
func (l *ledger) program(id identity) *program {
	p := l.programs[id]
	if p != nil {
		return p
	}
	p = &program{identity: id, index: len(l.programs)}
	if len(l.programs) >= maxPrograms || l.pathBytes >= maxProgramPaths {
		l.gap(receipt.GapRecordLimit, "the command started more distinct programs than can be listed")
		return p
	}
	l.programs[id] = p
	l.pathBytes += len(id.path) + len(id.invoked)
	return p
}

// started records a start of a program, or of a script and its interpreter, and returns its index or NoParent.
func (l *ledger) started(parent int, args []string, programs ...*program) int {
	for _, p := range programs {
		p.starts++
	}
	return l.addStart(parent, programs[0], args)
}

func (l *ledger) unconfirmed(p *program, args []string) {
	p.unconfirmed++
	l.addStart(receipt.NoParent, p, args)
}

func (l *ledger) addStart(parent int, p *program, args []string) int {
	if p.index >= len(l.programs) || len(l.report.Starts) >= maxStarts ||
		l.arguments >= maxArguments || l.argumentBytes >= maxArgumentBytes || l.wordBytes >= maxWordBytes {
		l.report.Omitted++
		return receipt.NoParent
	}
	start := receipt.Start{Parent: parent, Program: p.index, Args: make([]int, len(args))}
	for i, arg := range l.mask(args) {
		word, known := l.words[arg]
		if !known {
			arg, word = strings.Clone(arg), len(l.words)
			l.words[arg], l.report.Words = word, append(l.report.Words, arg)
			l.wordBytes += len(arg) + 16
		}
		start.Args[i] = word
		l.argumentBytes += len(arg)
	}
	l.arguments += len(args)
	l.report.Starts = append(l.report.Starts, start)
	return len(l.report.Starts) - 1
}

// mask also hides a secret that a shell split into several arguments, because its variable was not quoted.
func (l *ledger) mask(args []string) []string {
	if len(l.secrets) == 0 {
		return args
	}
	const separator = "\x00"
	line := strings.Join(l.secrets.MaskAll(args), separator)
	for _, secret := range l.secrets {
		fields := strings.Fields(secret)
		for count, end := len(fields), ""; count > 0; count, end = count-1, separator+cutShort {
			masks := slices.Repeat([]string{receipt.Mask}, count)
			line = strings.ReplaceAll(line, strings.Join(fields[:count], separator)+end, strings.Join(masks, separator)+end)
			if !strings.HasSuffix(line, cutShort) {
				break // otherwise the line may end with the secret's first words
			}
		}
	}
	return strings.Split(line, separator)[:len(args)]
}

func (l *ledger) statement() receipt.Statement {
	l.report.Programs = make([]receipt.Program, len(l.programs))
	for _, p := range l.programs {
		l.report.Programs[p.index] = receipt.Program{
			Path: l.secrets.Mask(p.path), Invoked: l.secrets.Mask(p.invoked), Content: *p.content,
			Starts: p.starts, Unconfirmed: p.unconfirmed,
		}
	}
	return receipt.Statement{Exec: &l.report, Gaps: l.gaps}
}
