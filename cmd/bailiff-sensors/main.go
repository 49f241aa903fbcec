// Command bailiff-sensors holds `bailiff sensors`, the sensors as an operator runs them.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/keycmd"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/service"
)

const about = "Run the sensors under an operator's account"

func main() {
	if os.Args[0] == service.WorkerName && len(os.Args) == 2 {
		if service.Work(service.Folder(os.Args[1])) != nil {
			os.Exit(1)
		}
		return
	}
	ring := keycmd.Ring{
		In:    func(folder state.Folder) receipt.Keyring { return service.FolderIn(string(folder)).Keyring() },
		Roles: receipt.SensorRoles(), Operator: true, ExportCommand: "bailiff sensors anchors",
	}
	cli.Main(cli.Group("bailiff", about, cli.Group("sensors", about, append(ring.Changes(), ring.Export("anchors"), serveCommand())...)))
}

func serveCommand() *cobra.Command {
	var socket, group string
	command := &cobra.Command{
		Use: "serve --socket PATH", Short: "Witness other accounts' runs, with keys that they cannot read", Args: cobra.NoArgs,
		Long:    "Serve the sensors to `bailiff run --sensors PATH`. The account needs CAP_SETUID and\nCAP_SETGID, as the unit bailiff-sensors.service gives them.",
		Example: "  bailiff sensors serve --socket /run/bailiff-sensors/socket --group builders",
		RunE:    func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), socket, group) },
	}
	command.Flags().StringVar(&socket, "socket", "", "listen at this `PATH`")
	command.Flags().StringVar(&group, "group", "", "serve only the members of this `group` (default: every local user)")
	_ = command.MarkFlagRequired("socket") // fails only for an unknown flag
	return command
}

func serve(ctx context.Context, socket, groupName string) error {
	group, err := findGroup(groupName)
	if err != nil {
		return fmt.Errorf("--group: %w", err)
	}
	stateFolder, err := state.Open()
	if err != nil {
		return err
	}
	if socket, err = filepath.Abs(socket); err != nil {
		return err
	}
	folder := service.FolderIn(string(stateFolder))
	if err := folder.Prepare(); err != nil {
		return err
	}
	listener, err := service.Listen(socket, group)
	if err != nil {
		return fmt.Errorf("--socket: %w", err)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	cli.Notef("serving the sensors at %s", socket)
	go (&service.Service{Folder: folder, Notef: cli.Notef}).Serve(listener)
	<-ctx.Done()
	return listener.Close()
}

func findGroup(name string) (int, error) {
	if name == "" {
		return service.Everyone, nil
	}
	if id, err := strconv.ParseUint(name, 10, 31); err == nil {
		return int(id), nil
	}
	group, err := user.LookupGroup(name)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(group.Gid)
}
