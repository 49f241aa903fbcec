package replay

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/bailiff/bailiff/corpus"
	"github.com/bailiff/bailiff/receipt/text"
)

const maxCaseBytes = 1 << 20

// Load returns the embedded cases, and then those in the *.toml files of folders. Each twin follows its case.
func Load(folders ...string) ([]Case, error) {
	embedded, _ := fs.Sub(corpus.Cases, "cases") // the name is valid
	cases, err := loadFolder(embedded, "corpus/cases")
	for _, folder := range folders {
		more, errMore := loadFolder(os.DirFS(folder), folder)
		cases, err = append(cases, more...), errors.Join(err, errMore)
	}
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, c := range cases {
		id := strings.ToUpper(c.ID)
		if other, taken := files[id]; taken {
			return nil, fmt.Errorf("%s: the id %s is already that of %s; give your cases a family of their own, as in MY-01", c.file, c.ID, other)
		}
		files[id] = c.file
	}
	return cases, nil
}

func loadFolder(folder fs.FS, name string) ([]Case, error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, fmt.Errorf("read the cases in %s: %w", name, errors.Unwrap(err))
	}
	var cases []Case
	for _, entry := range entries {
		if strings.EqualFold(path.Ext(entry.Name()), ".toml") && entry.Name()[0] != '.' {
			file := path.Join(name, entry.Name())
			source, err := readCase(folder, entry.Name())
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			parsed, err := parse(file, source)
			if err != nil {
				return nil, err
			}
			cases = append(cases, parsed...)
		}
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s holds no *.toml file; docs/corpus.md shows a case", name)
	}
	return cases, nil
}

func readCase(folder fs.FS, name string) (string, error) {
	// Opening a FIFO would never return.
	if info, err := fs.Stat(folder, name); err != nil || !info.Mode().IsRegular() {
		return "", errors.New("not a readable regular file")
	}
	file, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return text.Read(file, maxCaseBytes)
}

// parse returns a case, and its twin if it has one.
func parse(file, source string) ([]Case, error) {
	c := Case{file: file}
	err := toml.NewDecoder(strings.NewReader(source)).DisallowUnknownFields().Decode(&c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		return nil, fmt.Errorf("%s:%d: unknown field %.80q; here there are %s", file, line, strings.Join(key, "."), fieldsBeside(key))
	} else if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return nil, fmt.Errorf("%s:%d: %w", file, line, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	cases := []Case{c}
	if c.Twin != nil {
		cases = append(cases, c.twin())
	}
	for _, c := range cases {
		if err := c.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return cases, nil
}

// fieldsBeside lists the fields of the table in which key goes astray.
func fieldsBeside(key []string) string {
	table := reflect.TypeFor[Case]()
	for {
		var names []string
		var inner reflect.Type
		for _, field := range reflect.VisibleFields(table) {
			if name := field.Tag.Get("toml"); name != "" {
				if names = append(names, name); len(key) > 1 && strings.EqualFold(name, key[0]) {
					inner = field.Type
				}
			}
		}
		if inner != nil && inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if inner == nil || inner.Kind() != reflect.Struct {
			return strings.Join(names, ", ")
		}
		table, key = inner, key[1:]
	}
}

// Select returns the cases that names pick, by id or by family. An id picks its twin too, and no names pick all.
func Select(cases []Case, names []string) ([]Case, error) {
	picks := func(name string, c *Case) bool {
		return strings.EqualFold(name, c.ID) || strings.EqualFold(name+twinSuffix, c.ID) || strings.EqualFold(name, c.Family())
	}
	for _, name := range names {
		if !slices.ContainsFunc(cases, func(c Case) bool { return picks(name, &c) }) {
			return nil, fmt.Errorf("no case or family is called %.80q; `bailiff corpus list` shows them", name)
		}
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return picks(name, &c) })
	}), nil
}
