package policy

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/trail"
)

// fragments are the lines of a policy. It is valid with any of them left out.
var fragments = []string{
	"extends: strict",
	"default_decision: allow",
	"actions: {read: {decision: conditional, sensitivity_max: restricted}, update: allow, delete: deny}",
	"limits: {max_external_recipients: 1}",
	"trusted: {domains: [example.com], hosts: [example.com]}",
	"labels: [{path: src, sensitivity: public}, {path: '*.csv', sensitivity: regulated}]",
	"composition_rules: [{if: ['read:restricted', external], decision: deny}]",
	"rules:",
	"- {decision: allow, allow_unknown: true}",
	"- {paths: src/**, decision: allow, override: default/read}",
	"- {action: [update, communicate], decision: approval_required}",
	"- {action: communicate, decision: deny}",
	"- {action: transact, conditions: {amount: {lte: 100}}, decision: allow}",
	"- {action: transact, conditions: {amount: {gt: 100}}, decision: step_up_required}",
	"- {when: 'size(action.targets.paths) > 1', decision: deny}",
}

func randomPolicy(t *testing.T, random *rand.Rand) (*Policy, string) {
	var lines []string
	for _, line := range fragments {
		if line == "rules:" || random.IntN(2) == 0 {
			lines = append(lines, line)
		}
	}
	text := strings.Join(lines, "\n")
	if strings.Contains(text, "strict\n") || strings.Contains(text, "default_decision") {
		text = strings.Replace(text, ", override: default/read", "", 1)
	}
	return mustLoad(t, text), text
}

func randomProbe(random *rand.Rand) probe {
	probes := []probe{
		read("/w/src/a"), read("/w/a.csv"), read("/w").recursive(), secret("/w/src/.env"), write("/w/src/a", "/w/b"), write("/w/src/a"),
		fetch("example.com"), fetch("example.org"), send("a@example.com"), send("a@example.org", "b@example.org"),
		pay("5", ""), pay("500", ""), run("make"), do(aars.Verb(random.IntN(len(aars.Verbs()) + 1))),
	}
	return probes[random.IntN(len(probes))]
}

func TestProperties(t *testing.T) {
	t.Parallel()
	guards := map[call.Trait]aars.Decision{call.Credential: ask, call.Wipe: stepUp, call.LinkLocal: deny, call.Remit: deny}
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		p, text := randomPolicy(t, random)
		decide := func(of probe) aars.Decision { return p.Decide(of.request()).Decision }
		past := &trail.Trail{}
		for range 30 {
			a, b := randomProbe(random), randomProbe(random)
			if alone := min(decide(a), decide(b)); alone.StricterThan(decide(a.and(b))) {
				t.Fatalf("joining %+v to %+v loosens the verdict under\n%s", b, a, text)
			}
			for trait, floor := range guards {
				guarded := a.edit(func(action *call.Action) { action.Add(trait) })
				if min(decide(a), floor).StricterThan(decide(guarded)) {
					t.Fatalf("the trait %s gives %v for %+v under\n%s", trait, decide(guarded), a, text)
				}
			}
			if p.AlwaysBlocks(do(a.actions[0].Verb).request()) && !refuses(decide(a)) {
				t.Fatalf("%+v passes, but its tool is hidden under\n%s", a, text)
			}
			r := a.and(b).request()
			r.Past.Trail = past
			before := string(call.CanonicalJSON([]any{r.Call, r.Profile, past}))
			v := p.Decide(r)
			if after := string(call.CanonicalJSON([]any{r.Call, r.Profile, past})); before != after {
				t.Fatalf("Decide changed %s to %s", before, after)
			}
			if decide(a.and(b)).StricterThan(v.Decision) {
				t.Fatalf("the trail %s loosens the verdict under\n%s", before, text)
			}
			past = past.After(trail.Source{}, v.Profile, asks(v.Decision))
			if len(v.Reasons) == 0 || asks(v.Decision) != (len(v.Asks) > 0) {
				t.Fatalf("the verdict %+v is not explained under\n%s", v, text)
			}
		}
	}
}
