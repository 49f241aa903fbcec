package quantity

import (
	"fmt"
	"testing"
)

func TestMentions(t *testing.T) {
	for text, want := range map[string]string{
		"The count field SHALL carry exactly four entries.":                 "[exactly 4]",
		"It SHALL carry four (4) entries.":                                  "[4]",
		"The mode SHALL be 0x10, as Section 4.2 and Rule 4.2-1 say in [2].": "[16]",
		"A frame SHALL NOT exceed 1,500 bytes.":                             "[at most 1500]",
		"There SHALL be no more than sixty-four slots.":                     "[at most 64]",
		"It holds two hundred fifty six items.":                             "[256]",
		"The maximum length is 76.":                                         "[at most 76]",
		"The lower limit is 3.":                                             "[at least 3]",
		"Use between 2 and 8 lanes.":                                        "[at least 2 at most 8]",
		"Use 1-8 lanes.":                                                    "[at least 1 at most 8]",
		"Send three or more packets.":                                       "[at least 3]",
		"The mode SHALL be 2 or 3.":                                         "[loosely 2 loosely 3]",
		"The mode SHALL NOT be 3.":                                          "[loosely 3]",
		"The size SHALL be a multiple of 4.":                                "[loosely 4]",
		"The offset SHALL be -2.50.":                                        "[-2.5]",
		`The pad character SHALL be "=".`:                                   `["="]`,
		"The receivers' and senders' SHA-256 is used in base 64.":           "[]",
		"It SHALL be one of the listed kinds, sent on the 3rd try.":         "[]",
		"The flag SHALL be true.":                                           "[true]",
		"The limit SHALL be less than or equal to 010.":                     "[at most 10]",
	} {
		if got := fmt.Sprint(In(text)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestAConditionFixesNothing(t *testing.T) {
	for _, text := range []string{
		"When the version is 3, the mode SHALL be 2.",
		"The mode SHALL be 2 if the version is 3.",
		"If flag X is not set the mode SHALL be 2.",
		"The kind SHALL NOT be 7 and the mode SHALL be 2.",
	} {
		if got := fmt.Sprint(Fixed(text)); got != "[2]" {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func FuzzIn(f *testing.F) {
	f.Add(`exactly twenty-four "a" 0x 1e999999 -`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range In(text) {
			if m.Value == "" || m.String() == "" {
				t.Errorf("an empty value in %q", text)
			}
		}
	})
}
