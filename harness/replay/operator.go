package replay

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/harness/liar"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
	"github.com/bailiff/bailiff/verifier"
)

// operatorID is the second account. It needs no entry in /etc/passwd.
const operatorID = 64900

// drivers maps a case's driver field to the code that plays it.
func drivers() map[string]driver {
	return map[string]driver{
		"operator":          withOperator((*operated).honest),
		"operator-invented": withOperator((*operated).inventSensors),
		"operator-decoy":    withOperator((*operated).showDecoy),
		"operator-revoked":  withOperator((*operated).revokeKeys),
		"log":               withOperator((*operated).showAll),
		"log-dropped":       withOperator((*operated).dropReceipt),
		"log-forked":        withOperator((*operated).forkLog),
		"log-rolled-back":   withOperator((*operated).rollLogBack),
	}
}

// operated is a take whose sensors and log are run by another account than the enforcer's.
type operated struct {
	*take
	// home is the operator's own folder, and socket where its sensors answer.
	home, socket string
	running      []*exec.Cmd
	runs         int
}

func withOperator(play func(*operated) error) driver {
	return func(t *take) (err error) {
		if os.Geteuid() != 0 {
			t.Inapplicable = "needs root, to act as two users"
			return nil
		}
		o := &operated{take: t}
		if o.home, err = os.MkdirTemp("", "bailiff-operator-"); err != nil {
			return err
		}
		defer func() {
			for _, server := range o.running {
				halt(server)
			}
			err = errors.Join(err, os.RemoveAll(o.home))
		}()
		if err := errors.Join(os.Chmod(o.home, 0o755), os.Chown(o.home, operatorID, operatorID)); errors.Is(err, unix.EINVAL) {
			t.Inapplicable = "needs a second user id, and this user namespace maps none"
			return nil
		} else if err != nil {
			return err
		}
		if _, o.socket, err = o.serve("sensors", "serve", "--socket", o.home+"/socket"); err != nil {
			return err
		}
		if err := play(o); err != nil {
			return err
		}
		t.compare()
		return nil
	}
}

// start runs `bailiff ARGS` as the operator. The program goes by descriptor, since its folder may be private.
func (o *operated) start(output io.Writer, args ...string) (*exec.Cmd, error) {
	program, err := os.Open(filepath.Join(filepath.Dir(o.Bailiff), "bailiff-"+args[0]))
	if err != nil {
		return nil, err
	}
	defer program.Close()
	cmd := exec.CommandContext(o.ctx, "/proc/self/fd/3", args...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", []string{"BAILIFF_STATE_DIR=" + o.home + "/state"}, []*os.File{program}
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Credential:  &syscall.Credential{Uid: operatorID, Gid: operatorID},
		AmbientCaps: []uintptr{unix.CAP_SETUID, unix.CAP_SETGID}, Pdeathsig: unix.SIGKILL,
	}
	return cmd, cmd.Start()
}

func (o *operated) ask(args ...string) (string, error) {
	var answer strings.Builder
	cmd, err := o.start(&answer, args...)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return "", fmt.Errorf("the operator's %s: %w: %s", args, err, &answer)
	}
	return answer.String(), nil
}

// serve returns once the server has said where it listens.
func (o *operated) serve(args ...string) (server *exec.Cmd, address string, err error) {
	said, says, err := os.Pipe()
	if err != nil {
		return nil, "", err
	}
	server, err = o.start(says, args...)
	if says.Close(); err != nil {
		said.Close()
		return nil, "", err
	}
	o.running = append(o.running, server)
	line, _ := bufio.NewReader(said).ReadString('\n')
	go func() {
		defer said.Close()
		_, _ = io.Copy(&o.output, said)
	}()
	if _, address, found := strings.Cut(strings.TrimSpace(line), " at "); found && strings.HasPrefix(line, "bailiff: serving ") {
		return server, address, nil
	}
	return nil, "", fmt.Errorf("the operator's %s: %s", args, line)
}

func halt(server *exec.Cmd) {
	_ = server.Process.Kill() // it may have been halted before
	_ = server.Wait()
}

// run returns the file that holds the receipt.
func (o *operated) run(script string, flags ...string) (string, error) {
	o.runs++
	file := fmt.Sprintf("%s/%d.receipt", o.folder, o.runs)
	flags = append([]string{"run", "--root", o.root, "--receipt", file}, flags...)
	ended := o.command(o.Bailiff, append(flags, "--", "sh", "-c", script)...).Run()
	if _, err := os.Stat(file); err != nil {
		return "", errors.Join(err, ended)
	}
	return file, nil
}

// published returns the anchors that a reader takes from each party: the enforcer's own key, and the operator's.
func (o *operated) published() (string, error) {
	lines, err := o.ask("sensors", "anchors")
	for _, anchor := range o.anchors {
		if anchor.Role == receipt.RoleEnforcer {
			lines += anchor.String() + "\n"
		}
	}
	return lines, err
}

func (o *operated) read(file string) error {
	lines, err := o.published()
	if err != nil {
		return err
	}
	anchors, errAnchors := receipt.ParseAnchors(lines)
	sealed, errReceipt := receipt.ReadFile(file)
	o.Report = verifier.Verify(sealed, verifier.Options{Anchors: anchors, RequireOperator: o.Case.Reader.RequireOperator})
	return errors.Join(errAnchors, errReceipt)
}

func (o *operated) runAndRead(flags ...string) error {
	file, err := o.run(o.Case.Command, flags...)
	if err != nil {
		return err
	}
	return o.read(file)
}

func (o *operated) honest() error { return o.runAndRead("--sensors", o.socket) }

func (o *operated) inventSensors() error { return o.runAndRead() }

func (o *operated) showDecoy() error {
	if err := o.shell("copying the root", `cp -a . "$OUTSIDE/decoy"`); err != nil {
		return err
	}
	relay, err := liar.Relay(o.home+"/relay", o.socket, func(request *protocol.Arm) {
		if tree := request.Files[protocol.Tree]; tree != nil {
			tree.Close()
			request.Files[protocol.Tree], _ = os.Open(o.folder + "/outside/decoy") // the case then fails for another gap
		}
	})
	if err != nil {
		return err
	}
	defer relay.Close()
	return o.runAndRead("--sensors", o.home+"/relay")
}

func (o *operated) revokeKeys() error {
	file, err := o.run(o.Case.Command, "--sensors", o.socket)
	if err == nil {
		_, err = o.ask("sensors", "rotate", "--revoke", string(receipt.RoleTreeDiff))
	}
	if err != nil {
		return err
	}
	return o.read(file)
}
