package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/receipt"
)

const (
	lastCheckpointTimeout = 10 * time.Second
	// The heap is small and each collection scans a stack for every connection, so fewer are worth the memory.
	gcPercent = 400
)

type server struct {
	store                                  storeFlags
	listen, anchorsFile, certFile, keyFile string
}

func serveCommand() *cobra.Command {
	var s server
	command := &cobra.Command{
		Use: "serve", Short: "Publish a log over HTTP, and take entries from anchored enforcers", Args: cobra.NoArgs,
		Example: "  bailiff log serve --anchors fleet-anchors --origin example.com/builds\n  bailiff run --log http://127.0.0.1:8420 -- make",
		RunE:    func(cmd *cobra.Command, _ []string) error { return s.serve(cmd.Context()) },
	}
	s.store.bind(command)
	flags := command.Flags()
	flags.StringVar(&s.listen, "listen", "127.0.0.1:8420", "the `address` to listen on")
	flags.StringVar(&s.anchorsFile, "anchors", "", "admit the ENFORCER keys in this `file`, which is re-read when it changes (default: this machine's own)")
	flags.StringVar(&s.certFile, "tls-cert", "", "serve HTTPS with the certificate chain in this `file`")
	flags.StringVar(&s.keyFile, "tls-key", "", "the certificate's private key `file`")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return command
}

func (s *server) serve(ctx context.Context) error {
	admit, err := translog.AdmitEnforcers(func() (*receipt.Anchors, error) { return anchorsOrOwn(s.anchorsFile, receipt.RoleEnforcer) })
	if err != nil {
		return err
	}
	var certificate *tls.Certificate
	scheme := "http"
	if s.certFile != "" {
		loaded, err := tls.LoadX509KeyPair(s.certFile, s.keyFile)
		if err != nil {
			return fmt.Errorf("--tls-cert: %w", err)
		}
		certificate, scheme = &loaded, "https"
	}
	listener, err := net.Listen("tcp", s.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	store, err := s.store.open(ctx, translog.ServerBatchAge)
	if err != nil {
		return err
	}
	debug.SetGCPercent(gcPercent)
	running, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	cli.Notef("serving %s at %s://%s", store.VerifierKey, scheme, listener.Addr())
	err = translog.Serve(running, listener, translog.Handler(store, admit), certificate)
	closing, cancel := context.WithTimeout(ctx, lastCheckpointTimeout)
	defer cancel()
	return errors.Join(err, store.Close(closing))
}
