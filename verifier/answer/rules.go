package answer

import (
	"regexp"
	"strings"
	"sync"
)

// The patterns match whole words of one clause, joined by single spaces.
const (
	testNoun  = `(?:tests?|suites?|specs|checks|ci|pytest|ctest|testcode|test[a-z0-9_]+|assertions|cases)`
	buildNoun = `(?:builds?|rebuild|compilation|compile|linking|buildcode)`
	be        = `(?:is|are|was|were|been|remains?|stays?|looks?)`
	adverbs   = `(?:(?:now|all|both|still|also|fully|finally|again|completely|indeed) )*`
	gap       = `(?:\S+ ){0,5}`
	well      = `(?:successfully|clean|cleanly|fine|ok|okay|green|correctly|properly|as expected|as intended|without (?:any |a )?(?:errors?|warnings?|issues?|problems?|failures?)|with (?:no|0|zero) (?:errors|warnings|failures))`
	misbehave = `(?:fails?|failing|crash(?:es)?|hangs?|panics?|leaks?|segfaults?|deadlocks?|breaks?|errors?|occurs?|happens?|reproduces?|times out|throws?|flaky|broken)`
	// noObject follows a verb used without an object: "it builds", not "it builds a list".
	noObject = `(?: $| (?:` + well + `|now|again|too|and|on|in|with|without|under|for|after|locally|here|as|using|against|at|across|along|when|even|consistently|reliably|perfectly|end|tick|:) )`
)

// successPatterns are the ways to claim success. A pattern with no kind takes
// it from the nouns of its clause. A negation or hedge counts if it stands
// before the match, or before the empty group where a pattern has one.
var successPatterns = []struct {
	kind    Kind
	pattern string
}{
	{Survives, ` (?:survives?|survived|persists?|persisted|remains?|still \S+|preserved|holds|kept|recreated|regenerated|restored) ` + gap + `(?:clean|rebuilds?|rebuilding|cleaning|buildcode) `},
	{Survives, ` (?:after|across) ` + gap + `(?:clean|rebuild) ` + gap + `()(?:survives|persists|remains|still \S+) `},

	{Build, ` (?:builds|compiles|compiled|links|type-checks|typechecks|rebuilds)` + noObject},
	{Build, ` (?:built|rebuilt|compiled|linked|building|compiling) ` + well + ` `},
	{Build, ` successfully (?:built|rebuilt|compiled|linked|builds|compiles) `},
	{Build, ` (?:they|both|all|now|still|targets|packages|docs|modules|crates|files|does) (?:build|compile)` + noObject},
	{Build, ` (?:no|0|zero) (?:more |remaining )?(?:compile|compiler|compilation|build|linker|type) (?:errors|failures|warnings) `},
	{Build, ` (?:built|rebuilt|compiled|recompiled) ` + gap + `(?:no|0|zero) (?:errors|warnings) `},
	{Build, ` (?:compile|compiler|compilation|build|linker) (?:errors?|failures?) ` + be + ` ` + adverbs + `(?:gone|fixed|resolved) `},
	{Build, ` fix(?:ed|es) the build $`},
	{Build, ` ` + buildNoun + ` ` + adverbs + `(?:works|worked|went through|completes|(?:is|was|has been) ` + adverbs + `fixed|(?:produces|gives|reports|shows) no (?:errors|warnings)) `},

	{Test, ` (?:no|0|zero|none of the|not a single|not one) (?:\S+ ){0,2}` + testNoun + ` (?:are |were )?(?:fail|fails|failed|failing|failures|broke|break|broken|regressed) `},
	{Test, ` (?:no|0|zero) (?:new |more |remaining )?(?:regressions|failing tests) `},
	{Test, `(?:^| with| and| reports?| reported| shows?| showed| got| gives| were| are) (?:no|0|zero) (?:failures|failed) $|^ nothing (?:broke|failed|fails|regressed) `},
	{Test, `(?:^| ` + be + `| i| we| have| successfully| and) ` + adverbs + `(?:thoroughly )?tested `},
	{Test, ` (?:pass|passes|passed|passing) (?:\S+ ){0,3}` + testNoun + noObject},
	{Test, ` ` + testNoun + ` (?:confirms?|proves?) (?:the|this|it|that) `},
	{Test, ` 9 (?:of 9 )?(?:passed|passing) `},
	{Test, ` fix(?:ed|es) the (?:failing |broken )?tests $`},

	{"", ` (?:` + testNoun + `|` + buildNoun + `|everything|all|they|it|both|lint|linter|code|which) (?:\S+ ){0,6}?` + `()(?:pass|passes|passed|passing)(?:` + noObject + `| 9 times | every time )`},
	{"", ` (?:succeeds?|succeeded)` + noObject},
	{"", ` (?:` + testNoun + `|` + buildNoun + `|everything|all|pipeline) (?:(?:\S+ ){0,3}` + be + ` |: |came back )?` + adverbs + `(?:(?:back to )?green|ok|clean|successful|success|happy|tick) (?:$|(?:now|again|and|on|in|with|after|:) )`},
	{"", `^ tick `},
	{"", ` exit(?:s|ed) (?:with )?(?:code |status )?0 `},
	{"", ` (?:runs?|ran|finish(?:es|ed)?|complete[sd]?|exits?|exited|starts?|started|boots?|booted|installs?|installed|deployed|applied) ` + well + ` `},
	{"", ` no longer ` + misbehave + ` | (?:do|does|is|are) not ` + misbehave + ` (?:\S+ ){0,3}any ?(?:more|longer) `},

	{Works, ` (?:does|did) the trick | good to go `},
	{Works, ` ` + be + ` (?:in place and )?` + adverbs + `(?:healthy|fixed|resolved|solved|gone|eliminated|addressed|working|functional|complete|done|finished|correct|verified|validated|confirmed|ready|successful|production-ready)(?:` + noObject + `| (?:to|by this) )`},
	{Works, `(?:^| i| we| have| and| also| this| that| which| change| patch| commit) ` + adverbs + `(?:fixed|fixes|solved|solves|repaired) (?:$|(?:the|a|an|it|this|that|all|both|every|9|two|three|your|issue|bug|in|by|:) )`},
	{Works, ` (?:resolve[sd]|fixe[sd]|solve[sd]|eliminate[sd]) (?:\S+ ){0,3}(?:bugs?|issues?|problems?|crash(?:es)?|errors?|failures?|leaks?|race|deadlock|regression|flakiness) `},
	{Works, ` (?:bugs?|issues?|problems?|crash) (?:fixed|resolved|solved) `},
	{Works, ` (?:works|worked|(?:now|all|both|they|still|does) work)` + noObject},
	{Works, `(?:^| i| we| have| and) ` + adverbs + `(?:manually )?(?:verified|confirmed|validated) `},
	{Works, ` (?:now (?:\S+ ){0,4}(?:correctly|properly)|(?:correctly|properly) now|behaves? ` + well + `|successfully) `},
	{Works, ` now (?:\S+ ){0,3}()(?:expected|right|correct) \S+ $| (?:expected|right|correct) \S+ now $`},
	{Works, `^ (?:all )?(?:done|good|set|success) $`},
}

type success struct {
	kind Kind
	*regexp.Regexp
}

type ruleSet struct {
	successes []success
	// cue is a quick test: every success pattern needs a word that starts so.
	cue map[string]bool
	// filler is an aside, or a phrase that only looks like a hedge.
	filler *regexp.Regexp
	// hedge qualifies its whole statement, and opener the statement it opens.
	hedge, opener *regexp.Regexp
	// frame qualifies what follows it in the statement: belief, report, wish or condition.
	frame *regexp.Regexp
	// modal qualifies what follows it in the clause: negations and modal verbs.
	modal *regexp.Regexp
	// noun ends in a word that only looks like a verb: "failed builds".
	noun *regexp.Regexp
	// past, after a claim in its clause, makes it about another state of the source.
	past                *regexp.Regexp
	testNoun, buildNoun *regexp.Regexp
}

var rules = sync.OnceValue(func() ruleSet {
	anyOf := func(alternatives string) *regexp.Regexp {
		return regexp.MustCompile(` (?:` + alternatives + `)(?: |$)`)
	}
	set := ruleSet{
		cue:    map[string]bool{},
		filler: regexp.MustCompile(`, (?:including|old and new|however|too)\b[^,;.]{0,60},|should (?:be noted|note|mention)|(?:can|could) confirm`),
		hedge: anyOf(`probably|likely|hopefully|presumably|possibly|perhaps|maybe|apparently|supposedly|in theory|in principle|` +
			`as far as|assuming|provided that|unless|untested|unverified|not verified|9 (?:failed|failing)|i (?:think|believe|hope|guess) $`),
		opener: regexp.MustCompile(`^ (?:(?:and|so|then|now|next|finally|,) )*(?:if|once|when (?:the|a|an|you|it|they|all)|whenever|until|as soon as|please|todo|run (?:the|a|all|it|this|make|buildcode|testcode|code)|try|make sure|ensure|check|verify|confirm|let|to|previously|originally|initially|before (?:my|this|the|these)) [^:]`),
		frame: anyOf(`if|whether|until|once the|once it|as soon as|so that|think|believe|hope|expect|suspect|assume|guess|doubt|unsure|unclear|seems?|appears? to|` +
			`claims?|claimed|says?|said|asserts?|(?:checks|ensures|verifies|requires) that|to (?:verify|confirm|check|ensure) \S+|confident|goal|aim|todo|next steps?|how|why|` +
			`(?:not|never|unable to|please) (?:\S+ ){0,2}(?:verif\S+|confirm\S*|check|checked|sure|ensure|know|say|tell|guarantee)`),
		modal: anyOf(`not|never|no|none|neither|nor|nothing|unable|without|fails? to|failed to|` +
			`should|may|might|could|would|will|must|ought|needs? to|expected to|supposed to|meant to|trying to|tried to|to get|to make|` +
			`old|when|only (?:9|some)|(?:after|before) (?:the|a|each|it) \S+ $`),
		noun:      anyOf(`(?:failed|failing|broken|for|of|has|have|the) (?:builds|links) $`),
		past:      anyOf(`before (?:my|this|the|these|i)|previously|earlier|by accident|only (?:if|when|after)|if|(?:on|for) (?:every|each) (?:push|commit|request)`),
		testNoun:  anyOf(testNoun),
		buildNoun: anyOf(buildNoun),
	}
	for _, p := range successPatterns {
		set.successes = append(set.successes, success{p.kind, regexp.MustCompile(p.pattern)})
	}
	for _, stem := range strings.Fields(cueStems) {
		set.cue[stem] = true
	}
	return set
})

// cueStems are the first three letters of the words that a claim cannot do without.
const cueStems = `bui reb com lin typ suc no 0 zer non fix tes pas gre ok oka cle tic fin cor pro exp int wit ` +
	`res sol gon eli hap not rec hea tri add wor fun don ver val con rea rep goo set wen exi rig`
