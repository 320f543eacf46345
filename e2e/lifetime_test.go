//go:build unix

package e2e

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestCrashAnswersEveryCall(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	w.client.send(toolCall(1, "delete_book", bookFour))
	w.up(toolCall(2, "get_book", `{}`))
	w.server.w.Close()
	answers := map[string]string{}
	for range 2 {
		line := w.client.expect(`"error"`, "exit status 3")
		answers[field(line, "id")] = line
	}
	contains(t, answers["1"], "did not run")
	contains(t, answers["2"], "outcome is unknown")
	if status := w.exitStatus(); status != 1 {
		t.Errorf("status %d", status)
	}
	contains(t, w.stderr.String(), "exit status 3")
	w.logged("cancelled", "unknown")
}

func TestCallsSentBeforeTheEndOfInputAreAnswered(t *testing.T) {
	w := newUser(t).wire()
	w.client.send(toolCall(1, "get_book", `{}`) + "\n" + toolCall(2, "delete_book", `{}`))
	w.client.w.Close()
	w.listsTools(allTools)
	w.server.expectLine(toolCall(1, "get_book", `{}`))
	w.client.expect(`"id":2,`, "pending")
	w.server.send(request(1, "roots/list", `{}`))
	w.server.expect(`"id":1,"error"`, "disconnected")
	w.down(result(1, done))
	if status := w.exitStatus(); status != 0 {
		t.Errorf("status %d", status)
	}
}

func TestWrapperAndServerGoWithTheClient(t *testing.T) {
	signal := func(s os.Signal) func(*wire) error {
		return func(w *wire) error { return w.cmd.Process.Signal(s) }
	}
	for name, leave := range map[string]func(*wire) error{
		"end of input": func(w *wire) error { return w.client.w.Close() },
		"end of input with a request unanswered": func(w *wire) error {
			w.client.send(request(1, "ping", `{}`))
			return w.client.w.Close()
		},
		"SIGTERM": signal(syscall.SIGTERM), "SIGINT": signal(syscall.SIGINT),
		"SIGHUP": signal(syscall.SIGHUP), "SIGKILL": signal(syscall.SIGKILL),
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			// The script and its child ignore both their input and SIGTERM. They hold a pipe open until they die.
			path := filepath.Join(u.work, "alive")
			must(t, syscall.Mkfifo(path, 0o600))
			alive, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
			must(t, err)
			defer alive.Close()
			started := notification("message", `{}`)
			w := u.start("--", "sh", u.write("start.sh", "trap '' TERM\nexec 3>alive\nsleep 120 &\necho '"+started+"'\nwait\n"))
			w.client.expectLine(started)
			w.client.send("nonsense")
			w.client.expect("-32700") // so Remit has finished starting
			must(t, leave(w))
			u.eventually("both to be gone", func() bool {
				_ = alive.SetReadDeadline(time.Now().Add(time.Second))
				_, err := alive.Read(make([]byte, 1))
				return errors.Is(err, io.EOF)
			})
		})
	}
}

func TestWrapRefusesToStart(t *testing.T) {
	u := newUser(t)
	server := []string{"--", "touch", "started"}
	for want, c := range map[string]struct{ args, env []string }{
		"command is missing": {},
		"no-such-server":     {args: []string{"--", "no-such-server"}},
		"negative":           {args: append([]string{"--hold", "-1s"}, server...)},
		"bad.yaml":           {args: append([]string{"--policy", u.write("bad.yaml", "rulez: []\n")}, server...)},
		"not-a-folder":       {args: server, env: []string{"REMIT_HOME=" + u.write("not-a-folder", "")}},
	} {
		cmd := u.command(append([]string{"wrap"}, c.args...)...)
		cmd.Env = append(cmd.Env, c.env...)
		out, _ := cmd.CombinedOutput()
		contains(t, string(out), want)
		if status := cmd.ProcessState.ExitCode(); status != 2 {
			t.Errorf("%s: status %d", want, status)
		}
	}
	if _, err := os.Stat(filepath.Join(u.work, "started")); err == nil {
		t.Error("the server was started")
	}
}
