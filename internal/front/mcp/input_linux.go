package mcp

import (
	"io"
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// polledInput returns the client's input in a form that the runtime waits for itself. A read that blocks holds
// a thread and a processor, so every answer would have to wake another.
//
// The mode is shared by all who have the file open. So it is changed only on a pipe or a socket that is not also
// an output, and the caller must restore it.
func polledInput(stdio Stdio) (in io.Reader, restore func()) {
	info := statOf(stdio.In)
	if info == nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 ||
		os.SameFile(info, statOf(stdio.Out)) || os.SameFile(info, statOf(stdio.Err)) {
		return stdio.In, func() {}
	}
	fd := blockingCopy(stdio.In.(*os.File))
	if fd < 0 {
		return stdio.In, func() {}
	}
	_ = unix.SetNonblock(fd, true) // if it fails, reads block as before
	polled := os.NewFile(uintptr(fd), info.Name())
	return polled, func() {
		_ = unix.SetNonblock(fd, false)
		runtime.KeepAlive(polled) // which closes fd when it is collected
	}
}

// statOf returns nil for a stream that is not a file.
func statOf(stream any) fs.FileInfo {
	file, _ := stream.(*os.File)
	info, _ := file.Stat()
	return info
}

// blockingCopy returns a second descriptor of a file that blocks, and otherwise -1.
func blockingCopy(file *os.File) int {
	copied := -1
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) {
			if flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0); err == nil && flags&unix.O_NONBLOCK == 0 {
				copied, _ = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0)
			}
		})
	}
	return copied
}
