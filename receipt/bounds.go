package receipt

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
)

const (
	// maxGrowth bounds a document's lists in memory, in bytes for each byte of it. Real ones stay under 16.
	maxGrowth = 24
	// A smaller document is harmless whatever it holds.
	unweighedBytes = 32 << 10
)

// checkGrowth refuses CBOR whose lists would take far more memory as a T than
// they take on the wire: the decoder sets aside a whole entry for each byte of a list of nulls.
func checkGrowth[T any](data []byte) error {
	if len(data) < unweighedBytes {
		return nil
	}
	s := scale{rest: data, room: maxGrowth * uint64(len(data))}
	if !s.weigh(reflect.TypeFor[T](), 0) {
		return errors.New("cut short, nested too deep, or its lists hold too little to be real")
	}
	return nil
}

// scale reads CBOR's heads (RFC 8949, section 3), and skips all content.
type scale struct {
	rest []byte
	room uint64
}

// The major types.
const (
	cborUnsigned = iota
	_
	cborBytes
	cborText
	cborArray
	cborMap
	cborTag
)

func (s *scale) head() (major byte, argument uint64, ok bool) {
	if len(s.rest) == 0 {
		return 0, 0, false
	}
	major, argument, s.rest = s.rest[0]>>5, uint64(s.rest[0]&31), s.rest[1:]
	if argument >= 24 {
		size := 1 << (argument - 24)
		if size > min(8, len(s.rest)) {
			return 0, 0, false
		}
		argument = 0
		for _, b := range s.rest[:size] {
			argument = argument<<8 | uint64(b)
		}
		s.rest = s.rest[size:]
	}
	hasContent := major >= cborBytes && major <= cborMap
	return major, argument, major != cborTag && (!hasContent || argument <= uint64(len(s.rest)))
}

// weigh passes one value that will be decoded into t, or be dropped if t is nil.
func (s *scale) weigh(t reflect.Type, depth int) bool {
	const maxDepth = 16
	major, count, ok := s.head()
	if !ok || depth > maxDepth {
		return false
	}
	if major == cborBytes || major == cborText {
		s.rest = s.rest[count:]
	}
	if major != cborArray && major != cborMap {
		return true
	}
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t != nil && t.Kind() == reflect.Slice {
		need := count * uint64(t.Elem().Size())
		if need > s.room {
			return false
		}
		s.room -= need
	}
	for i := range count {
		if major == cborMap {
			// The decoder would take the string "2" for the key 2.
			var keyType byte
			if keyType, i, ok = s.head(); !ok || keyType != cborUnsigned {
				return false
			}
		}
		var member reflect.Type
		if len(s.rest) > 0 && s.rest[0]>>5 >= cborArray {
			member = memberType(t, major, i)
		}
		if !s.weigh(member, depth+1) {
			return false
		}
	}
	return true
}

// memberType returns the type of an array's element at index key, or of a map's value.
func memberType(t reflect.Type, major byte, key uint64) reflect.Type {
	switch {
	case t == nil:
	case t.Kind() == reflect.Slice:
		return t.Elem()
	case t.Kind() != reflect.Struct:
	case major == cborMap:
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("cbor"), ","); name == strconv.FormatUint(key, 10) {
				return field.Type
			}
		}
	case key+1 < uint64(t.NumField()):
		// A struct that travels as an array starts with a blank field.
		return t.Field(int(key) + 1).Type
	}
	return nil
}
