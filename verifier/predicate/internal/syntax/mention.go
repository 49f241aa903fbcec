// Package syntax is what the readers of Go, C and Python have in common: each
// turns a file into the list of things that it does with one name.
package syntax

import "github.com/bailiff/bailiff/verifier/quantity"

// Use is what a mention does with the name.
type Use int

// The uses.
const (
	// Reads leaves the value as it is.
	Reads Use = iota
	// Defines gives it a value, and Declares only a type.
	Defines
	Declares
	// Receives is a parameter of that name.
	Receives
	// Returns hands the value to the caller, and Shares to code that could resize it.
	Returns
	Shares
	// Exposes lets other code assign to it, unless it is a constant.
	Exposes
	Changes
)

// Mention is one place where a file names the name.
type Mention struct {
	Use  Use
	Line int
	Place
	// Value is set for Defines.
	Value Expression
	// Constant is set if the language forbids a change, and Private if other files cannot reach the name.
	Constant, Private bool
}

// Place is where in a program a statement stands.
type Place struct {
	// Function tells the functions of a file apart, and is 0 outside them all.
	Function int
	// Branch is set directly inside an if statement.
	Branch *Branch
	// Uncertain is set in a loop, a nested branch or the like.
	Uncertain bool
}

// Branch is one arm of an if statement.
type Branch struct {
	Statement int
	Test      string
	Else      bool
}

// Under returns the place inside a branch.
func (p Place) Under(branch Branch) Place {
	return Place{Function: p.Function, Branch: &branch, Uncertain: p.Uncertain || p.Branch != nil}
}

// Doubted returns the place inside a construct that may run any number of times.
func (p Place) Doubted() Place {
	p.Uncertain = true
	return p
}

// Inside returns the place in the body of a function that is defined at p.
func (p Place) Inside(function int) Place {
	return Place{Function: function, Uncertain: p.Uncertain || p.Branch != nil}
}

// Expression is a value that can be read off the text. The zero value is anything else.
type Expression struct {
	Literal quantity.Value
	// Entries counts a list, array or map. Resizable is set if whoever holds it can change that.
	Entries   quantity.Value
	Resizable bool
	Choice    *Choice
}

// Choice is a value that depends on a test.
type Choice struct {
	Test       string
	Then, Else Expression
}

// Target is the name that is looked for.
type Target struct {
	Name string
	// Home is the path of the file that defines it, and File that of the file being read.
	Home, File string
}

// Foreign reports whether the file is read only for what it does to another file's name.
func (t Target) Foreign() bool { return t.File != t.Home }
