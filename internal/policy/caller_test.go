package policy

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

func TestRulesAboutCallers(t *testing.T) {
	p := mustLoad(t, `rules:
  - {groups: [finance, "admin*"], action: [transact, read], decision: allow}
  - {principal: "token:ci", action: update, decision: allow}
  - {principal: bot, action: update, decision: allow}
  - {principal: intern, action: read, decision: deny}
  - {when: '"ops" in groups && principal.startsWith("oauth:")', action: delete, decision: allow}`)
	for i, c := range []struct {
		principal, groups string
		probe             probe
		want              aars.Decision
	}{
		{"token:a", "dev finance", pay("1", ""), allow},
		{"token:a", "admins", pay("1", ""), allow},
		{"token:a", "Finance", pay("1", ""), ask},
		{"token:a", "", pay("1", ""), ask},
		{"token:a", "finance", fetch("example.com"), ask},
		{"token:ci", "", write("/a"), allow},
		{"oauth:token:ci", "", write("/a"), ask},
		{"oauth:bot", "", write("/a"), ask},
		{"oauth:Intern", "", read("/a"), deny},
		{"oauth:a", "ops", do(aars.Delete), allow},
		{"oauth:a", "", do(aars.Delete), ask},
	} {
		r := c.probe.request()
		r.Call.Principal, r.Call.Groups = c.principal, strings.Fields(c.groups)
		if v := p.Decide(r); v.Decision != c.want {
			t.Errorf("row %d: got %v %v, want %v", i, v.Decision, v.Reasons, c.want)
		}
	}
}

func TestACredentialIsNoFolder(t *testing.T) {
	r := write("token:abc/main.go").request()
	r.Call.Workspace = "token:abc"
	if v := mustLoad(t, "extends: coding").Decide(r); v.Decision != ask {
		t.Errorf("got %v %v", v.Decision, v.Reasons)
	}
}

func TestAuthorizationNarrows(t *testing.T) {
	p := mustLoad(t, `{trusted: {domains: example.com}, actions: {publish: deny},
rules: [{action: [read, communicate, schedule, delete, unknown], allow_unknown: true, decision: allow}]}`)
	authorization := &call.Authorization{Details: []aars.AuthorizationDetail{
		{Actions: []aars.Verb{aars.Read, aars.Publish, aars.Update}},
		{
			Actions:     []aars.Verb{aars.Communicate, aars.Schedule},
			Constraints: aars.AuthorizationConstraints{MaxExternalRecipients: new(uint(1)), Persistence: new(aars.PersistenceSession)},
		},
	}}
	for i, c := range []struct {
		probe  probe
		want   aars.Decision
		hidden bool
	}{
		{read("/a"), allow, false},
		{write("/a"), ask, false},
		{do(aars.Publish), deny, true},
		{do(aars.Delete), deny, true},
		{read("/a").and(do(aars.Delete)), deny, true},
		{do(aars.UnknownVerb), deny, true},
		{send("a@example.com", "b@example.org"), allow, false},
		{send("a@example.org", "b@example.org"), deny, false},
		{do(aars.Schedule), deny, false},
	} {
		r := c.probe.request()
		r.Call.Authorization = authorization
		if v := p.Decide(r); v.Decision != c.want || p.AlwaysBlocks(r) != c.hidden {
			t.Errorf("row %d: got %v %v, hidden %v", i, v.Decision, v.Reasons, p.AlwaysBlocks(r))
		}
	}
}

func TestManifest(t *testing.T) {
	for text, want := range map[string]map[aars.Verb]aars.Decision{
		"extends: default":                                                       {aars.Read: allow, aars.Query: allow, aars.Update: ask},
		"extends: strict":                                                        {aars.Read: deny, aars.Update: deny},
		"actions: {delete: deny, create: allow}":                                 {aars.Delete: deny, aars.Create: allow},
		"rules: [{paths: private, action: read, decision: deny}]":                {aars.Read: conditional, aars.Discover: allow},
		"rules: [{groups: private, action: delete, decision: allow}]":            {aars.Delete: ask},
		"rules: [{upstream: private, decision: deny}]":                           {aars.Read: allow},
		"rules: [{tool: 'srv/*', action: update, decision: allow}]":              {aars.Update: allow},
		"composition_rules: [{if: [read, read], decision: deny}]":                {aars.Read: conditional},
		"actions: {transact: {decision: allow, conditions: {private: {lt: 5}}}}": {aars.Transact: conditional},
	} {
		written, _ := json.Marshal(mustLoad(t, text).Manifest("srv", "https://example.com/mcp/srv"))
		m, err := aars.ParseManifest(written)
		if err != nil || strings.Contains(string(written), "private") {
			t.Fatalf("%s: %v in %s", text, err, written)
		}
		for verb, decision := range want {
			if got := m.Actions[verb].Decision; got != decision {
				t.Errorf("%s: %v is %v, want %v", text, verb, got, decision)
			}
		}
	}
}

func TestDetails(t *testing.T) {
	p := mustLoad(t, "{default: deny, actions: {read: allow, communicate: approval_required, delete: deny}, limits: {max_external_recipients: 2}}")
	got, _ := json.Marshal(p.Details(nil))
	want := `[{"type":"agiright_agent_action","actions":["read","query","compute","communicate"],"constraints":{"max_external_recipients":2}}]`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

// What a manifest allows outright, no rule of the policy's files stops; and a policy's own details take nothing away.
func TestPublishedDocumentsAgreeWithDecisions(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 6))
	promised := 0
	for range 400 {
		text := (&sketch{random: random, choices: map[string]int{}}).file("near", oneOf(random, "", "extends: strict, ", "extends: coding, "))
		p, err := loadText(text)
		if err != nil {
			continue
		}
		manifest, authorization := p.Manifest("srv", ""), &call.Authorization{Details: p.Details(nil)}
		for range 50 {
			r := randomRequest(random)
			v, a := p.Decide(r), r.Profile.Actions[0]
			builtIn := func(reason call.Reason) bool {
				return strings.HasPrefix(reason.Rule, "guard/") || strings.HasPrefix(reason.Rule, "combination/")
			}
			if grant, ok := manifest.Actions[a.Verb]; ok && grant.Decision == allow && len(r.Profile.Actions) == 1 && a.Traits == nil {
				if promised++; !allows(v.Decision) && !slices.ContainsFunc(v.Reasons, builtIn) {
					t.Fatalf("%s\npromises %v, but: %v", text, a.Verb, v.Reasons)
				}
			}
			r.Call.Authorization = authorization
			if narrowed := p.Decide(r); call.TierOf(narrowed.Decision) != call.TierOf(v.Decision) && !slices.Contains(r.Profile.Verbs(), aars.UnknownVerb) {
				t.Fatalf("%s\nits details turn %v into %v", text, v.Reasons, narrowed.Reasons)
			}
		}
	}
	if promised < 100 {
		t.Errorf("only %d calls were promised", promised)
	}
}
