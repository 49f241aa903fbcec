package sandbox

import (
	"encoding/binary"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/sensors/protocol"
	"github.com/bailiff/bailiff/sensors/protocol/notify"
)

// decide interprets the filter. The interpreter loads big-endian words, where the kernel loads native ones.
func decide(t *testing.T, spec *Spec, arch, call uint32, args ...uint64) uint32 {
	machine, err := bpf.NewVM(compile(rules(spec)))
	if err != nil {
		t.Fatal(err)
	}
	data := make([]byte, offsetArgs+6*8)
	binary.BigEndian.PutUint32(data[offsetCall:], call)
	binary.BigEndian.PutUint32(data[offsetArch:], arch)
	for i, arg := range args {
		binary.BigEndian.PutUint64(data[offsetArgs+8*i:], arg<<32|arg>>32)
	}
	action, err := machine.Run(data)
	if err != nil {
		t.Fatal(err)
	}
	return uint32(action)
}

func TestFilterDecisions(t *testing.T) {
	const allow, notified = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_USER_NOTIF
	staged := &Spec{Entries: []Entry{{Kind: Overlay, View: protocol.View}}, WatchExec: true}
	inPlace := &Spec{Entries: []Entry{{Kind: Writable, View: protocol.View}}}
	for _, c := range []struct {
		name string
		spec *Spec
		call uint32
		args []uint64
		want uint32
	}{
		{"read", staged, unix.SYS_READ, nil, allow},
		{"thread", staged, unix.SYS_CLONE, []uint64{unix.CLONE_VM | unix.CLONE_THREAD}, allow},
		{"user namespace", staged, unix.SYS_CLONE, []uint64{unix.CLONE_VM | unix.CLONE_NEWUSER}, notified},
		{"x32", staged, firstForeignCall | unix.SYS_UNSHARE, nil, absent.action()},
		{"vsock with high bits", staged, unix.SYS_SOCKET, []uint64{1<<32 | unix.AF_VSOCK}, notified},
		{"first family", staged, unix.SYS_SOCKET, []uint64{unix.AF_UNIX}, allow},
		{"last family", staged, unix.SYS_SOCKET, []uint64{unix.AF_NETLINK}, allow},
		{"other family", staged, unix.SYS_SOCKETPAIR, []uint64{unix.AF_TIPC}, unsupported.action()},
		{"send", staged, unix.SYS_SENDTO, nil, allow},
		{"send to a low address", staged, unix.SYS_SENDTO, []uint64{4: 1}, notified},
		{"send to a high address", staged, unix.SYS_SENDTO, []uint64{4: 1 << 32}, notified},
		{"exec", staged, unix.SYS_EXECVE, nil, notified},
		{"unwatched exec", inPlace, unix.SYS_EXECVE, nil, allow},
		{"staged rename", staged, unix.SYS_RENAMEAT2, nil, notified},
		{"rename in place", inPlace, unix.SYS_RENAMEAT2, nil, allow},
		{"staged setuid", staged, unix.SYS_FCHMOD, []uint64{1: 0o4755}, allow},
		{"setuid in place", inPlace, unix.SYS_FCHMOD, []uint64{1: 0o4755}, notified},
		{"plain mode in place", inPlace, unix.SYS_OPENAT, []uint64{3: 0o666}, allow},
	} {
		if got := decide(t, c.spec, notify.Arch, c.call, c.args...); got != c.want {
			t.Errorf("%s: got %#x, want %#x", c.name, got, c.want)
		}
	}
	if got := decide(t, staged, unix.AUDIT_ARCH_I386, 1); got != unix.SECCOMP_RET_KILL_PROCESS {
		t.Errorf("another ABI: got %#x", got)
	}
}
