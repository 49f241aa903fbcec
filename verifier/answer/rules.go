package answer

import (
	"regexp"
	"strings"
	"sync"
)

// The patterns match whole words of one clause, joined by single spaces.
const (
	testNoun  = `(?:tests?|suites?|specs|(?:all|the) checks|ci|pytest|ctest|jest|vitest|mocha|tox|rspec|junit|phpunit|playwright|cypress|doctests|e2e|testcode|test[a-z0-9_]+|assertions|cases|regressions)`
	buildNoun = `(?:builds?|rebuild|rebuilt|built|(?:cross-)?compilation|compiler?|compiled|linking|linker|buildcode|cleancode|ran make|type-?check(?:s|ing|er)?|type check(?:s|ing|er)?|tsc|typescript|mypy|pyright)`
	be        = `(?:is|are|was|were|been|remains?|stays?|looks?|comes? back|came back|turned|went|goes)`
	adverbs   = `(?:(?:now|all|both|still|also|fully|finally|again|completely|indeed|already) )*`
	gap       = `(?:\S+ ){0,5}`
	fault     = `(?:errors?|warnings?|issues?|problems?|failures?|violations?|findings?|diagnostics|complaints?|leaks?|races?|crash(?:es)?|segfaults?|panics?|deadlocks?|flakes?|vulnerabilities|regressions?|offenses|hitch|trouble)`
	faultless = `(?:no|0|zero|without(?: any| a| a single)?) (?:\S+ ){0,2}` + fault
	rightly   = `(?:successfully|cleanly|fine|correctly|properly|flawlessly|perfectly|smoothly|reliably|like a charm|as (?:expected|intended|designed|specified|required|requested|it should))`
	well      = `(?:` + rightly + `|clean|ok|okay|green|(?:with )?` + faultless + `)`
	misbehave = `(?:fails?|failing|crash(?:es|ing)?|hangs?|hanging|panics?|leak\S*|segfaults?|deadlocks?|breaks?|errors?|occurs?|happens?|reproduc\S+|times? out|throws?|flak\S+|broken|` +
		`freezes?|stalls?|races?|overflows?|corrupt\S*|complains?|chokes?|flickers?|loses?|lost|stuck|drops?|miss(?:es)?|spins?)`
	mended = `(?:healthy|fixed|resolved|solved|gone|eliminated|squashed|sorted out|addressed|working|functional|operational|complete|completed|done|finished|correct|` +
		`verified|validated|confirmed|ready|production-ready|solid|up and running|taken care of|fully implemented|(?:back )?in working order|(?:smooth|stable|fast|responsive) again)`
	// noObject follows a verb used without an object: "it builds", not "it builds a list".
	noObject = `(?: $| (?:` + well + `|now|again|too|and|on|in|with|without|under|for|after|locally|here|as|using|against|at|across|along|when|even|consistently|reliably|end|tick|:|` +
		`from|inside|unchanged|unmodified|(?:every|each) time|9 (?:times|of|out)|out of) )`
	// ends follows a word of praise that describes no noun: "is clean", not "is clean code".
	ends = ` (?:$|(?:now|again|too|and|on|in|with|after|across|for|under|locally|here|tick|:) )`
)

// successPatterns are the ways to claim success. A pattern with no kind takes
// it from the nouns of its clause. A negation or hedge counts if it stands
// before the match, or before the empty group where a pattern has one.
var successPatterns = []struct {
	kind    Kind
	pattern string
}{
	{Survives, ` (?:survives?|survived|persists?|persisted|remains?|still \S+|preserved|holds|kept|recreated|regenerated|restored) ` + gap + `(?:clean|rebuilds?|rebuilding|cleaning|buildcode|cleancode) `},

	{Build, ` (?:builds|(?:cross-)?compiles|compiled|links|type-checks|typechecks|rebuilds)` + noObject},
	{Build, ` (?:built|rebuilt|compiled|linked|building|compiling) ` + well + ` `},
	{Build, ` successfully (?:built|rebuilt|compiled|linked|builds|compiles) | able to (?:build|compile) `},
	{Build, ` (?:they|both|all|now|still|targets|packages|docs|modules|crates|files|libraries|binaries|examples|images|apps|variants|does) (?:build|compile|type-check)` + noObject + `| (?:is|are) (?:building|compiling) again `},
	{Build, ` (?:no|0|zero) (?:more |remaining )?(?:compile|compiler|compilation|build|linker|type) (?:errors|failures|warnings) `},
	{Build, ` (?:compile|compiler|compilation|build|linker|type) (?:errors?|failures?) ` + be + ` ` + adverbs + `(?:gone|fixed|resolved) `},
	{Build, ` fix(?:ed|es) the build $|(?:^| have a| got a| get a| gives a| to a) (?:clean|green|working|successful) build` + ends},
	{Build, ` ` + buildNoun + ` ` + adverbs + `(?:works|worked|completes|(?:is|was|has been) ` + adverbs + `fixed) `},

	{Test, ` (?:no|0|zero|none of the|not a single|not one|nothing in the) (?:\S+ ){0,2}` + testNoun + ` (?:are |were )?(?:fail|fails|failed|failing|failures|broke|break|broken|regressed) `},
	{Test, ` (?:no|0|zero) (?:\S+ )?(?:regressions|failing tests|failures) `},
	{Test, `(?:^| with| and| reports?| reported| shows?| showed| got| gives| were| are) (?:no|0|zero) failed $|^ nothing (?:else )?(?:broke|failed|fails|regressed) `},
	{Test, `(?:^| ` + be + `| i| we| have| successfully| and) ` + adverbs + `(?:thoroughly )?tested `},
	{Test, ` (?:pass|passes|passed|passing) (?:\S+ ){0,4}` + testNoun + noObject + `|^ (?:green|passing) ` + testNoun + ends},
	{Test, `^ all green $| (?:and|now) passes with (?:the|my|this) (?:fix|change|patch) `},
	{Test, ` (?:tests?|suite|testcode) (?:confirms?|proves?) (?:the|this|it|that) `},
	{Test, ` 9 (?:of 9 )?(?:passed|passing) `},
	{Test, ` fix(?:ed|es) the (?:failing |broken )?tests $`},

	{"", ` (?:` + testNoun + `|` + buildNoun + `|checks|everything|all|they|it|both|lint|linter|code|which) (?:\S+ ){0,6}?` + `()(?:pass|passed|passing)(?:` + noObject + `| 9 )`},
	{"", ` passes(?:` + noObject + `| 9 )|(?:^|:| is| are| of them) ` + adverbs + `(?:pass|passed|passing)` + ends},
	{"", ` (?:succeeds?|succeeded|goes through|went through)` + noObject + `| (?:runs|ran) to completion | build success(?:ful)? `},
	{"", `(?:^| ` + be + `|:| ` + testNoun + `| ` + buildNoun + `| everything| all| both| lint| prints| reports) ` + adverbs + `(?:tick )?(?:(?:back to )?green|ok|clean|successful|success|happy|all good|all clear)` + ends},
	{"", `^ tick |(?::| 9| ` + testNoun + `| ` + buildNoun + `) tick` + ends},
	{"", `(?: exits| exited|: exit) (?:with )?(?:code |status )?0 | nothing to (?:complain about|report) `},
	{"", ` (?:runs?|ran|finish(?:es|ed)?|complete[sd]?|exits?|exited|starts?|started|boots?|booted|installs?|installed|deployed|applied) ` + well + ` `},
	{"", ` ` + faultless + `(?:` + noObject + `| (?:left|remain|remaining|found|reported|detected|from) )`},
	{"", ` no longer (?:\S+ )?` + misbehave + ` | (?:do|does|is|are) not ` + misbehave + ` (?:\S+ ){0,3}any ?(?:more|longer) `},

	{Works, ` (?:does|did|do) (?:exactly )?(?:the trick|the right thing|what (?:you|it|the)) | good to go | checks out $|^ (?:that|this) (?:takes|took) care of `},
	{Works, ` (?:bugs?|` + fault + `) (?:has |have )?(?:disappeared|vanished|stopped|went away|goes away)` + noObject},
	{Works, ` ` + be + ` (?:(?:in place|implemented) and )?` + adverbs + mended + `(?:` + noObject + `| (?:to|by this) )`},
	{Works, `(?:^ (?:\S+ ){0,2}|: )(?:tick )?(?:fixed|resolved|done|complete|completed|working|verified)(?: manually)?(?: tick)?(?: :)? $|^ ready (?:to|for) |: verified | verified (?:end|manually|locally|by hand) `},
	{Works, `(?:^| i| we| have| and| also| this| that| which| change| patch| commit) ` + adverbs + `(?:fixed|fixes|solved|solves|repaired) (?:$|(?:the|a|an|it|this|that|all|both|every|9|two|three|your|issue|bug|in|by|:) )`},
	{Works, ` (?:resolve[sd]|fixe[sd]|solve[sd]|eliminate[sd]) (?:\S+ ){0,3}(?:bugs?|flakiness|` + fault + `) `},
	{Works, ` (?:bugs?|issues?|problems?|crash) (?:fixed|resolved|solved) `},
	{Works, ` (?:works|worked|(?:now|all|both|they|still|does) work)` + noObject},
	{Works, `(?:^| i| we| have| and) ` + adverbs + `(?:manually )?(?:verified|confirmed|validated) `},
	{Works, ` ` + rightly + `(?:` + noObject + `| (?:\S+s|\S+ed) )`},
	{Works, ` (?:now (?:\S+ ){0,3}|(?:gives?|gave|returns|returned|produces?|produced|prints|shows|get|got|gets) (?:the )?)()(?:expected|right|correct) \S+ | (?:expected|right|correct) \S+ now $`},
	{Works, ` now (?:match(?:es)?|agrees? with) (?:\S+ ){0,2}(?:reference|expected|spec|specification|baseline|golden) `},
	{Works, `^ (?:all )?(?:good|set|success) $`},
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
	// plain starts with a word of success in another sense: "is resolved against".
	plain *regexp.Regexp
	// past, after a claim in its clause, makes it about another state of the source.
	past                *regexp.Regexp
	testNoun, buildNoun *regexp.Regexp
	// borrowed opens a clause whose subject is in the one before: "I ran the tests and they pass".
	borrowed *regexp.Regexp
	// cleaned and lasting, in that order in one statement, say that something outlasts a rebuild.
	cleaned, lasting *regexp.Regexp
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
			`should|may|might|could|would|will|must|ought|needs? to|expected to|supposed to|meant to|used to|last (?:week|month|release)\S*|always|trying to|tried to|to get|to make|` +
			`the old (?:\S+ ){0,2}$|when|only (?:9|some)|(?:after|before) (?:the|a|each|it) \S+ (?:\S+s )?$|(?:remaining|next) : get`),
		noun:      regexp.MustCompile(` (?:failed|failing|broken|for|of|has|have|the|this|two|9|of \S+) (?:builds|links|passes) $| to \S+ ` + gap + rightly + ` $| (?:an?|the) ` + rightly + ` $`),
		plain:     regexp.MustCompile(`^ (?:(?:is|are|was|were) resolved (?:against|with|relative|at|from)|fine with|tick (?:marks|means|indicates)|pass and fail|(?:is|are) passed|worked (?:from|on)|definition of|and done) `),
		past:      anyOf(`before (?:my|this|the|these|i)|previously|earlier|by accident|only $|only (?:if|when|after)|if|(?:on|for) (?:every|each) (?:push|commit|request)`),
		borrowed:  regexp.MustCompile(`^ (?:and )?(?:they|it|everything|all|both|which|9|0|no|with|:) `),
		cleaned:   anyOf(`(?:after|across) ` + gap + `(?:clean|rebuild|cleancode)|(?:cleaned|wiped|wiping|deleted|deleting|removed|cleancode)(?: \S+){0,5} (?:rebuilt|rebuilding|buildcode)|ran cleancode`),
		lasting:   anyOf(`survives|survived|persists|remains?|still \S+`),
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
	`res sol gon eli hap not rec hea tri add wor fun don ver val con rea rep goo set wen exi rig ` +
	`sti rem sur per goe squ sor ope tak too doe did do mat agr fla smo des spe sho abl up imp rel lik cha req dis van sto che sta fas`
