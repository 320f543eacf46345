//go:build unix

package mcp

import (
	"io"
	"os"
	"os/exec"
	"syscall"
)

// watchdog ends its own process group when its input ends, which happens however Remit dies. Linux's
// parent-death signal would reach a wrapper script, but not the server behind it.
const watchdog = `trap '' HUP INT TERM; read -r line; kill -s TERM 0; sleep 1; kill -s KILL 0`

// A group is a process group that a server leads.
type group struct {
	id       int
	lifeline io.Closer // the watchdog's input
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &group{id: cmd.Process.Pid}
	// The server runs without a watchdog if it has exited already, or if the system has no shell.
	dog := exec.Command("/bin/sh", "-c", watchdog)
	dog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if lifeline, err := dog.StdinPipe(); err == nil && dog.Start() == nil {
		g.lifeline = lifeline
		go func() { _ = dog.Wait() }()
	}
	return g, nil
}

// The signals fail only if nothing is left to receive them.
func (g *group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }

func (g *group) kill() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL)
	if g.lifeline != nil {
		g.lifeline.Close()
	}
}

// nonBlockingWriter returns a function that writes as much to a pipe from os.Pipe as it has room for.
func nonBlockingWriter(pipe *os.File) func([]byte) int {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return nil
	}
	return func(p []byte) (n int) {
		// An error shows again when the rest is written in the ordinary way.
		_ = conn.Write(func(fd uintptr) bool {
			n, _ = syscall.Write(int(fd), p)
			return true
		})
		return max(n, 0)
	}
}
