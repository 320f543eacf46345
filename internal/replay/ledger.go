package replay

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect"
	"github.com/remit/remit/internal/judge"
	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/policy"
	"github.com/remit/remit/internal/trail"
)

// maxWaiting is how many calls are kept back so that one that has not ended keeps its place before them.
const maxWaiting = 5000

// A Redecided is a call in the ledger, decided again.
type Redecided struct {
	Line
	Call     string    `json:"call"`
	Time     time.Time `json:"time"`
	Recorded Recorded  `json:"recorded"`
	// Changed is set where the gate would have dealt with the call, or with its result, in another way.
	Changed bool `json:"changed"`
	// Hypothetical is set after a changed call on the same trail: the agent might never have made this one.
	Hypothetical bool `json:"hypothetical"`
	// Doubts say what the decision needs that the ledger does not hold.
	Doubts []string `json:"doubts,omitempty"`

	// Logged is the call as `remit log` shows it.
	Logged *ledger.Call `json:"-"`
	// Repeat is set where the call shared an earlier one's request, and so troubled nobody again.
	Repeat bool `json:"-"`

	stage ledger.Stage // of the latest decision
	ran   bool         // under the policy of the replay
}

// Recorded is what was decided at the time.
type Recorded struct {
	Decision aars.Decision  `json:"decision"`
	Tier     call.Tier      `json:"tier"`
	Outcome  ledger.Outcome `json:"outcome"`
}

// Entries are a ledger's, in order and with their bodies.
type Entries = iter.Seq2[*ledger.Entry, error]

type ledgerReplay struct {
	policy  *policy.Policy
	tools   *Toolbox
	judge   *judge.Judge // with no file system
	history history

	fold    *ledger.Fold
	open    map[string]*Redecided
	waiting []*Redecided // oldest first
	count   int
}

// Ledger decides every recorded call again under a policy, and visits each once it has ended, oldest first.
// The tools are needed only where the policy declares a tool anew.
func Ledger(entries Entries, p *policy.Policy, tools *Toolbox, visit func(*Redecided) error) error {
	r := &ledgerReplay{
		policy: p, tools: tools, judge: judge.New(effect.Env{}), history: newHistory(),
		fold: ledger.NewFold(), open: map[string]*Redecided{},
	}
	for entry, err := range entries {
		if err == nil {
			err = r.add(entry)
		}
		if err == nil {
			err = r.release(maxWaiting, visit)
		}
		if err != nil {
			return err
		}
	}
	return r.release(0, visit)
}

func (r *ledgerReplay) add(e *ledger.Entry) error {
	r.history.forgetLapsed(e)
	logged, c := r.fold.Add(e), r.open[e.Call]
	r.fold.TakeAll()                                        // so that it forgets what has ended
	if e.Page != nil && (c == nil || !c.Changed || c.ran) { // a call that is now refused has moved no browser
		r.history.agent(e).saw(e)
	}
	switch {
	case e.Kind == ledger.KindPrompt:
		return r.history.agent(e).typed(e)
	case e.Kind == ledger.KindClear:
		r.history.clear(e)
	case e.Kind == ledger.KindOutput && strings.HasPrefix(e.Note, trail.GivenNote) && (c == nil || !c.Changed || c.ran):
		r.history.agent(e).given(e)
	case e.Kind == ledger.KindProposal && c != nil:
		c.Repeat = false
	case e.Kind == ledger.KindDecision && logged != nil:
		if c == nil {
			c = &Redecided{Line: Line{Scenario: "ledger", Index: r.count}, Call: e.Call, Time: e.Time, Logged: logged, Repeat: e.Approval != ""}
			r.open[e.Call], r.waiting, r.count = c, append(r.waiting, c), r.count+1
		}
		return r.decide(c, e)
	}
	return nil
}

// release visits the oldest calls while they have ended, or while more than limit are waiting.
func (r *ledgerReplay) release(limit int, visit func(*Redecided) error) error {
	for len(r.waiting) > limit || len(r.waiting) > 0 && r.waiting[0].Logged.Ended {
		c := r.waiting[0]
		r.waiting[0], r.waiting = nil, r.waiting[1:]
		delete(r.open, c.Call)
		c.Recorded.Outcome = c.Logged.Outcome
		if err := visit(c); err != nil {
			return err
		}
	}
	return nil
}

// decide replays one of a call's decisions, and leaves on the trail what the call would have left.
func (r *ledgerReplay) decide(c *Redecided, e *ledger.Entry) error {
	body, err := bodyOf[ledger.DecisionBody](e)
	if err != nil {
		return err
	}
	stage, first := c.stage, c.Tier == ""
	if body != nil {
		stage = body.Stage
	}
	ofResult := !first && stage != c.stage
	if !ofResult || call.TierOf(e.Ruling.Decision) > c.Recorded.Tier {
		c.Recorded.Decision, c.Recorded.Tier = e.Ruling.Decision, call.TierOf(e.Ruling.Decision)
	}
	// A changed decision has settled its stage: no approval follows it, and no result follows a refusal.
	if c.Changed && (!ofResult || !c.ran) {
		return nil
	}

	agent := r.history.agent(e)
	c.Hypothetical = c.Hypothetical || agent.diverged && !c.Changed
	d := r.redecide(e, body, agent)
	if first || !ofResult && stage != ledger.Release {
		c.Report = d.Report(e.Tool)
	} else if call.TierOf(d.Decision) > c.Tier {
		c.Decision, c.Tier, c.Summary, c.Reasons = d.Decision, call.TierOf(d.Decision), d.Profile.Summary, d.Reasons
	}
	for _, doubt := range d.doubts {
		if !slices.Contains(c.Doubts, doubt) {
			c.Doubts = append(c.Doubts, doubt)
		}
	}

	ran, approved := e.Outcome == ledger.Forwarded, e.Approval != ""
	if differ(d.Decision, e.Ruling.Decision) {
		c.Changed, agent.diverged = true, true
		ran, approved = call.TierOf(d.Decision) != call.Blocked, call.TierOf(d.Decision) == call.ApprovalRequired
	}
	c.stage, c.ran = stage, ran
	if ran && stage != ledger.Resume {
		agent.incomplete = agent.incomplete || body == nil
		r.history.remember(e, d.Verdict, stage, approved)
	}
	return nil
}

// differ reports whether the gate deals with two decisions in different ways.
func differ(a, b aars.Decision) bool {
	return call.TierOf(a) != call.TierOf(b) || (a == aars.StepUpRequired) != (b == aars.StepUpRequired)
}
