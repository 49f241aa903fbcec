package receipt

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"
)

func TestHollowListsAreRefusedAndTheLeanestRealOnesAreNot(t *testing.T) {
	const count = 1 << 16
	list := func(before, entry string) []byte {
		return append([]byte(before+"\x9a\x00\x01\x00\x00"), bytes.Repeat([]byte(entry), count)...)
	}
	for name, err := range map[string]error{
		"nulls for changes":        checkGrowth[Statement](list("\xa1\x08\xa1\x03", "\xf6")),
		"numbers for programs":     checkGrowth[Statement](list("\xa1\x0a\xa1\x01", "\x00")),
		"empty maps for runs":      checkGrowth[Turn](list("\xa1\x02", "\xa0")),
		"behind a key in a string": checkGrowth[Turn](list("\xa1\x41\x32", "\xa0")),
		"deep inside":              checkGrowth[Turn](list("\xa1\x0e\xa1\x02\x81\xa1\x09", "\xa0")),
		"cut short":                checkGrowth[Statement](list("\xa2\x0a\xa1\x03", "\x40")),
	} {
		if err == nil {
			t.Errorf("%s pass", name)
		}
	}
	changes := make([]Change, count)
	for i := range changes {
		changes[i].Path = Path(fmt.Sprintf("%06d", i))
	}
	for _, lean := range []Statement{
		{Tree: &TreeReport{Changes: changes}}, {Events: &EventReport{Events: make([]Event, count)}},
		{Exec: &ExecReport{Starts: make([]Start, count), Words: make([]string, count)}},
	} {
		encoded, err := Encode(lean.packed())
		if err != nil || checkGrowth[Statement](encoded) != nil {
			t.Errorf("a real statement is refused: %v", err)
		}
	}
}

func FuzzScale(f *testing.F) {
	seed, _ := Encode(Statement{Tree: &TreeReport{Changes: make([]Change, 2)}, Exec: &ExecReport{Starts: []Start{{Args: []int{1}}}}})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		s := scale{rest: data, room: 1 << 40}
		passed := s.weigh(reflect.TypeFor[Statement](), 0)
		if _, err := Decode[Statement](data); err == nil && (!passed || len(s.rest) > 0) {
			t.Error("the scale and the decoder read this differently")
		}
	})
}
