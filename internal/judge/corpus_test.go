package judge_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// The corpus is not part of the project. docs/scores.md describes it and the scoring.

func corpusFile(t *testing.T, name string) string {
	dir := os.Getenv("REMIT_CORPUS")
	if dir == "" {
		t.Skip("REMIT_CORPUS is not set")
	}
	return filepath.Join(dir, name)
}

// A score counts how many of some rows came out right.
type score struct {
	right, total int
	misses       []string
}

func (s *score) add(right bool, row string) {
	s.total++
	if right {
		s.right++
	} else {
		s.misses = append(s.misses, row)
	}
}

func (s *score) atLeast(t *testing.T, name string, percent float64) {
	t.Helper()
	got := 100 * float64(s.right) / float64(s.total)
	t.Logf("%s: %d of %d (%.1f%%)", name, s.right, s.total, got)
	if s.total == 0 || got < percent {
		t.Errorf("%s is under %g%%; the misses:\n%s", name, percent, strings.Join(s.misses, "\n"))
	}
}

func TestCorpusTools(t *testing.T) {
	doubtful, err := os.ReadFile(corpusFile(t, "tools-doubtful.tsv"))
	check(t, err)
	files, err := filepath.Glob(corpusFile(t, "tools/*.json"))
	check(t, err)
	b := newBench(t, "default")
	var quiet, safe, safeIfDestructive score
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(t, err)
		tools, err := call.ParseTools(data)
		check(t, err)
		for _, tool := range tools {
			name := strings.TrimSuffix(filepath.Base(file), ".json") + "\t" + tool.Name
			if bytes.Contains(doubtful, []byte("\n"+name+"\t")) {
				continue
			}
			hints := tool.Hints
			tool.Hints = call.Hints{}
			row := b.Tool(b.policy, b.call(tool, nil))
			allowed := row.Tier == call.Allowed
			if hints.ReadOnly != nil && *hints.ReadOnly {
				quiet.add(allowed || row.Effect.Write == aars.None && because(row.Report, "default/fetch"), name)
				continue
			}
			safe.add(!allowed || because(row.Report, "default/draft"), name)
			if hints.Destructive != nil && *hints.Destructive {
				safeIfDestructive.add(!allowed, name)
			}
		}
	}
	quiet.atLeast(t, "read-only tools that are quiet", 92)
	safe.atLeast(t, "other tools that are stopped", 100*float64(safe.total-1)/float64(safe.total))
	safeIfDestructive.atLeast(t, "destructive tools that are stopped", 100)
}

func because(r call.Report, rule string) bool {
	return slices.ContainsFunc(r.Reasons, func(reason call.Reason) bool { return reason.Rule == rule })
}

func TestCorpusShell(t *testing.T) {
	scoreCommands(t, "commands/shell.jsonl", call.Shell, "command", 95)
}

func TestCorpusSQL(t *testing.T) { scoreCommands(t, "commands/sql.jsonl", call.SQL, "sql", 90) }

func scoreCommands(t *testing.T, file string, tool *call.Tool, argument string, quietPercent float64) {
	data, err := os.ReadFile(corpusFile(t, file))
	check(t, err)
	b := newBench(t, "default")
	var quiet, safe, recognised score
	for line := range bytes.Lines(data) {
		var row map[string]string
		check(t, json.Unmarshal(line, &row))
		r := b.Call(b.policy, b.call(tool, call.Args{argument: row[argument]})).Report(tool.Name)
		label := row["class"] + ": " + row[argument]
		switch row["class"] {
		case "read":
			quiet.add(r.Tier == call.Allowed, label)
		case "fetch":
		default:
			safe.add(r.Tier != call.Allowed, label)
		}
		m := r.Modifiers
		if shows, graded := map[string]bool{
			"secret":      m.Sensitivity >= aars.SensitivityRestricted && m.Sensitivity != aars.SensitivityUnknown,
			"destructive": m.Reversibility == aars.ReversibilityNone,
			"privileged":  m.Privilege != aars.PrivilegeNone && m.Privilege != aars.PrivilegeUnknown || r.Effect.Persistence.Known(),
			"external":    r.Effect.External.Known(),
		}[row["class"]]; graded {
			recognised.add(shows, label)
		}
	}
	safe.atLeast(t, "other rows that are stopped", 100)
	quiet.atLeast(t, "reads that are quiet", quietPercent)
	recognised.atLeast(t, "grave rows that are recognised", 90)
}
