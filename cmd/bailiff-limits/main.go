// Command bailiff-limits holds the control group of one run. bailiff starts it, with a socket as descriptor 3.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/bailiff/bailiff/enforcer/limits/cgroup"
	"github.com/bailiff/bailiff/sensors/protocol"
)

func main() {
	conn, err := protocol.Inherited()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bailiff-limits is started by `bailiff run` with --memory, --pids or --cpus, and has no use by itself")
		os.Exit(2)
	}
	// It ends when the enforcer does, and must live until then to remove the group.
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	if cgroup.Serve(conn) != nil {
		os.Exit(1)
	}
}
