package main

import (
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
)

func TestScripts(t *testing.T) { rig.Scripts(t, "testdata") }
