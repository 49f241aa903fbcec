// Command bailiff-net is the NETWORK sensor. bailiff starts it, with a socket as descriptor 3 and its key file as the argument.
package main

import (
	"fmt"
	"os"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/network"
	"github.com/bailiff/bailiff/sensors/protocol"
)

func main() {
	conn, err := protocol.Inherited()
	if err != nil || len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "bailiff-net is started by `bailiff run --net HOST`, and has no use by itself")
		os.Exit(2)
	}
	key, err := receipt.LoadOrCreateKey(os.Args[1])
	if err != nil {
		err = protocol.Refuse(conn, err)
	} else {
		err = protocol.Serve(conn, key, network.New())
	}
	if err != nil {
		os.Exit(1)
	}
}
