package verifier_test

import (
	"fmt"
	"log"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
)

// Grade a receipt, and ask whether its run produced a file.
func Example() {
	anchors, err := receipt.LoadAnchors("../docs/example/anchors")
	if err != nil {
		log.Fatal(err)
	}
	sealed, err := receipt.ReadFile("../docs/example/build.receipt")
	if err != nil {
		log.Fatal(err)
	}
	report := verifier.Verify(sealed, verifier.Options{Anchors: anchors})
	report.Require(report.CheckArtifact(verifier.Artifact{Name: "app", Content: receipt.Sum([]byte("hello\n"))}))
	fmt.Println(report.Verdict)
	for _, effect := range report.Effects {
		fmt.Println(effect.Kind, effect.Target, effect.Level)
	}
	// Output:
	// VERIFIED
	// read main.c EXTERNALLY_OBSERVED
	// create out/app INDEPENDENTLY_CORROBORATED
	// modify out/main.o INDEPENDENTLY_CORROBORATED
	// exec /usr/bin/make EXTERNALLY_OBSERVED
	// exec /usr/bin/cc EXTERNALLY_OBSERVED
	// connect example.com:443 EXTERNALLY_OBSERVED
}

// A rejection says where, by which rule, and what would have allowed it.
func ExampleVerify() {
	sealed := receipttest.New("make").Modify("main.c", receipt.ClassSource, "edited").Seal()
	report := verifier.Verify(sealed, verifier.Options{Anchors: receipttest.Anchors()})
	reason := report.Verdict.Reasons()[0]
	fmt.Println(report.Verdict, reason.Code, reason.Target, reason.Rule, reason.Fix)
	// Output: FAILED undeclared_effect main.c 3 --write main.c
}
