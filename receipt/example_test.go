package receipt_test

import (
	"fmt"
	"log"

	"github.com/bailiff/bailiff/receipt"
)

// Open proves only that some key signed; the anchors say whether to trust it. Package verifier grades what is inside.
func ExampleOpen() {
	sealed, err := receipt.ReadFile("../docs/example/build.receipt")
	if err != nil {
		log.Fatal(err)
	}
	opened, signer, err := receipt.Open[receipt.Receipt](sealed)
	if err != nil {
		log.Fatal(err)
	}
	anchors, err := receipt.LoadAnchors("../docs/example/anchors")
	if err != nil {
		log.Fatal(err)
	}
	if _, err := anchors.Check(receipt.RoleEnforcer, signer, opened.Action.Started); err != nil {
		log.Fatal(err)
	}
	fmt.Println(opened.Action.Command, opened.Action.Sensors)
	// Output: [make all] [TREE_DIFF INOTIFY EXEC NETWORK]
}

func ExampleGlob_Covers() {
	glob, err := receipt.ParseGlob("./build/*/")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(glob, glob.Covers("build/debug/app.o"), glob.Covers("src/build/x"))
	// Output: build/* true false
}
