package main

import (
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/summary"
	"github.com/bailiff/bailiff/cmd/internal/turns"
	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/streams"
	"github.com/bailiff/bailiff/enforcer/turn"
	"github.com/bailiff/bailiff/receipt/text"
)

// newRunner returns a runner whose checks print to out. A signal reaches the check that is running, and no other starts.
func newRunner(host *turns.Host, folder state.Folder, out *os.File) (turn.Runner, error) {
	request, err := host.Request(folder)
	heard, passed := make(chan os.Signal, 16), make(chan os.Signal, 16)
	privilege.Notify(heard)
	// A reader that has gone must not cost the turn a receipt.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	var stopped atomic.Pointer[os.Signal]
	go func() {
		for received := range heard {
			stopped.Store(&received)
			passed <- received
		}
	}()
	request.Signals, request.Notef, request.Streams = passed, cli.Notef, streams.Caller{Out: out, Err: os.Stderr}
	return turn.Runner{
		Base:     request,
		Starting: func(purpose, line string) { cli.Notef("%s: %s", purpose, text.Clip(line, 200)) },
		Finished: explain,
		Stopped: func() error {
			if received := stopped.Load(); received != nil {
				return fmt.Errorf("the checks were stopped by a signal (%v)", *received)
			}
			return nil
		},
	}, err
}

// explain sums up a run that did not go well.
func explain(result *enforcer.Result) {
	if result.Status() == 0 {
		return
	}
	for _, hint := range result.Hints {
		cli.Notef("%s", hint)
	}
	options := summary.Options{Paint: cli.NewPainter(os.Stderr), Name: "bailiff", Local: true}
	_ = summary.Print(os.Stderr, result.Report, options) // there is nowhere left to say so
}
