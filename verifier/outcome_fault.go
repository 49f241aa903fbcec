package verifier

import "github.com/bailiff/bailiff/receipt"

// claimed is what a receipt.Fault means.
type claimed struct {
	category Category
	// what completes "it …".
	what string
	// clause is the part of ISO C17 that leaves the behaviour undefined.
	clause string
}

type claimJSON struct {
	Kind   receipt.Fault `json:"kind"`
	Clause string        `json:"clause,omitempty"`
	Level  Level         `json:"level"`
}

func (c claimed) String() string {
	if c.clause == "" {
		return c.what
	}
	return c.what + ", which is undefined behaviour (" + c.clause + ")"
}

func describeFault(claim receipt.Fault) (claimed, bool) {
	if claim == "" {
		return claimed{}, false
	}
	undefined := func(what, clause string) claimed { return claimed{CategoryError, what, "C17 " + clause} }
	meaning, known := map[receipt.Fault]claimed{
		receipt.FaultException:     {CategoryTermination, "ended with an uncaught exception or panic", ""},
		receipt.FaultLeak:          {CategoryError, "leaked memory", ""},
		receipt.FaultStackOverflow: {CategoryError, "overflowed its stack", ""},
		receipt.FaultUndefined:     {CategoryError, "reached undefined behaviour", ""},
		receipt.FaultOverflow:      undefined("overflowed a signed integer", "6.5"),
		receipt.FaultShift:         undefined("shifted out of range", "6.5.7"),
		receipt.FaultDivision:      undefined("divided by zero", "6.5.5"),
		receipt.FaultPointer:       undefined("used a null or invalid pointer", "6.5.3.2"),
		receipt.FaultMisaligned:    undefined("used a misaligned pointer", "6.3.2.3"),
		receipt.FaultBounds:        undefined("went outside an object's bounds", "6.5.6"),
		receipt.FaultConversion:    undefined("converted a float that does not fit", "6.3.1.4"),
		receipt.FaultArrayLength:   undefined("made an array whose length is not positive", "6.7.6.2"),
		receipt.FaultValue:         undefined("loaded a value that its type cannot hold", "6.2.6.1"),
		receipt.FaultArgument:      undefined("passed a null pointer where none is allowed", "7.1.4"),
		receipt.FaultLifetime:      undefined("used an object after its lifetime", "6.2.4"),
		receipt.FaultFree:          undefined("freed what was not allocated", "7.22.3.3"),
		receipt.FaultOverlap:       undefined("copied between overlapping objects", "7.24.2"),
		receipt.FaultUninitialised: undefined("used an uninitialised value", "6.3.2.1"),
		receipt.FaultRace:          undefined("had a data race", "5.1.2.4"),
	}[claim]
	return meaning, known
}
