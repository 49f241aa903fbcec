package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// progressLine explains a wait on the sensors that is long enough to notice.
type progressLine struct {
	mutex sync.Mutex
	// since is when the present wait began.
	since      time.Time
	waitingFor string
	drawn      bool
}

// update is an enforcer.Request's OnProgress.
func (p *progressLine) update(_ receipt.Role, progress protocol.Progress) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.since.IsZero() {
		p.since = time.Now()
	}
	switch {
	case progress.Waiting != "" && progress.Waiting != p.waitingFor:
		p.waitingFor = progress.Waiting
		p.erase()
		cli.Notef("waiting for %s", progress.Waiting)
	case progress.Waiting == "" && time.Since(p.since) >= 700*time.Millisecond && term.IsTerminal(int(os.Stderr.Fd())):
		p.drawn = true
		fmt.Fprintf(os.Stderr, "\rbailiff: scanning the tree, %d entries so far\x1b[K", progress.Done)
	}
}

// finish is an enforcer.Request's OnAnswered.
func (p *progressLine) finish() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.since = time.Time{}
	p.erase()
}

func (p *progressLine) erase() {
	if p.drawn {
		p.drawn = false
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
