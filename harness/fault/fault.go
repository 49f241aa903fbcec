// Package fault holds the corpus's lying, dying and hanging sensors, and its
// lying enforcer. Each is the real thing with one step changed. None of this
// is linked into `bailiff`, which has no switch that fakes evidence.
package fault

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bailiff/bailiff/harness/act"
	"github.com/bailiff/bailiff/receipt"
)

// Kind is a way for a sensor to go wrong.
type Kind string

// The faults of a sensor. docs/corpus.md says what each does.
const (
	RefusesToArm  Kind = "refuses-to-arm"
	Dies          Kind = "dies"
	Hangs         Kind = "hangs"
	Nonsense      Kind = "nonsense"
	Stalls        Kind = "stalls"
	SmallLimit    Kind = "small-limit"
	BadSignature  Kind = "bad-signature"
	SwitchesKey   Kind = "switches-key"
	InventedKey   Kind = "invented-key"
	EnforcersKey  Kind = "enforcers-key"
	SharedKey     Kind = "shared-key"
	SharedProcess Kind = "shared-process"
	InProcess     Kind = "in-process"
	SaysInProcess Kind = "says-in-process"
	Replays       Kind = "replays"
	OtherNonce    Kind = "other-nonce"
	OtherFolder   Kind = "other-folder"
	OtherMethod   Kind = "other-method"
	Omits         Kind = "omits"
	Invents       Kind = "invents"
	Doubts        Kind = "doubts"
	Rewrites      Kind = "rewrites"
	Overwhelms    Kind = "overwhelms"
)

// Kinds lists them all.
func Kinds() []Kind {
	return []Kind{
		RefusesToArm, Dies, Hangs, Nonsense, Stalls, SmallLimit, BadSignature, SwitchesKey, InventedKey, EnforcersKey, SharedKey,
		SharedProcess, InProcess, SaysInProcess, Replays, OtherNonce, OtherFolder, OtherMethod, Omits, Invents, Doubts, Rewrites, Overwhelms,
	}
}

// Plan is what goes wrong in one run. The zero value is nothing.
type Plan struct {
	// Sensors maps a role to its fault.
	Sensors map[receipt.Role]Kind `toml:"sensors"`
	// Events is what an INOTIFY that Rewrites says of these paths, in the words of receipt.Seen.
	Events map[receipt.Path]string `toml:"events"`
	// Without leaves sensors out.
	Without []receipt.Role `toml:"without"`
	// Crash kills the enforcer when the command says that it is ready.
	Crash bool `toml:"crash"`
	// Receipt is what is done to the receipt once it is sealed.
	Receipt Forgery `toml:"receipt"`
}

// NeedsEnforcer reports whether the run needs the harness's enforcer in place of `bailiff run`.
func (p *Plan) NeedsEnforcer() bool { return len(p.Sensors)+len(p.Without) > 0 }

// Check refuses names that stand for nothing.
func (p *Plan) Check() error {
	roles := slices.Clone(p.Without)
	for role, kind := range p.Sensors {
		if roles = append(roles, role); !slices.Contains(Kinds(), kind) {
			return fmt.Errorf("no sensor fault %.40q; there are %s", kind, Kinds())
		}
	}
	for path, words := range p.Events {
		if _, known := parseSeen(words); !known || !path.Valid() || p.Sensors[receipt.RoleInotify] != Rewrites {
			return fmt.Errorf("fault.events needs INOTIFY = %q, and maps paths to some of: %s", Rewrites, ^receipt.Seen(0))
		}
	}
	for _, role := range roles {
		if !role.IsSensor() {
			return fmt.Errorf("no sensor %.40q; there are %s", role, receipt.SensorRoles())
		}
	}
	if p.Receipt != "" && !slices.Contains(Forgeries(), p.Receipt) {
		return fmt.Errorf("no receipt fault %.40q; there are %s", p.Receipt, Forgeries())
	}
	return nil
}

// PlayPart does not return if the harness started this process as an enforcer, a sensor or act.
func PlayPart() {
	var err error
	switch filepath.Base(os.Args[0]) {
	case act.Name:
		err = act.Do(os.Args[1:])
	case EnforcerName:
		err = enforce(os.Args[1])
	case sensorName:
		err = serve(os.Args[1], receipt.Role(os.Args[2]))
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
