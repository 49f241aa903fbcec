package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/harness/liar"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
	"github.com/bailiff/bailiff/verifier"
)

func TestSensorsRefuseWhatIsNotTheSandboxsRoot(t *testing.T) {
	s := newSite(t)
	s.Exec("sh", "-c", "cp -a . ../copy && cp -al . ../linked && mkdir ../empty")
	swap := func(handle protocol.Handle, folder string) func(*protocol.Arm) {
		return func(request *protocol.Arm) {
			if request.Files[handle] != nil {
				request.Files[handle].Close()
				request.Files[handle], _ = os.Open(filepath.Join(s.Base, folder))
			}
		}
	}
	notInit := func(request *protocol.Arm) {
		own, _ := unix.PidfdOpen(os.Getpid(), 0)
		request.Files[protocol.Sandbox].Close()
		request.Files[protocol.Sandbox] = os.NewFile(uintptr(own), "pidfd")
	}
	service := s.operator.Socket
	for i, c := range []struct {
		alter       func(*protocol.Arm)
		flag, wants string
	}{
		{swap(protocol.Tree, "copy"), "", "other files than those of the real tree"},
		{swap(protocol.Tree, "linked"), "", "other files than those of the real tree"},
		{swap(protocol.Tree, "empty"), "", "other files than those of the real tree"},
		{swap(protocol.Tree, "copy"), "--in-place", "the tree is another folder"},
		{swap(protocol.Upper, "empty"), "", "writes go elsewhere"},
		{swap(protocol.View, "copy"), "", "the sandbox has another folder there"},
		{swap(protocol.View, "root"), "", "the sandbox has another folder there"},
		{swap(protocol.Sandbox, "empty"), "", "not the first of a live sandbox"},
		{notInit, "", "not the first of a live sandbox"},
		{func(r *protocol.Arm) { r.Action.Mode = receipt.InPlace }, "", "the tree is another folder"},
		{func(r *protocol.Arm) { r.Action.Mode = receipt.Staged }, "--in-place", "upper layer is missing"},
		{func(r *protocol.Arm) { r.Action.View.Inode++ }, "", "names another root"},
		{func(r *protocol.Arm) { r.Action.Started -= receipt.Time(24 * time.Hour) }, "", "which is not now"},
		{func(r *protocol.Arm) { r.Role = receipt.RoleEnforcer }, "", "there is no sensor"},
	} {
		s.operator.Socket = filepath.Join(s.Base, fmt.Sprint("relay", i))
		relay, err := liar.Relay(s.operator.Socket, service, c.alter)
		s.Must(err)
		if gaps := fmt.Sprint(s.expect(verifier.Incomplete, "true", strings.Fields(c.flag)...).Verdict.Gaps()); !strings.Contains(gaps, c.wants) {
			t.Errorf("case %d: got %s, want %q", i, gaps, c.wants)
		}
		relay.Close()
	}
}

func TestMovingASharedDescriptorHidesNothing(t *testing.T) {
	s := newSite(t)
	_, want := s.expect(verifier.Verified, "true").Source()
	service := s.operator.Socket
	s.operator.Socket = filepath.Join(s.Base, "relay")
	relay, err := liar.Relay(s.operator.Socket, service, func(request *protocol.Arm) {
		if tree := request.Files[protocol.Tree]; tree != nil {
			_, _ = tree.Readdirnames(0)
		}
	})
	s.Must(err)
	defer relay.Close()
	if _, got := s.expect(verifier.Verified, "true").Source(); got != want {
		t.Errorf("the source digest went from %s to %s", want, got)
	}
}
