package policyfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func limit(n int) string { return fmt.Sprintf("limits: {calls_per_minute: %d}", n) }

func save(t testing.TB, path, text string, modified time.Time) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
	must(t, os.Chtimes(path, modified, modified))
}

func TestReload(t *testing.T) {
	dir := t.TempDir()
	top, base, spare := filepath.Join(dir, "top.yaml"), filepath.Join(dir, "base.yaml"), filepath.Join(dir, "spare.yaml")
	old, fresh := time.Now().Add(-time.Hour), time.Now()
	save(t, top, "extends: base.yaml", old)
	save(t, base, limit(1), old)
	var reports []error
	f, err := Open(top, func(err error) { reports = append(reports, err) })
	must(t, err)

	for _, step := range []struct {
		name   string
		change func()
		want   int
		report string // "" for none
	}{
		{"nothing", func() {}, 1, ""},
		{"a rename with the same size and time", func() { save(t, spare, limit(2), old); must(t, os.Rename(spare, base)) }, 2, "<nil>"},
		{"a touch", func() { save(t, base, limit(2), fresh) }, 2, ""},
		{"a rewrite within one tick", func() { save(t, base, limit(3), fresh) }, 3, "<nil>"},
		{"a truncation", func() { save(t, base, "", fresh) }, 3, "empty"},
		{"a mistake", func() { save(t, base, "limit: {}", fresh) }, 3, "base.yaml:1:1"},
		{"a removal", func() { must(t, os.Remove(base)) }, 3, "does not exist"},
		{"a repair", func() { save(t, base, limit(4), fresh) }, 4, "<nil>"},
		{"a parent that is not there yet", func() { save(t, top, "extends: spare.yaml", fresh) }, 4, "does not exist"},
		{"its arrival", func() { save(t, spare, limit(5), fresh) }, 5, "<nil>"},
	} {
		reports = nil
		step.change()
		f.Current()
		if got := f.Current().CallsPerMinute(); got != step.want {
			t.Errorf("after %s the limit is %d, want %d", step.name, got, step.want)
		}
		if len(reports) != min(len(step.report), 1) || !strings.Contains(fmt.Sprint(reports), step.report) {
			t.Errorf("after %s the reports are %v, want %q", step.name, reports, step.report)
		}
	}
	if watched := f.Watched(); !slices.Contains(watched, top) || !slices.Contains(watched, spare) || slices.Contains(watched, base) {
		t.Errorf("watching %v", watched)
	}
}

func TestOpenIfPresent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	var reloads atomic.Int32
	f, err := OpenIfPresent(path, "default", func(error) { reloads.Add(1) })
	must(t, err)
	if len(f.Current().Files()) > 0 || !slices.Contains(f.Watched(), path) {
		t.Errorf("using %v and watching %v", f.Current().Files(), f.Watched())
	}
	save(t, path, limit(7), time.Now())
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if got := f.Current().CallsPerMinute(); got != 7 {
				t.Errorf("the limit is %d", got)
			}
		})
	}
	callers.Wait()
	if reloads.Load() != 1 {
		t.Errorf("%d reloads", reloads.Load())
	}
	save(t, path, "nonsense", time.Now())
	if _, err := OpenIfPresent(path, "default", nil); err == nil {
		t.Error("a bad file gave way to the preset")
	}
}

func TestOpen(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "strict", limit(9), time.Now())
	for source, want := range map[string]int{"strict": 600, "./strict": 9} {
		f, err := Open(source, nil)
		must(t, err)
		if got := f.Current().CallsPerMinute(); got != want {
			t.Errorf("%s: the limit is %d, want %d", source, got, want)
		}
	}
	if _, err := Open("gone.yaml", nil); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "gone.yaml") {
		t.Errorf("a missing file: %v", err)
	}
	if _, err := Open(".", nil); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a folder: %v", err)
	}
}

func TestLinks(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	link, target := filepath.Join(dir, "policy.yaml"), filepath.Join(dir, "kept.yaml")
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	if _, err := OpenIfPresent(link, "default", nil); err == nil {
		t.Error("a broken link gave way to the preset")
	}
	save(t, target, limit(1), time.Now())
	f, err := Open(link, nil)
	must(t, err)
	if want := []string{link, target}; !slices.Equal(f.Watched(), want) {
		t.Errorf("watching %v, want %v", f.Watched(), want)
	}
}

func BenchmarkCurrent(b *testing.B) {
	path := filepath.Join(b.TempDir(), "policy.yaml")
	save(b, path, limit(1), time.Now().Add(-time.Hour))
	f, err := Open(path, nil)
	must(b, err)
	for b.Loop() {
		f.Current()
	}
}
