package mcp

import (
	"errors"
	"os"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a job object. Windows ends its processes when its handle is closed, however Remit dies.
type group struct{ job windows.Handle }

func startGroup(cmd *exec.Cmd) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = startInJob(cmd, job)
	}
	if err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	return &group{job}, nil
}

func startInJob(cmd *exec.Cmd, job windows.Handle) (err error) {
	if err := cmd.Start(); err != nil {
		return err
	}
	handleErr := cmd.Process.WithHandle(func(process uintptr) {
		err = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	if err = errors.Join(err, handleErr); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	return nil
}

// Windows has no gentler way to end a process that has no window.
func (g *group) terminate() { _ = windows.TerminateJobObject(g.job, 1) }
func (g *group) kill()      { _ = windows.CloseHandle(g.job) }

// nonBlockingWriter returns nil, because anonymous pipes always block.
func nonBlockingWriter(*os.File) func([]byte) int { return nil }
