// Package policyfile keeps a policy in step with its files on disk.
package policyfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/remit/remit/internal/machine"
	"github.com/remit/remit/internal/policy"
)

// A File is a policy that is loaded again when its files change. It is safe for concurrent use.
type File struct {
	source   string
	onReload func(error)

	mu      sync.Mutex
	current *policy.Policy
	seen    []*snapshot // the files that the last load read or looked for, whether or not it succeeded
	watched []string
}

// Open loads a preset or a file; a file that is named like a preset is reached as ./name.
//
// If onReload is not nil, Current calls it once for each later change: with nil if the new policy is in
// force, or with the reason why the old one stays.
func Open(source string, onReload func(err error)) (*File, error) {
	f := &File{source: source, onReload: onReload}
	if err := f.load(); err != nil {
		return nil, err
	}
	if files := f.current.Files(); len(files) > 0 {
		f.source = files[0] // absolute, so that a change of directory does not matter
	}
	return f, nil
}

// OpenIfPresent is Open for a file that need not exist. Until it does, the preset is in force.
func OpenIfPresent(path, fallbackPreset string, onReload func(error)) (*File, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) { // a broken link is an error, not an absence
		return Open(path, onReload)
	}
	f, err := Open(fallbackPreset, onReload)
	if err != nil {
		return nil, err
	}
	f.source, f.seen, f.watched = path, []*snapshot{{path: path, err: fs.ErrNotExist}}, []string{path}
	return f, nil
}

// Current returns the policy in force, after loading it again if one of its files has changed. While a file
// is bad, empty or missing, the last good policy stays.
func (f *File) Current() *policy.Policy {
	current, reloaded, err := f.refresh()
	if reloaded && f.onReload != nil {
		f.onReload(err)
	}
	return current
}

func (f *File) refresh() (current *policy.Policy, reloaded bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if reloaded = slices.ContainsFunc(f.seen, (*snapshot).changed); reloaded {
		err = f.load()
	}
	return f.current, reloaded, err
}

// Watched lists every path whose content can affect the policy, present or not, and where its links lead.
// It is as of the last call of Current.
func (f *File) Watched() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.watched)
}

func (f *File) load() error {
	f.seen = nil
	home, _ := os.UserHomeDir() // without one, a policy that uses ~ fails to load and says why
	loaded, err := policy.Load(f.source, policy.Env{Home: home, Resolve: machine.Resolve, ReadFile: func(path string) ([]byte, error) {
		s := take(path)
		f.seen = append(f.seen, s)
		return s.data, s.err
	}})
	if err == nil {
		f.current, f.watched = loaded, nil
	}
	for _, s := range f.seen {
		for _, path := range []string{s.path, filepath.FromSlash(machine.Resolve(s.path))} {
			if !slices.Contains(f.watched, path) {
				f.watched = append(f.watched, path)
			}
		}
	}
	return err
}
