package policyfile

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/remit/remit/internal/policy"
)

// coarsestTick is the longest time for which a file system may give two writes the same timestamp.
const coarsestTick = 2 * time.Second

// A snapshot is a file as it was when last read.
type snapshot struct {
	path string
	info fs.FileInfo // nil if there was no file
	data []byte
	err  error
	// settled is set if the file was too old, when read, for another write to get the same timestamp.
	settled bool
}

func take(path string) *snapshot {
	s := &snapshot{path: path}
	if s.info, s.err = os.Stat(path); s.err != nil {
		return s
	}
	s.settled = time.Since(s.info.ModTime()).Abs() > coarsestTick
	if !s.info.Mode().IsRegular() { // opening a pipe could wait for ever
		s.err = fmt.Errorf("%s is not a regular file", path)
		return s
	}
	file, err := os.Open(path)
	if err != nil {
		s.err = err
		return s
	}
	defer file.Close()
	s.data, s.err = io.ReadAll(io.LimitReader(file, policy.MaxFileSize+1))
	return s
}

// changed reports whether the file's content is now different. It costs one stat, and a read as well while
// the timestamp is too fresh to be relied on.
func (s *snapshot) changed() bool {
	info, err := os.Stat(s.path)
	if err != nil {
		return s.info != nil
	}
	if s.settled && s.err == nil && os.SameFile(info, s.info) &&
		info.Size() == s.info.Size() && info.ModTime().Equal(s.info.ModTime()) {
		return false
	}
	now := take(s.path)
	if (now.err == nil) != (s.err == nil) || !bytes.Equal(now.data, s.data) {
		return true
	}
	*s = *now
	return false
}
