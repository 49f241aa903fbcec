package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/enforcer/translog/s3store"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

const (
	// The address holds a password, which a flag would show to every user.
	mysqlVariable  = "BAILIFF_LOG_MYSQL"
	maxPolicyBytes = 1 << 20
)

// storeFlags choose the store that a command writes to.
type storeFlags struct {
	location, endpoint, origin, keyFile, policyFile string
}

func (f *storeFlags) bind(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.location, "store", "", "a `folder`, or s3://BUCKET with $"+mysqlVariable+" (default: in the state folder)")
	flags.StringVar(&f.endpoint, "s3-endpoint", "", "the `URL` of an S3 service other than Amazon's")
	flags.StringVar(&f.origin, "origin", "", "the log's `name`, such as example.com/builds; fixed at first use")
	flags.StringVar(&f.keyFile, "key", "", "sign checkpoints with the key in this `file` (default: this machine's LOG key)")
	flags.StringVar(&f.policyFile, "witness-policy", "", "publish a checkpoint only once the witnesses in this `file` cosign it")
}

func (f *storeFlags) open(ctx context.Context, batchAge time.Duration) (*translog.Store, error) {
	config := translog.Config{Origin: f.origin, BatchAge: batchAge}
	var err error
	if f.keyFile != "" {
		config.Key, err = receipt.LoadKey(f.keyFile)
	} else {
		config.Key, err = ownKey(receipt.RoleLog)
	}
	if err == nil && f.policyFile != "" {
		config.WitnessPolicy, err = text.ReadFile(f.policyFile, maxPolicyBytes)
		if err == nil && strings.TrimSpace(config.WitnessPolicy) == "" {
			err = errors.New("the witness policy is empty; name the witnesses in it, or leave out --witness-policy")
		}
	}
	if err != nil {
		return nil, err
	}
	backend, err := f.backend(ctx, config.Key.Public())
	if err != nil {
		return nil, err
	}
	return translog.Open(backend, config)
}

func (f *storeFlags) backend(ctx context.Context, key receipt.PublicKey) (translog.Backend, error) {
	if !strings.Contains(f.location, "://") {
		folder, err := storeFolder(f.location)
		if err != nil {
			return translog.Backend{}, err
		}
		return translog.Folder(ctx, folder, key)
	}
	if !strings.HasPrefix(f.location, "s3://") {
		return translog.Backend{}, errors.New("--store is a folder or s3://BUCKET; a server's address goes after --log")
	}
	if f.origin == "" || f.keyFile == "" || os.Getenv(mysqlVariable) == "" {
		return translog.Backend{}, errors.New("every server of a shared store needs the same --origin, --key and $" + mysqlVariable)
	}
	return s3store.Backend(ctx, s3store.Config{Location: f.location, Endpoint: f.endpoint, DSN: os.Getenv(mysqlVariable)})
}

// storeFolder returns the absolute path of the named store, or of the default one.
func storeFolder(named string) (string, error) {
	folder, err := state.Open()
	if err != nil {
		return "", err
	}
	return filepath.Abs(cmp.Or(named, folder.Path("translog")))
}

func ownKey(role receipt.Role) (receipt.PrivateKey, error) {
	folder, err := state.Open()
	if err != nil {
		return nil, err
	}
	return folder.Keyring().Key(role)
}

// dial returns the log at address, to which this machine's enforcer submits.
func dial(address string) (*translog.Remote, receipt.PublicKey, error) {
	key, err := ownKey(receipt.RoleEnforcer)
	if err != nil {
		return nil, receipt.PublicKey{}, err
	}
	remote, err := translog.NewRemote(address, key)
	return remote, key.Public(), err
}

// anchorsOrOwn reads an anchors file or, without one, this machine's keys of role.
func anchorsOrOwn(file string, role receipt.Role) (*receipt.Anchors, error) {
	if file != "" {
		return receipt.LoadAnchors(file)
	}
	folder, err := state.Open()
	if err != nil {
		return nil, err
	}
	own, err := folder.Keyring().Anchors([]receipt.Role{role})
	if err != nil {
		return nil, err
	}
	return receipt.NewAnchors(own...)
}
