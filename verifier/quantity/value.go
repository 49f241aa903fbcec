// Package quantity finds the values that English prose states, and how each
// one binds: "exactly four entries", "no more than 0x10 bytes", `the "=" character`.
package quantity

import (
	"math/big"
	"strconv"
	"strings"
)

// Value has one spelling for each value: a number in lowest terms, true, false, or a quoted string.
type Value string

// The truth values.
const (
	True  Value = "true"
	False Value = "false"
)

// maxDigits keeps arithmetic on a literal cheap.
const maxDigits = 100

// Number reads a decimal, 0x, 0o or 0b literal. A leading zero does not make it octal.
func Number(literal string) (Value, bool) {
	literal = strings.ToLower(strings.ReplaceAll(literal, "_", ""))
	digits := strings.TrimLeft(literal, "+-")
	if digits == "" || len(digits) > maxDigits || strings.ContainsAny(digits, "/p") {
		return "", false
	}
	if _, exponent, found := strings.Cut(digits, "e"); found && len(exponent) > 4 && !strings.HasPrefix(digits, "0x") {
		return "", false
	}
	number, ok := new(big.Rat).SetString(literal)
	if !ok {
		return "", false
	}
	return Value(number.RatString()), true
}

// Count returns n as a Value.
func Count(n int) Value { return Value(strconv.Itoa(n)) }

// String returns s as a Value.
func String(s string) Value { return Value(strconv.Quote(s)) }

// IsNumber reports whether v is neither a string nor a truth value.
func (v Value) IsNumber() bool { return v != "" && (v[0] == '-' || v[0] >= '0' && v[0] <= '9') }

// Int returns v if it is a whole number that fits.
func (v Value) Int() (int64, bool) {
	n, err := strconv.ParseInt(string(v), 10, 64)
	return n, err == nil
}

// Negated returns minus v, which must be a number.
func (v Value) Negated() Value {
	if magnitude, negative := strings.CutPrefix(string(v), "-"); negative || v == "0" {
		return Value(magnitude)
	}
	return "-" + v
}

// Comparable reports whether v and other are both numbers, both strings or both truth values.
func (v Value) Comparable(other Value) bool {
	return v.IsNumber() == other.IsNumber() && strings.HasPrefix(string(v), `"`) == strings.HasPrefix(string(other), `"`)
}

// Readable is v as a person would write it: 5/2 becomes 2.5.
func (v Value) Readable() string {
	if number, ok := new(big.Rat).SetString(string(v)); ok && len(v) <= maxDigits && !strings.ContainsAny(string(v), "eEpP") {
		if places, exact := number.FloatPrec(); exact {
			return number.FloatString(places)
		}
	}
	return string(v)
}
