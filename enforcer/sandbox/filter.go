package sandbox

import (
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/sensors/protocol/notify"
)

// Offsets in the kernel's struct seccomp_data, on a little-endian machine.
const (
	offsetCall = 0
	offsetArch = 4
	offsetArgs = 16
)

// firstForeignCall starts the numbers of x32, which shares amd64's architecture value.
const firstForeignCall = 0x40000000

func load(offset int) bpf.Instruction { return bpf.LoadAbsolute{Off: uint32(offset), Size: 4} }

// compile returns a filter that allows whatever no rule names.
func compile(list []rule) []bpf.Instruction {
	program := []bpf.Instruction{
		// Another ABI numbers its calls differently, and so would pass every rule.
		load(offsetArch),
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: notify.Arch, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
		load(offsetCall),
		bpf.JumpIf{Cond: bpf.JumpLessThan, Val: firstForeignCall, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
	}
	for _, r := range list {
		body := append(r.test(), bpf.RetConstant{Val: r.handling.action()})
		if r.when != always {
			body = append(body, load(offsetCall))
		}
		program = append(append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.call, SkipFalse: uint8(len(body))}), body...)
	}
	return append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW})
}

// test returns code that skips the instruction after it unless the rule applies.
func (r rule) test() []bpf.Instruction {
	low := offsetArgs + 8*r.arg
	switch r.when {
	case hasBits:
		return []bpf.Instruction{load(low), bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: r.values[0], SkipFalse: 1}}
	case lacksBits:
		return []bpf.Instruction{load(low), bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: r.values[0], SkipTrue: 1}}
	case equals:
		return []bpf.Instruction{load(low), bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.values[0], SkipFalse: 1}}
	case nonZero:
		return []bpf.Instruction{
			load(low), bpf.JumpIf{Cond: bpf.JumpEqual, SkipFalse: 2},
			load(low + 4), bpf.JumpIf{Cond: bpf.JumpEqual, SkipTrue: 1},
		}
	case noneOf:
		code := []bpf.Instruction{load(low)}
		for i, value := range r.values {
			code = append(code, bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: uint8(len(r.values) - i)})
		}
		return code
	}
	return nil
}

func (h handling) action() uint32 {
	switch h {
	case absent:
		return unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	case unsupported:
		return unix.SECCOMP_RET_ERRNO | uint32(unix.EAFNOSUPPORT)
	}
	return unix.SECCOMP_RET_USER_NOTIF
}
