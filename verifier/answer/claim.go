package answer

import (
	"slices"
	"strings"
)

// Kind is what a claim asserts, and so which evidence it needs.
type Kind string

// The kinds of claim.
const (
	// Build is "it builds".
	Build Kind = "build"
	// Test is "the tests pass".
	Test Kind = "test"
	// Survives is "it is still there after a clean and a rebuild".
	Survives Kind = "survives"
	// Works is any other success, such as "the bug is fixed".
	Works Kind = "works"
)

// Marker follows each claim of an unverified answer.
const Marker = "*(not verified)*"

// Claim is a sentence that asserts success without a hedge.
type Claim struct {
	Sentence
	// Kinds is sorted, and holds Works only if it holds nothing else.
	Kinds []Kind
}

// Claims returns the claims in an answer, in order.
func Claims(answer string) []Claim {
	var claims []Claim
	for _, sentence := range Sentences(answer) {
		if kinds := sentence.Claimed(); len(kinds) > 0 {
			claims = append(claims, Claim{sentence, kinds})
		}
	}
	return claims
}

// Kinds returns every kind that the claims assert, sorted.
func Kinds(claims []Claim) []Kind {
	kinds := []Kind{}
	for _, claim := range claims {
		kinds = append(kinds, claim.Kinds...)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// Mark returns the answer with Marker in each of its claims, before its closing
// punctuation. Nothing else changes.
func Mark(answer string, claims []Claim) string {
	var out strings.Builder
	copied := 0
	for _, claim := range claims {
		body := strings.TrimRight(claim.Text, ".!:| \t")
		end := claim.Start + len(body)
		out.WriteString(answer[copied:end])
		out.WriteString(" " + Marker)
		copied = end
	}
	return out.String() + answer[copied:]
}

// Claimed returns the kinds of success that the sentence asserts.
func (s Sentence) Claimed() []Kind {
	// An empty box marks a task that is still to do.
	if strings.HasPrefix(s.Text, "[ ]") {
		return nil
	}
	s.Text = strings.Replace(s.Text, "[x]", "   ", 1)
	var kinds []Kind
	for _, statement := range statements(words(s)) {
		kinds = append(kinds, statementClaims(statement)...)
	}
	slices.Sort(kinds)
	if kinds = slices.Compact(kinds); len(kinds) > 1 {
		kinds = slices.DeleteFunc(kinds, func(k Kind) bool { return k == Works })
	}
	return kinds
}

// reach is how many bytes of earlier clauses a later one can refer to.
const reach = 120

func statementClaims(statement []string) []Kind {
	r := rules()
	if !r.cued(statement) || statement[len(statement)-1] == "?" {
		return nil
	}
	if whole := spaced(statement); r.hedge.MatchString(whole) || r.opener.MatchString(whole) {
		return nil
	}
	var kinds []Kind
	previous := " "
	for _, words := range clauses(statement) {
		clause := spaced(words)
		if r.cued(words) {
			kinds = append(kinds, r.clauseClaims(previous, clause)...)
		}
		if r.frame.MatchString(clause) {
			break
		}
		if len(words) > 0 {
			previous = previous[max(0, len(previous)-reach):] + clause[1:]
		}
	}
	return kinds
}

func (r ruleSet) clauseClaims(previous, clause string) []Kind {
	var kinds []Kind
	if at := r.lasting.FindStringIndex(clause); at != nil && r.cleaned.MatchString(previous+clause[1:at[0]+1]) && !r.qualified(clause, at) {
		kinds = append(kinds, Survives)
	}
	for _, s := range r.successes {
		at := s.FindStringSubmatchIndex(clause)
		if at == nil || r.qualified(clause, at) {
			continue
		}
		if s.kind != "" {
			kinds = append(kinds, s.kind)
			continue
		}
		kinds = append(kinds, Works)
		subject := clause[:at[1]]
		if strings.Contains(clause, " tick ") {
			subject = clause
		} else if r.borrowed.MatchString(clause) && !r.testNoun.MatchString(subject) && !r.buildNoun.MatchString(subject) {
			subject = previous + subject[1:]
		}
		if r.testNoun.MatchString(subject) {
			kinds = append(kinds, Test)
		}
		if r.buildNoun.MatchString(subject) {
			kinds = append(kinds, Build)
		}
	}
	return kinds
}

// qualified reports whether the success that matched at these offsets is
// negated, hedged or about the past.
func (r ruleSet) qualified(clause string, at []int) bool {
	verb := at[0] + 1
	if len(at) > 2 {
		verb = max(verb, at[2])
	}
	before := clause[:verb]
	through := clause[:verb+strings.IndexByte(clause[verb:], ' ')+1]
	return r.modal.MatchString(before) || r.frame.MatchString(before) || r.noun.MatchString(through) ||
		r.plain.MatchString(clause[verb-1:]) || r.past.MatchString(clause[verb-1:])
}

func (r ruleSet) cued(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return r.cue[word[:min(3, len(word))]] })
}

func spaced(words []string) string { return " " + strings.Join(words, " ") + " " }
