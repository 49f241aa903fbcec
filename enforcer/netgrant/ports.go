package netgrant

import (
	"bufio"
	"os"
	"strconv"
	"strings"
	"time"
)

// portWatch tells an attempt on one of the host's loopback servers from a
// build's traffic to its own, and from a try at a port that is closed everywhere.
type portWatch struct {
	host, sandbox map[uint16]bool
	hostRead      time.Time
}

// onlyOnHost reports whether the host listens on port and the process with this /proc folder has nothing there.
func (w *portWatch) onlyOnHost(port uint16, process string) bool {
	// Reading the kernel's tables takes milliseconds.
	if time.Since(w.hostRead) > time.Second {
		w.host, w.hostRead = listeningPorts("/proc/self"), time.Now()
	}
	if !w.host[port] || w.sandbox[port] {
		return false
	}
	w.sandbox = listeningPorts(process)
	return !w.sandbox[port]
}

func listeningPorts(process string) map[uint16]bool {
	const addressField, stateField, listening = 1, 3, "0A"
	ports := map[uint16]bool{}
	for _, name := range []string{"/net/tcp", "/net/tcp6"} {
		table, err := os.Open(process + name)
		if err != nil {
			continue
		}
		lines := bufio.NewScanner(table)
		for lines.Scan(); lines.Scan(); {
			fields := strings.Fields(lines.Text())
			if len(fields) <= stateField || fields[stateField] != listening {
				break // listening sockets come first
			}
			_, digits, _ := strings.Cut(fields[addressField], ":")
			port, _ := strconv.ParseUint(digits, 16, 16)
			ports[uint16(port)] = true
		}
		table.Close()
	}
	return ports
}
