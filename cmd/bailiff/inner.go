package main

import (
	"os"

	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/enforcer/sandbox"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/exec"
	"github.com/bailiff/bailiff/sensors/inotify"
	"github.com/bailiff/bailiff/sensors/protocol"
	"github.com/bailiff/bailiff/sensors/tree"
)

// playPart does not return if an enforcer started this process as a sandbox's init or as a sensor.
func playPart() {
	switch {
	case os.Args[0] == sandbox.InitName:
		sandbox.Init()
	case os.Args[0] == enforcer.SensorName && len(os.Args) == 4:
		if serveSensor(receipt.Role(os.Args[1]), os.Args[2], os.Args[3]) != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
}

func serveSensor(role receipt.Role, keyFile, folder string) error {
	conn, err := protocol.Inherited()
	if err != nil {
		return err
	}
	key, err := receipt.LoadOrCreateKey(keyFile)
	if err != nil {
		return protocol.Refuse(conn, err)
	}
	switch role {
	case receipt.RoleInotify:
		return protocol.Serve(conn, key, inotify.New(folder))
	case receipt.RoleExec:
		return protocol.Serve(conn, key, exec.New(folder))
	}
	return protocol.Serve(conn, key, tree.New(folder))
}
