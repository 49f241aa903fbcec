package toolchain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bailiff/bailiff/enforcer/state"
)

// maxLayers bounds a stack. Only runs that overlap without pause can reach it.
const maxLayers = 24

// incomingName is where a layer lies while it is not whole.
const incomingName = "incoming"

// layerStack is a project's cache layers: numbered folders, each with a folder for each cache.
//
// The kernel requires that a mounted layer does not change. So a run holds a
// shared lock on each layer that it found, and two layers are merged only when
// both can be locked alone. The lock on their parent orders those steps.
type layerStack struct {
	folder string
	// held is topmost first.
	held []layer
}

type layer struct {
	*os.File
	caches []string
}

func lock(folder string, mode state.LockMode) (*os.File, error) {
	file, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	if err := state.LockFile(file, mode); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// numbers lists the layers, topmost first.
func (s *layerStack) numbers() []int {
	var numbers []int
	for _, name := range namesIn(s.folder) {
		if number, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	slices.Reverse(numbers)
	return numbers
}

func (s *layerStack) path(number int) string { return filepath.Join(s.folder, strconv.Itoa(number)) }

func (s *layerStack) open(folder string) error {
	s.folder = folder
	stack, err := lock(folder, state.Shared)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer stack.Close()
	for _, number := range s.numbers() {
		file, err := lock(s.path(number), state.Shared)
		if err != nil {
			return err
		}
		caches, _ := file.Readdirnames(-1)
		s.held = append(s.held, layer{file, caches})
	}
	return nil
}

// holding returns the layers of one cache, topmost first.
func (s *layerStack) holding(cache string) []string {
	var folders []string
	for _, layer := range s.held {
		if slices.Contains(layer.caches, cache) {
			folders = append(folders, filepath.Join(layer.Name(), cache))
		}
	}
	return folders
}

// Close lets later runs merge the layers that this one used. It may be called again.
func (p *Plan) Close() error {
	var err error
	for _, layer := range p.layers.held {
		err = errors.Join(err, layer.Close())
	}
	p.layers.held = nil
	return err
}

// Keep adds a run's cache changes to the project's layers, and closes the plan. It
// is for a run that landed, once the sandbox is gone. Each cache's upper layer is
// under its Name in one of the folders. An error costs only a colder cache.
func (p *Plan) Keep(folders ...string) error {
	var uppers []string
	for _, cache := range p.Caches {
		for _, folder := range slices.Compact(slices.Clone(folders)) {
			if upper := filepath.Join(folder, cache.Name); p.changed(cache, upper) && !mayHoldSecret(upper, p.secrets) {
				uppers = append(uppers, upper)
			}
		}
	}
	if err := p.Close(); err != nil || len(uppers) == 0 || p.layers.folder == "" {
		return err
	}
	return p.layers.push(uppers)
}

// changed ignores the folders that were made to mount one cache within another.
func (p *Plan) changed(cache Cache, upper string) bool {
	return slices.ContainsFunc(namesIn(upper), func(name string) bool {
		inner := Cache{Path: filepath.Join(cache.Path, name)}
		leadsToCache := slices.ContainsFunc(p.Caches, func(other Cache) bool { return withinAny(other.Path, []string{inner.Path}) })
		return !leadsToCache || p.changed(inner, filepath.Join(upper, name))
	})
}

func (s *layerStack) push(uppers []string) error {
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return err
	}
	stack, err := lock(s.folder, state.Exclusive)
	if err != nil {
		return err
	}
	defer stack.Close()
	numbers := s.numbers()
	if len(numbers) < maxLayers {
		// A layer appears whole or not at all: half of a module would pass for all of it.
		incoming := filepath.Join(s.folder, incomingName)
		err = errors.Join(os.RemoveAll(incoming), os.Mkdir(incoming, 0o700))
		for _, upper := range uppers {
			err = errors.Join(err, move(upper, filepath.Join(incoming, filepath.Base(upper))))
		}
		if err != nil {
			return errors.Join(err, os.RemoveAll(incoming))
		}
		numbers = slices.Insert(numbers, 0, slices.Max(append([]int{0}, numbers...))+1)
		if err := os.Rename(incoming, s.path(numbers[0])); err != nil {
			return err
		}
	}
	for i := 1; i < len(numbers); i++ {
		if err := mergeIfIdle(s.path(numbers[i-1]), s.path(numbers[i])); err != nil {
			return err
		}
	}
	return nil
}

// isIdle reports whether no run uses a layer. The caller's lock on the stack keeps that true.
func isIdle(layer string) (bool, error) {
	file, err := lock(layer, state.IfFree)
	if errors.Is(err, state.ErrBusy) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, file.Close()
}

func mergeIfIdle(upper, lower string) error {
	for _, layer := range []string{upper, lower} {
		if idle, err := isIdle(layer); !idle || err != nil {
			return err
		}
	}
	return mergeDown(upper, lower)
}
