package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/audit"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

const (
	maxRead = 48 << 10
	// maxLine is the longest line that is read at all, and maxScan how far into a file lines are counted.
	maxLine = 4 << 20
	maxScan = 256 << 20
)

type readInput struct {
	Path      string `json:"path" jsonschema:"relative to the project's root"`
	FirstLine uint32 `json:"first_line,omitempty" jsonschema:"the line to start at, from 1"`
	Lines     uint32 `json:"lines,omitempty" jsonschema:"the most lines to return"`
}

type readOutput struct {
	Path      string `json:"path"`
	Content   string `json:"content"`
	FirstLine int    `json:"first_line"`
	NextLine  int    `json:"next_line,omitempty" jsonschema:"where to go on, if the file has more"`
}

func (s *server) readFile(_ context.Context, _ *mcp.CallToolRequest, in readInput) (*mcp.CallToolResult, *readOutput, error) {
	path, err := s.inRoot(in.Path)
	if err != nil {
		return nil, nil, err
	}
	f, err := s.openReadable(path)
	if err != nil {
		return nil, nil, fmt.Errorf("%.200q: %w", in.Path, err)
	}
	defer f.Close()
	out := &readOutput{Path: text.Escape(string(path)), FirstLine: max(int(in.FirstLine), 1)}
	if err := s.readLines(f, out, int(in.Lines)); err != nil {
		return nil, nil, fmt.Errorf("%.200q: %w", in.Path, err)
	}
	return nil, out, s.record(func(trail audit.Trail) error { return trail.Shown("read_file", string(path), out.Content) })
}

// inRoot returns the path in the root that a name leads to, once its symlinks are followed.
// What is hidden or outside gets the error of what is absent, so that it tells nothing.
func (s *server) inRoot(name string) (receipt.Path, error) {
	root, hidden := s.project.Root, s.ceiling.Declaration.Hide
	named := name
	if !filepath.IsAbs(named) {
		named = filepath.Join(root, name)
	}
	resolved, err := filepath.EvalSymlinks(named)
	var path receipt.Path
	for _, full := range []string{filepath.Clean(named), resolved} {
		relative, _ := filepath.Rel(root, full)
		path = receipt.Path(relative)
		// Git's objects may hold a hidden file.
		if err != nil || !receipt.Within(full, root) || hidden.Covers(path) || (len(hidden) > 0 && slices.Contains(path.Names(), receipt.GitName)) {
			return "", fmt.Errorf("there is no %.200q in the project; give a path relative to %s", name, root)
		}
	}
	return path, nil
}

func (s *server) openReadable(path receipt.Path) (*os.File, error) {
	if d := &s.ceiling.Declaration; len(d.Read) > 0 && !d.Read.Covers(path) && !d.Write.Covers(path) {
		return nil, errors.New("the operator does not let you read it")
	}
	// A symlink that a run has landed since the path was resolved is refused, and a FIFO is not waited for.
	how := &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	name := filepath.Join(s.project.Root, string(path))
	fd, err := unix.Openat2(unix.AT_FDCWD, name, how)
	if err != nil {
		return nil, err
	}
	f := os.NewFile(uintptr(fd), name)
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		f.Close()
		return nil, errors.New("it is not a regular file; list a folder with run")
	}
	return f, nil
}

func (s *server) readLines(f io.Reader, out *readOutput, most int) error {
	limited := &io.LimitedReader{R: f, N: maxScan}
	lines := bufio.NewScanner(text.NewReader(limited))
	lines.Buffer(nil, maxLine)
	var content strings.Builder
	number := 0
	for out.NextLine == 0 && lines.Scan() {
		line := lines.Bytes()
		switch number++; {
		case slices.Contains(line, 0):
			return errors.New("it is not text")
		case number < out.FirstLine:
		case (most > 0 && number-out.FirstLine == most) || (content.Len() > 0 && content.Len()+len(line) > maxRead):
			out.NextLine = number
		default:
			content.Write(line)
			content.WriteByte('\n')
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong) || limited.N == 0:
		return errors.New("it is too large to read by lines; search it with run")
	case err != nil:
		return err
	case out.FirstLine > max(number, 1):
		return fmt.Errorf("it has only %s", text.Count(number, "line"))
	}
	out.Content = strings.ToValidUTF8(text.Clip(s.ceiling.Secrets.Mask(content.String()), maxRead+1), "\ufffd")
	return nil
}
