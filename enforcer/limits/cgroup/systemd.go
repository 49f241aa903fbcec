package cgroup

import (
	"context"
	"fmt"
	"os"
	"time"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
	"golang.org/x/sys/unix"
)

// systemdManages reports whether systemd runs this machine and has not delegated the group.
func systemdManages(folder string) bool {
	_, notBooted := os.Stat("/run/systemd/system")
	_, notDelegated := unix.Getxattr(folder, "user.delegate", nil)
	return notBooted == nil && notDelegated != nil
}

// enterScope has systemd move this process and pid into a delegated scope, which it removes once both are gone.
func enterScope(name string, pid int) error {
	ctx, cancel := context.WithTimeout(context.Background(), 25*time.Second)
	defer cancel()
	connect := systemd.NewUserConnectionContext
	if os.Geteuid() == 0 {
		connect = systemd.NewSystemdConnectionContext
	}
	manager, err := connect(ctx)
	if err != nil {
		return fmt.Errorf("reach your systemd user manager: %w\ninstall dbus-user-session and log in again, or run `loginctl enable-linger` and set XDG_RUNTIME_DIR=/run/user/$UID", err)
	}
	defer manager.Close()
	done := make(chan string, 1)
	_, err = manager.StartTransientUnitContext(ctx, name+".scope", "fail", []systemd.Property{
		systemd.PropPids(uint32(os.Getpid()), uint32(pid)),
		{Name: "Delegate", Value: dbus.MakeVariant(true)},
		{Name: "CollectMode", Value: dbus.MakeVariant("inactive-or-failed")},
	}, done)
	if err != nil {
		return fmt.Errorf("ask systemd for a scope: %w", err)
	}
	select {
	case result := <-done:
		if result == "done" {
			return nil
		}
		return fmt.Errorf("systemd's job for %s.scope ended as %q; see `journalctl --user -e`", name, result)
	case <-ctx.Done():
		return fmt.Errorf("wait for systemd to make a scope: %w", ctx.Err())
	}
}
