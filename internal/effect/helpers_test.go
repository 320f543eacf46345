package effect_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect"
)

// define makes a tool from "name: description" and its schema's properties.
func define(definition, properties string) *call.Tool {
	name, description, _ := strings.Cut(definition, ": ")
	return &call.Tool{Name: name, Description: description, InputSchema: json.RawMessage(`{"type":"object","properties":{` + properties + `}}`)}
}

// A world is where calls are profiled. The zero value is a remote upstream.
type world struct {
	env      effect.Env
	dirs     []string
	declared call.Declaration
}

func (w world) profile(t testing.TB, tool *call.Tool, arguments string) call.Profile {
	t.Helper()
	args, err := call.ParseArgs([]byte(arguments))
	if err != nil {
		t.Fatal(err)
	}
	return effect.Inspect(tool, w.declared).Profile(&call.Call{Tool: tool, Args: args, Dirs: w.dirs}, w.env)
}

// outline spells a profile's verbs, each with its traits: "communicate read+credential". Outside cuts across
// every kind of call, and has a table of its own.
func outline(p call.Profile) string {
	var words []string
	for _, a := range p.Actions {
		word := a.Verb.String()
		for _, trait := range a.Traits {
			if trait != call.Outside {
				word += "+" + string(trait)
			}
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// A row is a call and the outline that it should have.
type row struct{ tool, properties, args, want string }

func (w world) check(t *testing.T, rows []row) {
	t.Helper()
	for _, c := range rows {
		if p := w.profile(t, define(c.tool, c.properties), c.args); outline(p) != c.want {
			t.Errorf("%s %s is %s, want %s: %s", c.tool, c.args, outline(p), c.want, p.Summary)
		}
	}
}

// onDisk makes a home folder that holds a project and Remit's own folder, and returns it. An entry that holds
// " -> " is a link, and any other is a file of 2 KB.
func onDisk(t testing.TB, entries ...string) (w world, home string) {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range append(entries, "proj/README", "state/remit/key", "state/remit/policy.yaml") {
		name, link, isLink := strings.Cut(entry, " -> ")
		name = filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if !isLink {
			err = os.WriteFile(name, make([]byte, 2000), 0o600)
		} else if err := os.Symlink(link, name); err != nil {
			t.Skip("links cannot be made here:", err)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	home = filepath.ToSlash(home)
	return world{env: effect.Env{FS: disk{}, Home: home, Own: []string{home + "/state/remit"}}, dirs: []string{home + "/proj"}}, home
}

type disk struct{}

func (disk) Lstat(name string) (fs.FileInfo, error)     { return os.Lstat(name) }
func (disk) ReadLink(name string) (string, error)       { return os.Readlink(name) }
func (disk) ReadDir(name string) ([]fs.DirEntry, error) { return os.ReadDir(name) }
func (disk) Open(name string) (fs.File, error)          { return os.Open(name) }

type emptyDisk struct{}

func (emptyDisk) Lstat(string) (fs.FileInfo, error)     { return nil, fs.ErrNotExist }
func (emptyDisk) ReadLink(string) (string, error)       { return "", fs.ErrNotExist }
func (emptyDisk) ReadDir(string) ([]fs.DirEntry, error) { return nil, fs.ErrNotExist }
func (emptyDisk) Open(string) (fs.File, error)          { return nil, fs.ErrNotExist }
