// Package keycmd holds the commands on a keyring, which `bailiff keys` and
// `bailiff sensors` each offer for their own.
package keycmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// Ring describes one keyring.
type Ring struct {
	// In finds the keyring in the state folder.
	In    func(state.Folder) receipt.Keyring
	Roles []receipt.Role
	// Operator marks the exported anchors as an operator's.
	Operator bool
	// ExportCommand is what a user types to print the anchors.
	ExportCommand string
}

func (r Ring) open() (receipt.Keyring, error) {
	folder, err := state.Open()
	return r.In(folder), err
}

// Changes returns the commands that replace and revoke keys.
func (r Ring) Changes() []*cobra.Command {
	return []*cobra.Command{r.rotateCommand(), r.importCommand(), r.revokeCommand()}
}

func (r Ring) rotateCommand() *cobra.Command {
	var revoke bool
	command := &cobra.Command{
		Use: "rotate [ROLE...]", Short: "Replace keys with new ones; old receipts stay verifiable",
		Long: "Replace the keys of these roles, or of all. The LOG key, which witnesses pin,\nis replaced only if named, or with --revoke.",
		RunE: func(_ *cobra.Command, names []string) error {
			roles, err := r.parseRoles(names)
			if err != nil {
				return err
			}
			if len(roles) == 0 {
				roles = slices.DeleteFunc(slices.Clone(r.Roles), func(role receipt.Role) bool { return role == receipt.RoleLog && !revoke })
			}
			return r.replace(roles, receipt.NewKey, revoke)
		},
	}
	command.Flags().BoolVar(&revoke, "revoke", false, "the old keys leaked: void all that they ever signed")
	return command
}

func (r Ring) importCommand() *cobra.Command {
	return &cobra.Command{
		Use: "import ROLE FILE", Short: "Use your own Ed25519 key, in OpenSSH or PKCS#8 form", Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			roles, err := r.parseRoles(args[:1])
			if err != nil {
				return err
			}
			key, err := receipt.ReadKey(args[1])
			if err != nil {
				return err
			}
			return r.replace(roles, func() receipt.PrivateKey { return key }, false)
		},
	}
}

func (r Ring) revokeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "revoke FINGERPRINT", Short: "Void all that one key, current or retired, ever signed", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			ring, err := r.open()
			if err != nil {
				return err
			}
			anchors, err := ring.Anchors(r.Roles)
			if err != nil {
				return err
			}
			at := slices.IndexFunc(anchors, func(a receipt.Anchor) bool { return a.Key.Fingerprint() == args[0] })
			if at < 0 {
				return fmt.Errorf("no key here has the fingerprint %.60q; `%s --json` lists them", args[0], r.ExportCommand)
			}
			if err := ring.Revoke(anchors[at]); err != nil {
				return err
			}
			cli.Notef("revoked the %s key %s\n%s", anchors[at].Role, args[0], r.publishHint())
			return nil
		},
	}
}

func (r Ring) replace(roles []receipt.Role, next func() receipt.PrivateKey, revoke bool) error {
	ring, err := r.open()
	if err != nil {
		return err
	}
	for _, role := range roles {
		key := next()
		if err := ring.Replace(role, key, revoke); err != nil {
			return err
		}
		cli.Notef("the %s key is now %s", role, key.Public().Fingerprint())
	}
	cli.Notef("%s", r.publishHint())
	return nil
}

func (r Ring) publishHint() string {
	return fmt.Sprintf("readers learn of this only from new anchors: run `%s`", r.ExportCommand)
}

func (r Ring) parseRoles(names []string) ([]receipt.Role, error) {
	var roles []receipt.Role
	for _, name := range names {
		role := receipt.Role(strings.ToUpper(name))
		if !slices.Contains(r.Roles, role) {
			return nil, fmt.Errorf("%.40q is not one of the roles %s", name, r.Roles)
		}
		if !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	return roles, nil
}
