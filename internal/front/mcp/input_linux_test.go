package mcp

import (
	"io"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestInputIsPolledUnlessShared(t *testing.T) {
	for _, alsoOutput := range []bool{false, true} {
		fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
		if err != nil {
			t.Fatal(err)
		}
		ours, client := os.NewFile(uintptr(fds[0]), "ours"), os.NewFile(uintptr(fds[1]), "client")
		blocks := func() bool {
			flags, _ := unix.FcntlInt(uintptr(fds[0]), unix.F_GETFL, 0)
			return flags&unix.O_NONBLOCK == 0
		}
		stdio := Stdio{In: ours, Out: io.Discard, Err: io.Discard}
		if alsoOutput {
			stdio.Out = ours
		}
		in, restore := polledInput(stdio)
		if blocks() != alsoOutput {
			t.Errorf("also an output: %v; blocks: %v", alsoOutput, blocks())
		}
		go func() {
			_, _ = client.WriteString("line\n")
			client.Close()
		}()
		if got, err := io.ReadAll(in); err != nil || string(got) != "line\n" {
			t.Errorf("got %q, %v", got, err)
		}
		if restore(); !blocks() {
			t.Error("the mode was not restored")
		}
		ours.Close()
	}
}
