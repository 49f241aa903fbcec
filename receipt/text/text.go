// Package text moves text between people and bailiff: files as editors save
// them on the way in, and untrusted bytes as harmless characters on the way out.
package text

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader yields r as UTF-8, honouring and dropping a byte-order mark.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read returns the text in r with LF line ends, and refuses more than limit bytes.
func Read(r io.Reader, limit int64) (string, error) {
	data, err := io.ReadAll(io.LimitReader(NewReader(r), limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", fmt.Errorf("larger than the limit of %d bytes", limit)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}

// ReadFile is Read for a named file. Its errors name the file.
func ReadFile(name string, limit int64) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content, err := Read(f, limit)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return content, nil
}
