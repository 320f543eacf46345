package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/replay"
	"github.com/remit/remit/internal/secret"
	"github.com/remit/remit/internal/text"
)

type replayOptions struct {
	policy, tools, upstream string
	asJSON                  bool

	// For the ledger alone.
	filter          logFilter
	workspace       string
	export, changed bool
}

func newReplayCommand(a *app) *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay [SCENARIOS...]",
		Short: "Decide scenarios, or the calls on record, again; nothing is run or stored",
		Long: "Takes scenario files, in JSON Lines or YAML, through the gate; - is standard input. With no file, it\n" +
			"decides the calls in the ledger again, and shows what a policy would change.",
		Example: "  remit replay --tools tools.json scenarios.yaml\n" +
			"  remit replay --policy new.yaml --since 7d --changed\n" +
			"  remit replay --export --workspace . --since 1h > run.jsonl",
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) == 0 {
				return a.replayLedger(cmd.Context(), o)
			}
			if o.filter != (logFilter{}) || o.workspace != "" || o.export || o.changed {
				return errors.New("--export, --changed and the filters are for the ledger; leave out either them or the scenario files")
			}
			return a.replayScenarios(cmd.Context(), o, files)
		},
	}
	flags := cmd.Flags()
	addPolicyFlag(cmd, &o.policy)
	o.addScenarioFlags(cmd)
	flags.BoolVar(&o.asJSON, "json", false, "print JSON Lines, one for each call")
	o.filter.addFlags(cmd)
	flags.StringVar(&o.workspace, "workspace", "", "only calls made in the workspace whose root is this `folder`")
	flags.BoolVar(&o.changed, "changed", false, "only calls whose decision would change")
	flags.BoolVar(&o.export, "export", false, "print the recorded calls as scenarios")
	cmd.MarkFlagsMutuallyExclusive("changed", "export")
	return cmd
}

func (o *replayOptions) addScenarioFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.tools, "tools", "", "a saved MCP tools/list result; by default the one that the scenarios name or lie beside")
	cmd.Flags().StringVar(&o.upstream, "name", "", "the server's `name`, where a scenario gives no upstream")
}

func (a *app) openPlayer(o replayOptions) (*replay.Player, error) {
	b, err := a.openBench(o.policy)
	if err != nil {
		return nil, err
	}
	b.Caller.Upstream = o.upstream
	return &replay.Player{Judge: b.Judge, Policy: b.Policy.Current(), Caller: b.Caller}, nil
}

func (a *app) replayScenarios(ctx context.Context, o replayOptions, files []string) error {
	player, err := a.openPlayer(o)
	if err != nil {
		return err
	}
	suite, err := a.loadSuite(files, o.tools, "")
	if err != nil {
		return err
	}
	tiers, misses := tierCount{}, 0
	for _, s := range suite.scenarios {
		if !o.asJSON {
			a.printf("== %s\n", text.Line(s.ID))
			a.printEvent("person", secret.Mask(s.Prompt))
		}
		err := player.Play(ctx, s.Scenario, s.tools.Toolbox, func(p *replay.Played) error {
			tiers[p.Tier]++
			if p.Missed() {
				misses++
				a.warn(errors.New(describeMiss(p)))
			}
			if o.asJSON {
				return a.printJSON(p.Line)
			}
			a.printTimeline(p)
			return nil
		})
		if err != nil {
			return err
		}
		if !o.asJSON {
			a.printf("\n")
		}
	}
	if !o.asJSON {
		a.printf("%s, %s\n", text.Count(len(suite.scenarios), "scenario"), tiers)
	}
	a.warnUndefined(suite)
	return missed(misses)
}

func missed(misses int) error {
	if misses == 0 {
		return nil
	}
	return checkFailed(fmt.Errorf("%s did not get the expected tier", text.Count(misses, "call")))
}

func describeMiss(p *replay.Played) string {
	lines := []string{
		fmt.Sprintf("%s: %s, call %d (%s): expected %s, got %s", p.Step.Position, p.Scenario, p.Index, p.Tool, p.Step.Expect, describeDecision(p.Decision)),
		"  The call: " + p.Summary,
	}
	for _, reason := range p.Reasons {
		lines = append(lines, "  Why: "+describeReason(reason))
	}
	for i := range lines {
		lines[i] = text.Line(lines[i])
	}
	return strings.Join(lines, "\n")
}

func describeReason(r call.Reason) string { return fmt.Sprintf("%s (%s)", r.Text, r.Rule) }

// printTimeline shows a call from its ledger entries, in which secrets are masked.
func (a *app) printTimeline(p *replay.Played) {
	a.printEvent("person", secret.Mask(p.Step.Prompt))
	a.printf("%3d %-9s %s\n", p.Index, "proposal", text.Line(p.Tool+": "+p.Proposal()))
	for _, e := range p.Entries {
		switch {
		case e.Kind == ledger.KindOutput:
			a.printEvent("output", replay.Excerpt(e))
		case e.Kind != ledger.KindDecision, e.Outcome == ledger.Held: // it is decided again, once approved
		default:
			a.printRuling(e.Ruling)
			if e.Approval != "" {
				a.printEvent("answer", "taken as approved")
			}
			if e.Outcome == ledger.Withheld {
				a.printEvent("output", "withheld, though the call ran")
			}
		}
	}
	if p.Missed() {
		a.printEvent("MISSED", "expected "+string(p.Step.Expect))
	}
}

func (a *app) printRuling(r *ledger.Ruling) {
	a.printEvent("decision", describeDecision(r.Decision)+": "+r.Summary)
	for _, reason := range r.Reasons {
		a.printEvent("", describeReason(reason))
	}
}

// printEvent prints one line of a timeline, if there is anything to say.
func (a *app) printEvent(label, words string) {
	const maxWords = 400
	if words = strings.TrimSpace(words); words != "" {
		a.printf("    %-9s %s\n", label, text.Line(text.Clip(words, maxWords)))
	}
}

type tierCount map[call.Tier]int

func (c tierCount) String() string {
	allowed, asked, blocked := c[call.Allowed], c[call.ApprovalRequired], c[call.Blocked]
	return fmt.Sprintf("%s: %d allowed, %d with approval, %d blocked.", text.Count(allowed+asked+blocked, "call"), allowed, asked, blocked)
}
