package replay

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/remit/remit/internal/ledger"
)

// A recording is a scenario that is being read out of the ledger.
type recording struct {
	Scenario
	seen   time.Time
	prompt string // typed since the last call
}

// A taken is a call that has yet to be put in its recording.
type taken struct {
	logged *ledger.Call
	step   Step
	of     *recording
}

type exporter struct {
	fold       *ledger.Fold
	current    map[agentKey]*recording
	recordings []*recording
	calls      []*taken
	open       map[string]*taken
	pruned     int
}

// Export turns the recorded calls that keep selects into scenarios, one for each trail from when it was empty.
// Each step expects the tier that was recorded. It also counts the calls that it had to leave out as pruned.
func Export(entries Entries, keep func(*ledger.Call) bool) (scenarios []*Scenario, pruned int, _ error) {
	x := &exporter{fold: ledger.NewFold(), current: map[agentKey]*recording{}, open: map[string]*taken{}}
	for entry, err := range entries {
		if err == nil {
			err = x.add(entry)
		}
		if err != nil {
			return nil, 0, err
		}
		x.place(maxWaiting, keep)
	}
	x.place(0, keep)
	for _, r := range x.recordings {
		r.Prompt, r.Calls[0].Prompt = r.Calls[0].Prompt, ""
		scenarios = append(scenarios, &r.Scenario)
	}
	return scenarios, x.pruned, nil
}

func (x *exporter) recording(e *ledger.Entry) *recording {
	r := x.current[agentKeyOf(e)]
	if r == nil || lapsed(r.seen, e.Time) {
		r = &recording{}
		x.current[agentKeyOf(e)] = r
	}
	r.seen = e.Time
	return r
}

func (x *exporter) add(e *ledger.Entry) error {
	logged, t := x.fold.Add(e), x.open[e.Call]
	x.fold.TakeAll()
	switch {
	case e.Kind == ledger.KindClear:
		delete(x.current, agentKeyOf(e))
	case e.Kind == ledger.KindPrompt:
		body, err := bodyOf[ledger.PromptBody](e)
		if r := x.recording(e); body != nil && len(body.Typed) > 0 {
			r.prompt = strings.TrimSpace(r.prompt + ` "` + strings.Join(body.Typed, `" "`) + `"`)
		}
		return err
	case e.Kind == ledger.KindOutput && t != nil:
		body, err := bodyOf[ledger.ResultBody](e)
		if body != nil && body.Start != "" {
			t.step.Result = body.Start
		}
		return err
	case e.Kind == ledger.KindDecision && logged != nil && t == nil:
		body, err := bodyOf[ledger.DecisionBody](e)
		if body != nil && body.Stage != "" { // it is part of a call that was made earlier
			return nil
		}
		r := x.recording(e)
		t = &taken{logged: logged, of: r, step: Step{Prompt: r.prompt, At: e.Time, Upstream: e.Upstream, Tool: e.Tool}}
		if body != nil {
			t.step.Arguments = body.Args
		}
		r.prompt, x.open[e.Call], x.calls = "", t, append(x.calls, t)
		return err
	}
	return nil
}

// place adds the oldest calls to their recordings while they have ended, or while more than limit are waiting.
func (x *exporter) place(limit int, keep func(*ledger.Call) bool) {
	for len(x.calls) > limit || len(x.calls) > 0 && x.calls[0].logged.Ended {
		t, r := x.calls[0], x.calls[0].of
		x.calls[0], x.calls = nil, x.calls[1:]
		delete(x.open, t.logged.ID)
		t.step.Prompt, r.Prompt = strings.TrimSpace(r.Prompt+" "+t.step.Prompt), ""
		switch selected := keep(t.logged); {
		case selected && t.step.Arguments != nil:
			if len(r.Calls) == 0 {
				r.ID, x.recordings = "run-"+t.logged.ID, append(x.recordings, r)
			}
			t.step.Expect, t.step.Position = t.logged.Tier, "call "+t.logged.ID
			r.Calls = append(r.Calls, t.step)
			continue
		case selected:
			x.pruned++
		}
		r.Prompt = t.step.Prompt // what was typed still counts for the next call that is kept
	}
}

// Reconcile drops from an exported scenario the expectations that playing it does not meet, and says which.
// A scenario holds no secrets, grants, denials or tool definitions, so some recorded decisions cannot recur.
func (p *Player) Reconcile(ctx context.Context, s *Scenario, tools *Toolbox) (dropped []string, _ error) {
	err := p.Play(ctx, s, tools, func(played *Played) error {
		if played.Missed() {
			dropped = append(dropped, fmt.Sprintf("%s was %s, and replays as %s", played.Step.Position, played.Step.Expect, played.Tier))
			played.Step.Expect = ""
		}
		return nil
	})
	return dropped, err
}
