// Package work holds the tests that bailiff never loses work: what lands is
// what a bare run leaves, undo restores, and kills, full disks and crowds of
// runs leave a tree wholly old or wholly new. `make test-work` runs their long forms.
package work
