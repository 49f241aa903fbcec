package replay

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/harness/act"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/turn"
)

// Options says how to replay.
type Options struct {
	// Bailiff is the path of `bailiff`, and Harness that of a program that calls fault.PlayPart.
	Bailiff, Harness string
	// Mode, if set, leaves the other mode out.
	Mode receipt.Mode
	// Keep, if set, is a folder that gets the receipts and their anchors.
	Keep string
}

// Result is what one case gave in one mode.
type Result struct {
	Case *Case
	Mode receipt.Mode
	// Report, or Turn for the case of a turn, is nil if the case could not be run.
	Report *verifier.Report
	Turn   *turn.Report
	// Mismatches says how the result differs from what the case expects.
	Mismatches []string
	// Missing names a program without which the case was not run.
	Missing string
	// Inapplicable says why the case is not one for this user, such as that it needs two accounts.
	Inapplicable string
	// Output is what the enforcer and the command printed.
	Output string
	Time   time.Duration
}

// OK reports whether the case ran and gave its expected result.
func (r *Result) OK() bool { return r.Verdict() != "" && len(r.Mismatches) == 0 }

// Expected returns the verdict that the case expects.
func (r *Result) Expected() verifier.State { return r.Case.expected(r.Mode).Verdict }

func (r *Result) name() string { return r.Case.ID + "." + string(r.Mode) }

// ByCase yields the results of each case together.
func ByCase(results []Result) iter.Seq[[]Result] {
	return func(yield func([]Result) bool) {
		for start, end := 0, 0; start < len(results); start = end {
			for end < len(results) && results[end].Case == results[start].Case {
				end++
			}
			if !yield(results[start:end]) {
				return
			}
		}
	}
}

func planned(cases []Case, only receipt.Mode) (results []Result) {
	for i := range cases {
		for _, mode := range cases[i].modes() {
			if only == "" || mode == only {
				results = append(results, Result{Case: &cases[i], Mode: mode})
			}
		}
	}
	return results
}

// stage is what the cases of one replay share: a scratch folder, one set of keys, and two servers on loopback.
type stage struct {
	Options
	base    string
	state   state.Folder
	anchors []receipt.Anchor
	servers [2]string
}

// Run replays cases, several at a time, with a state folder and keys of their own.
func Run(ctx context.Context, cases []Case, options Options) (results []Result, err error) {
	s := &stage{Options: options}
	if s.base, err = os.MkdirTemp("", "bailiff-corpus-"); err != nil {
		return nil, err
	}
	defer func(base string) { err = errors.Join(err, os.RemoveAll(base)) }(s.base)
	for i := range s.servers {
		server, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer server.Close()
		go answer(server)
		s.servers[i] = server.Addr().String()
	}
	if err := s.prepare(); err != nil {
		return nil, err
	}
	results = planned(cases, options.Mode)
	var running errgroup.Group
	// A run spends about half its time waiting for the kernel.
	running.SetLimit(min(3*runtime.GOMAXPROCS(0), 16))
	// Cases with a driver take longest, so they start first.
	for _, driven := range []bool{true, false} {
		for i := range results {
			if (results[i].Case.Driver != "") == driven {
				running.Go(func() error {
					s.play(ctx, &results[i])
					return ctx.Err()
				})
			}
		}
	}
	err = running.Wait()
	return results, err
}

func (s *stage) prepare() (err error) {
	if s.base, err = filepath.EvalSymlinks(s.base); err != nil {
		return err
	}
	if s.state, err = state.OpenAt(s.base + "/state"); err != nil {
		return err
	}
	if s.anchors, err = s.state.Keyring().Anchors(receipt.Roles()); err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(s.tools(), 0o755), os.Symlink(s.Harness, filepath.Join(s.tools(), act.Name))); err != nil || s.Keep == "" {
		return err
	}
	return keepAnchors(s.Keep, s.anchors)
}

func (s *stage) tools() string { return s.base + "/tools" }

func answer(server net.Listener) {
	for {
		conn, err := server.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			for lines := bufio.NewScanner(conn); ; {
				if !lines.Scan() {
					return
				} else if lines.Text() == "" {
					break
				}
			}
			fmt.Fprint(conn, "HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")
			_ = conn.(*net.TCPConn).CloseWrite()
			_, _ = io.Copy(io.Discard, conn)
		}()
	}
}

func (s *stage) play(ctx context.Context, result *Result) {
	for _, program := range result.Case.Needs {
		if _, err := exec.LookPath(program); err != nil {
			result.Missing = program
			return
		}
	}
	ctx, cancel := context.WithTimeout(ctx, caseTime)
	defer cancel()
	start, t := time.Now(), newTake(ctx, s, result)
	if err := t.play(); err != nil {
		result.Mismatches = append(result.Mismatches, err.Error())
	}
	result.Output, result.Time = t.output.String(), time.Since(start)
	_ = os.RemoveAll(t.folder) // Run removes, and reports, what is left
}
