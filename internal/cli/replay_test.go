package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/gate"
	"github.com/remit/remit/internal/ledger"
)

// succeeds runs a command in this process, and checks that its output matches each pattern.
func succeeds(t *testing.T, args []string, patterns ...string) string {
	t.Helper()
	var out strings.Builder
	root := newRootCommand(&app{stdout: &out, stderr: &out})
	root.SetArgs(args)
	if err := root.ExecuteContext(t.Context()); err != nil {
		t.Fatalf("%s: %v\n%s", args, err, &out)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(out.String()) {
			t.Errorf("%s: nothing matches %q in:\n%s", args, pattern, &out)
		}
	}
	return out.String()
}

func useTemporaryHome(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("REMIT_HOME", t.TempDir())
}

func TestExamplesPassWithACleanChecklist(t *testing.T) {
	useTemporaryHome(t)
	policies, _ := filepath.Glob("../../examples/*/policy.yaml")
	if len(policies) == 0 {
		t.Fatal("there are no examples")
	}
	for _, policy := range policies {
		succeeds(t, []string{"policy", "test", policy}, `Checklist\n(  \[x\] .*\n){3}$`)
	}
}

func TestReplayComparesAndExportsTheLedger(t *testing.T) {
	useTemporaryHome(t)
	t.Chdir(t.TempDir())
	recordCommands(t, "cat notes.md", "remit trail clear", "ls")
	save := func(name, content string) {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save("new.yaml", "rules: [{name: notes, paths: notes.md, decision: approval_required}]")

	succeeds(t, []string{"replay"}, `3 calls, of which 0 would change\. Prompts: 0 before, 0 after\. Blocks: 1 before, 1 after`)
	succeeds(t, []string{"replay", "--policy", "new.yaml"},
		`allowed -> approval_required .*notes\.md.*\n +why .*\(notes\)`, `refused; hypothetical`, `Prompts: 0 before, 1 after`)
	succeeds(t, []string{"replay", "--policy", "new.yaml", "--changed", "--json"},
		`^\{"tool":"bash".*"tier":"approval_required".*"scenario":"ledger","index":0,.*"recorded":\{"decision":"allow".*"changed":true.*\}\n$`)
	succeeds(t, []string{"replay", "--export", "--workspace", t.TempDir()}, `^No calls match`)

	save("run.jsonl", succeeds(t, []string{"replay", "--export", "--workspace", ".", "--since", "1h"}, `"expect":"blocked"`))
	succeeds(t, []string{"replay", "run.jsonl"}, `3 calls: 2 allowed, 0 with approval, 1 blocked`)
}

func recordCommands(t *testing.T, commands ...string) {
	s, err := new(app).openGate(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range commands {
		c := s.Caller
		c.Upstream, c.Tool, c.Args = "shell", call.Shell, call.Args{"command": command}
		if pass, ok := s.Gate.Admit(t.Context(), &c).(*gate.Pass); ok {
			pass.Finish(t.Context(), gate.Result{Outcome: ledger.OK})
		}
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
}
