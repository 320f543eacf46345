package mcp

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/remit/remit/internal/call"
)

func TestUnchangedToolKeepsItsPointer(t *testing.T) {
	var c catalog
	list := func(raw string) *call.Tool {
		tools := toolSet{}
		tool := c.read([]byte(raw), tools)
		c.replace(tools, 1)
		return tool
	}
	const tool = `{"name":"a","inputSchema":{"maximum":12345678901234567890},"annotations":{"readOnlyHint":true}}`
	first := list(tool)
	if string(first.InputSchema) != `{"maximum":12345678901234567890}` || !*first.Hints.ReadOnly {
		t.Errorf("read as %+v", first)
	}
	if list(tool) != first {
		t.Error("the same definition has a new pointer")
	}
	if list(`{"name":"a","inputSchema":{}}`) == first {
		t.Error("a changed definition has the old pointer")
	}
}

func TestRootsComeBeforeTheCommandLine(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	notes, data, root := filepath.Join(home, "notes"), filepath.Join(home, "data"), filepath.Join(home, "my root")
	for _, dir := range []string{notes, data, root} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	s := new(session)
	s.dirs = commandDirs([]string{"-y", "missing", "~/notes", "--root=" + data, notes}, []string{home})
	s.learnRoots(members([]byte(`{"roots":[{"uri":` + string(quote("file:///"+filepath.ToSlash(home)+"/my%20root")) + `}]}`)))
	if want := []string{root, notes, data, home}; !slices.Equal(s.dirs, want) {
		t.Errorf("got %q, want %q", s.dirs, want)
	}
}
