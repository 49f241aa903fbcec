package main

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/receipt"
)

// asEachCaller runs test as the present user and as an ordinary one.
func asEachCaller(t *testing.T, files map[string]string, test func(*testing.T, *rig.Project)) {
	t.Parallel()
	t.Run("caller", func(t *testing.T) { test(t, rig.NewProject(t, files)) })
	t.Run("ordinary", func(t *testing.T) { test(t, rig.NewProject(t, files).Unprivileged()) })
}

// passes runs a script that must exit 0 and verify, and stops at its first failing command.
func passes(t *testing.T, p *rig.Project, script string, flags ...string) rig.Done {
	t.Helper()
	done := p.Run("set -ex; no() { ! \"$@\"; }; "+script, flags...)
	if done.Status != 0 {
		t.Fatalf("status %d\n%s%s", done.Status, done.Stdout, done.Stderr)
	}
	return done
}

func TestSandboxShowsNothingOfTheHost(t *testing.T) {
	asEachCaller(t, nil, func(t *testing.T, p *rig.Project) {
		p.Must(os.WriteFile(filepath.Join(p.Home, "note"), nil, 0o644))
		p.Env = append(p.Env, "SOME_TOKEN=1")
		passes(t, p, `
			no test -e `+p.State+`; no test -e ~/note; no test -e /etc/shadow; test -z "$SOME_TOKEN"
			test "$(grep -c '^Cap.*0000000000000000' /proc/self/status)" = 5
			no touch /usr/x; no touch /x; no mknod /tmp/null c 1 3; no mknod whiteout c 0 0
			no chmod 666 /dev/null; no chmod 444 /proc/cpuinfo; no test -w /proc/sys/kernel/core_pattern
			no cat /proc/1/environ; no readlink /proc/1/exe; no unshare -U true
			kill -TERM 1 || true
			no mv `+p.Base+` /tmp/moved
			touch ~/x /tmp/x /var/tmp/x /dev/shm/x; echo name > /proc/self/comm; echo out > /dev/stdout`)
	})
}

func TestCallersDescriptorsStayOutside(t *testing.T) {
	asEachCaller(t, nil, func(t *testing.T, p *rig.Project) {
		done := p.Exec("sh", "-c", `bailiff run -q -- sh -c 'ls /proc/$$/fd' 7</etc/passwd 4</etc/passwd`)
		if got := strings.Fields(done.Stdout); !slices.Equal(got, []string{"0", "1", "2"}) {
			t.Errorf("open descriptors: %v\n%s", got, done.Stderr)
		}
	})
}

const callsProgram = `
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(void) {
	assert(unshare(CLONE_NEWUSER) < 0 && errno == EPERM);
	assert(syscall(SYS_keyctl, 0, -3, 0) < 0 && errno == EPERM);
	assert(socket(AF_VSOCK, SOCK_STREAM, 0) < 0 && errno == EPERM);
	assert(socket(AF_ALG, SOCK_SEQPACKET, 0) < 0 && errno == EAFNOSUPPORT);
	assert(syscall(SYS_io_uring_setup, 1, 0) < 0 && errno == ENOSYS);
	assert(syscall(SYS_clone3, 0, 0) < 0 && errno == ENOSYS);
	assert(socket(AF_INET6, SOCK_STREAM, 0) >= 0 && socket(AF_UNIX, SOCK_DGRAM, 0) >= 0);
}`

func TestDeniedCallsFailAndAreListed(t *testing.T) {
	asEachCaller(t, map[string]string{"calls.c": callsProgram}, func(t *testing.T, p *rig.Project) {
		var listed []string
		for _, denial := range passes(t, p, "cc -o /tmp/calls calls.c; /tmp/calls").Report.Denied {
			if denial.Kind == receipt.DeniedSyscall {
				listed = append(listed, denial.Target)
			}
		}
		if slices.Sort(listed); !slices.Equal(listed, []string{"keyctl", "socket(AF_VSOCK)", "unshare(CLONE_NEWUSER)"}) {
			t.Errorf("listed %v", listed)
		}
	})
}

func TestNoSetuidFileReachesTheHost(t *testing.T) {
	asEachCaller(t, nil, func(t *testing.T, p *rig.Project) {
		passes(t, p, "touch direct; no chmod u+s direct", "--in-place")
		passes(t, p, "touch staged; chmod u+s staged")
		for _, name := range []string{"direct", "staged"} {
			if info, err := os.Stat(filepath.Join(p.Root, name)); err != nil || info.Mode()&os.ModeSetuid != 0 {
				t.Errorf("%s: %v, %v", name, info, err)
			}
		}
	})
}

func TestGrantsGiveWhatTheyName(t *testing.T) {
	t.Parallel()
	p := rig.NewProject(t, map[string]string{"../ro/f": "ro", "../rw/f": "rw", "../cow/f": "cow"})
	p.Must(os.Symlink("ro", p.Base+"/link"))
	passes(t, p, "cd ..; grep ro link/f; no touch ro/f; echo new > rw/f; echo new > cow/f; grep new cow/f",
		"--mount", p.Base+"/link", "--mount", p.Base+"/rw:rw", "--mount", p.Base+"/cow:cow")
	if got := p.Read("../rw/f") + p.Read("../cow/f"); got != "new\ncow" {
		t.Errorf("the host has %q", got)
	}
}

func TestHostSocketInTheRootIsOutOfReach(t *testing.T) {
	t.Parallel()
	p := rig.NewProject(t, nil)
	mock, err := net.Listen("unix", filepath.Join(p.Root, "socket"))
	p.Must(err)
	defer mock.Close()
	passes(t, p, `no /usr/bin/python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("socket")'
		/usr/bin/python3 -c '
import socket
for family, address in (socket.AF_UNIX, "/tmp/own"), (socket.AF_INET, ("127.0.0.1", 8123)), (socket.AF_INET6, ("::1", 8123)):
    server = socket.socket(family); server.bind(address); server.listen(); socket.socket(family).connect(address)'`)
}

func TestHiddenPathsAreAbsent(t *testing.T) {
	t.Parallel()
	p := rig.NewProject(t, map[string]string{"a/b/key.pem": "secret", "a/b/kept": "", "private/x": ""})
	p.Commit()
	p.Write(map[string]string{"local.env": "secret"})
	passes(t, p, "no test -e local.env; git status", "--hide", "*.env")
	passes(t, p, "no test -e a/b/key.pem; no test -e private; no test -e .git; test -e a/b/kept; touch a/b/new", "--hide", "**/*.pem", "--hide", "private")
	if p.Read("a/b/key.pem") != "secret" {
		t.Error("the hidden file is gone from the real tree")
	}
}

func TestExistingFoldersCanBeRenamed(t *testing.T) {
	files := map[string]string{"old/a": "a", "old/deep/b": "b", "full/c": "c", "other/d": "d"}
	asEachCaller(t, files, func(t *testing.T, p *rig.Project) {
		passes(t, p, `mkdir empty; /usr/bin/python3 -c '
import errno, os
os.chmod("old/deep", 0o555)
os.rename("old", "new/")
os.rename(os.path.abspath("other"), "empty")
for target, expected in ("full", errno.ENOTEMPTY), ("new/deep/in", errno.EINVAL), ("/tmp/out", errno.EXDEV):
    try: os.rename("new", target)
    except OSError as error: assert error.errno == expected, error
    else: assert False, target
assert os.stat("new/deep").st_mode & 0o777 == 0o555'`, "--write", ":source")
		if got := p.Read("new/a") + p.Read("new/deep/b") + p.Read("full/c") + p.Read("empty/d") + p.Read("old/a"); got != "abcd" {
			t.Errorf("the tree holds %q", got)
		}
	})
}

func TestOrphansAreReapedAndEnded(t *testing.T) {
	asEachCaller(t, nil, func(t *testing.T, p *rig.Project) {
		passes(t, p, `(true & echo $! > /tmp/orphan); while test -e /proc/$(cat /tmp/orphan); do sleep 0.01; done; setsid sleep 600 &`, "--timeout", "60s")
	})
}

func TestEndlessThreadsEndTheRun(t *testing.T) {
	t.Parallel()
	p := rig.NewProject(t, map[string]string{"threads.c": `
#include <pthread.h>
#include <unistd.h>
static void *idle(void *unused) { pause(); return unused; }
int main(void) {
	pthread_attr_t small;
	pthread_t thread;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	for (long left = 4200 + 64 * sysconf(_SC_NPROCESSORS_ONLN); left > 0; left--) pthread_create(&thread, &small, idle, 0);
	pause();
}`})
	done := p.Run("cc -pthread -o threads threads.c && ./threads", "--timeout", "120s")
	if done.Report.Receipt.Outcome.Ending != receipt.EndProcessLimit || p.Read("threads") != "" {
		t.Errorf("ended by %s\n%s", done.Report.Receipt.Outcome.Ending, done.Stderr)
	}
}

func TestFillingTheDiskEndsTheRunAndLandsNothing(t *testing.T) {
	t.Parallel()
	for _, afterwards := range []string{"sleep 600", "true"} {
		p := rig.NewProject(t, nil)
		done := p.Exec("unshare", "-Urm", "sh", "-c", `mkdir -p $BAILIFF_STATE_DIR && mount -t tmpfs -o size=16m none $BAILIFF_STATE_DIR &&
			bailiff run --timeout 60s --result /dev/stdout -- sh -c "head -c 15000000 /dev/zero > big; $0"`, afterwards)
		if !strings.Contains(done.Stdout, `"kind":"disk_full"`) || p.Read("big") != "" {
			t.Errorf("%s\n%s", done.Stdout, done.Stderr)
		}
	}
}
