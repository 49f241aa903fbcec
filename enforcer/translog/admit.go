package translog

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/bailiff/bailiff/receipt"
)

const anchorsLifetime = time.Second

// errNoAnchors is answered as an outage, so that enforcers spool until the operator mends the file.
var errNoAnchors = errors.New("the log cannot read its anchors")

// Admit says why the holder of key may not add entries now, or returns nil.
type Admit func(key receipt.PublicKey) error

// AdmitEnforcers admits the ENFORCER keys among the anchors, which it loads
// anew each second. While they do not load it admits nobody, since the edit
// that broke them may have been a revocation.
func AdmitEnforcers(load func() (*receipt.Anchors, error)) (Admit, error) {
	anchors, err := load()
	if err != nil {
		return nil, err
	}
	if len(anchors.InRole(receipt.RoleEnforcer)) == 0 {
		return nil, errors.New("the anchors hold no ENFORCER key, so nobody could add an entry; add `bailiff keys export` from each runner")
	}
	var mu sync.Mutex
	loaded := time.Now()
	return func(key receipt.PublicKey) error {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(loaded) > anchorsLifetime {
			if anchors, err = load(); err != nil {
				slog.Error(errNoAnchors.Error(), "error", err)
			}
			loaded = time.Now()
		}
		if err != nil {
			return errNoAnchors
		}
		if _, err := anchors.Check(receipt.RoleEnforcer, key, receipt.Now()); err != nil {
			return fmt.Errorf("%w; give the log's operator this machine's `bailiff keys export`", err)
		}
		return nil
	}, nil
}
