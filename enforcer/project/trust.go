package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
)

// UntrustedError refuses a bailiff.toml that asks for more than the default.
type UntrustedError struct {
	File      string
	Widenings []policy.Widening
}

func (e *UntrustedError) Error() string {
	const shown = 6
	var out strings.Builder
	fmt.Fprintf(&out, "%s asks for more than the default, and is new or has changed since it was trusted:\n", e.File)
	for _, widening := range e.Widenings[:min(shown, len(e.Widenings))] {
		fmt.Fprintf(&out, "  %s\n", widening)
	}
	if len(e.Widenings) > shown {
		fmt.Fprintf(&out, "  and %d more\n", len(e.Widenings)-shown)
	}
	out.WriteString("read it and run `bailiff trust`; or pass --policy FILE to use it once, or --no-policy to ignore it")
	return out.String()
}

// Trust is for one text in one root: a mount or a host that is fine for one project is not for its fork.
func (p *Project) trustFolder() string {
	return filepath.Join(p.state, "trusted", receipt.Sum([]byte(p.Root)).String())
}

func (p *Project) trustMarker() string {
	return filepath.Join(p.trustFolder(), p.Policy.Digest.String())
}

// Trusted reports whether Trust has recorded the policy, as it now reads, for this root.
func (p *Project) Trusted() bool {
	if p.state == "" || p.Policy.File == "" {
		return false
	}
	_, err := os.Lstat(p.trustMarker())
	return err == nil
}

// Trust records the policy's digest. Earlier digests stay trusted, so that switching branches asks nothing.
func (p *Project) Trust() error {
	switch {
	case p.Policy.File == "":
		return fmt.Errorf("%s has no %s to trust; `bailiff init` writes one", p.Root, policy.FileName)
	case p.state == "":
		return errors.New("there is no state folder to record trust in")
	}
	if err := os.MkdirAll(p.trustFolder(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(p.trustMarker(), []byte(p.Policy.File+"\n"), 0o600)
}

// Distrust forgets every policy that was trusted for this root.
func (p *Project) Distrust() error {
	if p.state == "" {
		return nil
	}
	return os.RemoveAll(p.trustFolder())
}
