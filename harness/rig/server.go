package rig

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// Server is a program that runs until it is killed, or the test ends.
type Server struct {
	Process *os.Process
	// Address is the last word of the line in which it said that it was serving.
	Address string
	output  string
	exited  chan struct{}
}

// Start starts cmd in the background.
func (p *Project) Start(cmd *exec.Cmd) *Server {
	p.t.Helper()
	output, err := os.CreateTemp(p.Base, "server-")
	p.Must(err)
	defer output.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr.Pdeathsig = output, output, syscall.SIGKILL
	p.Must(cmd.Start())
	s := &Server{Process: cmd.Process, output: output.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // it is killed
		close(s.exited)
	}()
	p.t.Cleanup(s.Kill)
	return s
}

// Serve starts one of bailiff's servers, and returns once it is serving.
func (p *Project) Serve(cmd *exec.Cmd) *Server {
	p.t.Helper()
	s := p.Start(cmd)
	p.Await(s, func() bool {
		_, rest, _ := strings.Cut(s.Output(), "bailiff: serving ")
		line, _, whole := strings.Cut(rest, "\n")
		s.Address = line[strings.LastIndex(line, " ")+1:]
		return whole
	})
	return s
}

// Await polls ready, and fails the test if the server exits first.
func (p *Project) Await(s *Server, ready func() bool) {
	p.t.Helper()
	for deadline := time.After(time.Minute); !ready(); {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-s.exited:
			p.t.Fatalf("the server exited:\n%s", s.Output())
		case <-deadline:
			p.t.Fatalf("the server never became ready:\n%s", s.Output())
		}
	}
}

// Output returns all that the server has printed.
func (s *Server) Output() string {
	output, _ := os.ReadFile(s.output)
	return string(output)
}

// Kill sends SIGKILL, and waits for the end.
func (s *Server) Kill() {
	_ = s.Process.Kill() // it may have exited
	<-s.exited
}
