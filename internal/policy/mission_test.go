package policy

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

const refunds = `default_decision: allow
mission:
  goal: Answer refunds
  tools: ["srv/*"]
  destinations: {domains: [example.com], hosts: [docs.example.com], recipients: ["#help"]}
  protected: {paths: [finance], tables: [payroll], tools: [purge], hosts: [vault.example.com], recipients: [press@example.com]}
  expires: 2030-06-30
`

func TestMission(t *testing.T) {
	s := newSession(t, refunds)
	var err error
	s.policy, err = Load("p.yaml", testEnv(map[string]string{
		"base.yaml": refunds, "p.yaml": "extends: base.yaml\nmission: {goal: Anything}\nrules: [{decision: allow, allow_unknown: true}]",
	}))
	if err != nil {
		t.Fatal(err)
	}
	s.play(
		row{read("/w/a"), allow, ""},
		row{send("a@example.com", "#Help"), allow, ""},
		row{pay("5", ""), allow, ""},
		row{do(aars.UnknownVerb), ask, "may reach others"},
		row{read().named("other", "t"), deny, `the mission "Answer refunds" does not include the tool t`},
		row{send("a@example.com", "a@example.org"), deny, "destination a@example.org"},
		row{click("https://example.org"), deny, "destination example.org"},
		row{do(aars.Publish).with(`{"c": "git push"}`, "c"), deny, "not known"},
		row{read("/w/Finance/q1"), deny, "protects the path finance"},
		row{do(aars.Delete).paths("/w").recursive(), deny, "protects the path finance"},
		row{read().tables("hr.PAYROLL"), deny, "protects the table payroll"},
		row{read().named("srv", "purge"), deny, "protects the tool purge"},
		row{get("https://vault.example.com"), deny, "protects the host"},
		row{send("Desk <Press+x@example.com>"), deny, "protects the recipient"},
	)
	s.past.Now = s.past.Now.Add(12 * time.Hour)
	s.play(row{read("/w/a"), deny, "ended at 2030-07-01 00:00 UTC"})

	hidden := func(p probe) bool { return s.policy.AlwaysBlocks(p.request()) }
	if hidden(read()) || !hidden(read().named("srv", "purge")) || !hidden(run("ls").named("other", "t").with("", "c")) {
		t.Error("the wrong tools are hidden")
	}
	if !s.policy.Labelled("/w", "/w/finance/q1") || s.policy.Goal() != "Anything" {
		t.Error("a protected path is not labelled, or the goal is not the nearest")
	}
}

func TestExpiryAsPeopleWriteIt(t *testing.T) {
	for _, written := range []string{
		"2030-06-30", "2030-6-30", `"2030-07-01 00:00"`, "2030-07-01 0:00 UTC", "2030-07-01T00:00:00Z", "2030-07-01t02:00:00.0+02:00",
		"2030-06-30 19:00:00 -05", "2030-07-01 05:30 +0530",
	} {
		if at := mustLoad(t, "mission:\n  goal: g\n  expires: "+written).missions[0].Expires.at; !at.Equal(time.Date(2030, 7, 1, 0, 0, 0, 0, time.UTC)) {
			t.Errorf("%s: got %v", written, at)
		}
	}
}

func TestSurvey(t *testing.T) {
	p := mustLoad(t, `mission: {goal: g, protected: {paths: ~/keys}}
labels: [{table: visits, sensitivity: regulated}, {path: site, sensitivity: public}]
actions: {delete: deny}
rules: [{name: tidy, action: delete, decision: allow}]
composition_rules: [{if: [read, delete], decision: approval_required}]`)
	own := []string{"composition/read+delete", "actions/delete", "tidy"}
	matched := p.Matched(read().and(do(aars.Delete)).request())
	if !slices.Equal(p.Rules(), own) || !every(own, func(name string) bool { return slices.Contains(matched, name) }) {
		t.Errorf("the rules are %v, and %v match", p.Rules(), matched)
	}
	var touched []string
	for _, asset := range p.Assets() {
		touched = append(touched, fmt.Sprint(asset.Description, " ", asset.Touches(read("/home/u/keys/a").request())))
	}
	if !slices.Equal(touched, []string{"the path ~/keys true", "the table visits false"}) {
		t.Error(touched)
	}
	tools := map[string]call.Profile{"cat": read("/w/a").request().Profile, "mail": send("a").request().Profile, "odd": do(aars.UnknownVerb).request().Profile}
	if got := p.Combinations(tools); len(got) != 1 || fmt.Sprint(got[0].Terms) != "[{read:restricted [cat]} {external [mail]}]" {
		t.Errorf("%+v", got)
	}
}
