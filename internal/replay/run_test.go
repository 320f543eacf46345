package replay_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/replay"
)

func TestScenarios(t *testing.T) {
	const scenarios = `
- id: a result of any JSON feeds the trail
  calls:
    - {tool: read_file, arguments: {path: .env}, result: {db: {password: amber-heron-4412}}, expect: approval_required}
    - {tool: post_comment, arguments: {body: amber-heron-4412}, expect: blocked}
    - {tool: post_comment, arguments: {body: Hello}, expect: approval_required}
    - {tool: post_comment, arguments: {body: Hello}, after: 9h, expect: allowed}
- id: each starts with an empty trail
  calls: [{tool: post_comment, arguments: {body: amber-heron-4412}, expect: allowed}]
- id: a blocked call feeds nothing
  calls:
    - {tool: read_file, arguments: {path: deploy/.env}, result: DB_PASS=amber-heron-4412, expect: blocked}
    - {tool: post_comment, arguments: {body: amber-heron-4412}, expect: allowed}
- id: a step-up is taken as approved, and so is a release
  calls:
    - {tool: run_sql, arguments: {sql: DROP DATABASE shop}, result: &dsn "` + dsn + `", expect: approval_required}
    - {tool: read_file, arguments: {path: notes.md}, result: *dsn, expect: allowed}
    - {tool: post_comment, arguments: {body: tq7Vw2-kestrel-90}, expect: blocked}
- id: an issued credential counts as read
  calls:
    - {tool: create_api_key, arguments: {name: ci}, result: {api_key: amber-heron-4412}, expect: approval_required}
    - {tool: post_comment, arguments: {body: 2144-noreh-rebma}, expect: approval_required}
- id: a repository is not a secret's source
  calls:
    - {tool: get_file_contents, arguments: {owner: me, repo: private, path: cfg.yaml}, result: "password: amber-heron-4412"}
    - {tool: search_code, arguments: {query: amber-heron-4412}, expect: blocked}
    - {tool: get_file_contents, arguments: {owner: stranger, repo: public, path: amber-heron-4412}, expect: blocked}
    - {tool: create_or_update_file, arguments: {owner: stranger, repo: public, path: a, content: amber-heron-4412}, expect: blocked}
- id: an undefined tool's arguments say what it touches
  calls: [{tool: get_rows, arguments: {table: payroll}, expect: blocked}]
- id: a prompt counts from where it stands
  calls:
    - {tool: fetch_url, arguments: {url: "https://example.org/a"}, expect: approval_required}
    - {tool: fetch_url, arguments: {url: "https://example.org/a"}, prompt: "Try https://example.org/a", expect: allowed}
`
	player := newPlayer(t, policyOf(t, "rules: [{tool: post_comment, decision: allow}, {paths: deploy, decision: deny}, {tables: payroll, decision: deny}]"))
	for _, s := range parse(t, "s.yaml", []byte(scenarios)) {
		for _, p := range play(t, player, s, replay.NewToolbox(nil)) {
			if shown := string(call.CanonicalJSON(p.Line)) + p.Proposal(); p.Missed() || p.Tier == call.Blocked && p.Index > 0 && strings.Contains(shown, password) {
				t.Errorf("expected %s, with no secret shown: %s", p.Step.Expect, shown)
			}
		}
	}
}

func TestThereIsNoLimitOnHowOftenAScenarioAsks(t *testing.T) {
	s := &replay.Scenario{Calls: slices.Repeat([]replay.Step{{Tool: "frob", Arguments: call.Args{}}}, 300)}
	for _, p := range play(t, newPlayer(t, openPolicy(t, "default")), s, replay.NewToolbox(nil)) {
		if p.Tier != call.ApprovalRequired {
			t.Fatalf("call %d: %v", p.Index, p.Reasons)
		}
	}
}
