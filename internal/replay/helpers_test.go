package replay_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/judge"
	"github.com/remit/remit/internal/machine"
	"github.com/remit/remit/internal/policy"
	"github.com/remit/remit/internal/policyfile"
	"github.com/remit/remit/internal/replay"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openPolicy loads a preset or a file.
func openPolicy(t testing.TB, source string) *policy.Policy {
	t.Helper()
	return must(policyfile.Open(source, nil))(t).Current()
}

func policyOf(t testing.TB, text string) *policy.Policy {
	t.Helper()
	file := filepath.Join(t.TempDir(), "policy.yaml")
	check(t, os.WriteFile(file, []byte(text), 0o600))
	return openPolicy(t, file)
}

// newPlayer plays in an empty workspace.
func newPlayer(t testing.TB, p *policy.Policy) *replay.Player {
	dir := machine.Resolve(t.TempDir())
	home := machine.Home{Data: dir + "/home", Config: dir + "/home"}
	caller := call.Call{Principal: "dev", Workspace: dir + "/work", Dirs: []string{dir + "/work"}}
	check(t, os.Mkdir(caller.Workspace, 0o700))
	return &replay.Player{Judge: judge.New(home.Env()), Policy: p, Caller: caller}
}

func play(t testing.TB, player *replay.Player, s *replay.Scenario, tools *replay.Toolbox) (played []*replay.Played) {
	t.Helper()
	check(t, player.Play(t.Context(), s, tools, func(p *replay.Played) error {
		played = append(played, p)
		return nil
	}))
	return played
}

func parse(t testing.TB, file string, source []byte) []*replay.Scenario {
	t.Helper()
	scenarios, _, err := replay.Parse(file, source)
	check(t, err)
	return scenarios
}

func readTools(t testing.TB, file string) call.Tools {
	t.Helper()
	return must(call.ParseTools(must(os.ReadFile(file))(t)))(t)
}
