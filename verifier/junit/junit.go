// Package junit writes test results in the XML that CI services read.
package junit

import (
	"encoding/xml"
	"fmt"
	"io"
	"time"

	"github.com/bailiff/bailiff/receipt/text"
)

// Case is one test. Its strings may be untrusted.
type Case struct {
	Class, Name string
	Time        time.Duration
	// Failure is set if the case went wrong, and Error if it could not be decided.
	Failure, Error *Problem
}

// Problem says why a case did not pass.
type Problem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// Property is a remark on a whole suite.
type Property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type testCase struct {
	Class   string   `xml:"classname,attr"`
	Name    string   `xml:"name,attr"`
	Time    string   `xml:"time,attr"`
	Failure *Problem `xml:"failure"`
	Error   *Problem `xml:"error"`
}

type counts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type document struct {
	XMLName xml.Name `xml:"testsuites"`
	counts
	Suite struct {
		counts
		Properties []Property `xml:"properties>property"`
		Cases      []testCase `xml:"testcase"`
	} `xml:"testsuite"`
}

// Write writes the cases as one suite.
func Write(w io.Writer, suite string, cases []Case, properties ...Property) error {
	doc := document{counts: counts{Name: suite, Tests: len(cases)}}
	for _, c := range cases {
		doc.Suite.Cases = append(doc.Suite.Cases, testCase{
			Class: text.Line(c.Class), Name: text.Line(c.Name), Time: fmt.Sprintf("%.3f", c.Time.Seconds()),
			Failure: counted(c.Failure, &doc.Failures), Error: counted(c.Error, &doc.Errors),
		})
	}
	doc.Suite.counts, doc.Suite.Properties = doc.counts, properties
	encoded, err := xml.MarshalIndent(doc, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	}
	return err
}

// counted also spells out control codes, which XML cannot carry.
func counted(p *Problem, count *int) *Problem {
	if p == nil {
		return nil
	}
	*count++
	return &Problem{text.Line(p.Type), text.Line(p.Message), text.Block(p.Detail)}
}
