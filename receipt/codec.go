package receipt

import (
	"bytes"
	"errors"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

const (
	// MaxSize bounds one signed document, in bytes.
	MaxSize = 256 << 20
	// MaxEntries bounds one list in a document.
	MaxEntries = 4 << 20
)

// Strings travel as byte strings, because paths and arguments need not be UTF-8.
var codec = sync.OnceValues(func() (cbor.EncMode, cbor.DecMode) {
	options := cbor.CoreDetEncOptions()
	options.String = cbor.StringToByteString
	options.NilContainers = cbor.NilContainerAsEmpty
	encoder, encErr := options.EncMode()
	decoder, decErr := cbor.DecOptions{
		ByteStringToString:  cbor.ByteStringToStringAllowed,
		FieldNameByteString: cbor.FieldNameByteStringAllowed,
		IndefLength:         cbor.IndefLengthForbidden,
		TagsMd:              cbor.TagsForbidden,
		ExtraReturnErrors:   cbor.ExtraDecErrorUnknownField,
		MaxNestedLevels:     12,
		MaxArrayElements:    MaxEntries,
		MaxMapPairs:         1024,
	}.DecMode()
	if err := errors.Join(encErr, decErr); err != nil {
		panic(err)
	}
	return encoder, decoder
})

// Encode returns the one encoding of value.
func Encode[T any](value T) ([]byte, error) {
	encoder, _ := codec()
	return encoder.Marshal(value)
}

// Decode is the inverse of Encode, and refuses bytes that Encode would not write.
func Decode[T any](data []byte) (T, error) {
	encoder, decoder := codec()
	var value T
	if err := decoder.Unmarshal(data, &value); err != nil {
		return value, err
	}
	again, err := encoder.Marshal(value)
	if err == nil && !bytes.Equal(again, data) {
		err = errors.New("not deterministic CBOR")
	}
	return value, err
}
