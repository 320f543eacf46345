package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/remit/remit/internal/replay"
	"github.com/remit/remit/internal/text"
)

func newPolicyTestCommand(a *app) *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "test FILE [SCENARIOS...]",
		Short: "Run a policy's scenarios, and list what they leave untried",
		Long: "Checks each call's expect, and then lists unclassified tools, protected assets that no scenario tries to\n" +
			"reach, and rules that never fire. The scenarios and tools.json are by default those beside the policy.",
		Example: "  remit policy test examples/mail-assistant/policy.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return operands(1)(cmd, args)
			}
			o.policy = args[0]
			return a.testPolicy(cmd.Context(), o, args[1:])
		},
	}
	o.addScenarioFlags(cmd)
	return cmd
}

func (a *app) testPolicy(ctx context.Context, o replayOptions, files []string) error {
	player, err := a.openPlayer(o)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		if files, err = scenariosBeside(o.policy); err != nil {
			return err
		}
	}
	suite, err := a.loadSuite(files, o.tools, toolsBeside(o.policy))
	if err != nil {
		return err
	}
	if goal := player.Policy.Goal(); goal != "" {
		a.printf("Mission: %s\n\n", text.Line(strings.TrimSpace(goal)))
	}

	checklist, expected, misses := player.Checklist(), 0, 0
	for _, s := range suite.scenarios {
		var failures []string
		err := player.Play(ctx, s.Scenario, s.tools.Toolbox, func(p *replay.Played) error {
			if checklist.AddCall(p); p.Step.Expect != "" {
				expected++
			}
			if p.Missed() {
				failures = append(failures, describeMiss(p))
			}
			return nil
		})
		if err != nil {
			return err
		}
		for _, tool := range s.tools.list {
			checklist.AddTool(cmp.Or(s.Upstream, o.upstream), tool)
		}
		a.printScenarioResult(s.ID, failures)
		misses += len(failures)
	}
	a.printf("\n%s: %d of %s met.\n", text.Count(len(suite.scenarios), "scenario"), expected-misses, text.Count(expected, "expectation"))
	a.printChecklist(checklist)
	a.warnUndefined(suite)
	return missed(misses)
}

// scenariosBeside finds, next to NAME.yaml, the files NAME.scenarios.*, or failing that scenarios*.*.
func scenariosBeside(policyFile string) ([]string, error) {
	dir := filepath.Dir(policyFile)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	stem, _, _ := strings.Cut(strings.ToLower(filepath.Base(policyFile)), ".")
	for _, prefix := range []string{stem + ".scenarios", "scenarios"} {
		var files []string
		for _, entry := range entries {
			name := strings.ToLower(entry.Name())
			if strings.HasPrefix(name, prefix) && !strings.HasSuffix(name, "tools.json") &&
				slices.Contains([]string{".yaml", ".yml", ".jsonl", ".json"}, filepath.Ext(name)) {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
		if len(files) > 0 {
			return files, nil
		}
	}
	return nil, fmt.Errorf("there is no scenarios.yaml or scenarios.jsonl beside %s; write one, or name the scenario files after the policy", policyFile)
}

func (a *app) printScenarioResult(id string, failures []string) {
	if len(failures) == 0 {
		a.printf("ok    %s\n", text.Line(id))
		return
	}
	a.printf("FAIL  %s\n", text.Line(id))
	for line := range strings.SplitSeq(strings.Join(failures, "\n"), "\n") {
		a.printf("      %s\n", line)
	}
}

func (a *app) printChecklist(c *replay.Checklist) {
	item := func(heading string, found []string, advice string) {
		if len(found) == 0 {
			a.printf("  [x] %s: none\n", heading)
			return
		}
		a.printf("  [ ] %s: %s\n      %s\n", heading, text.Line(strings.Join(found, ", ")), advice)
	}
	var assets []string
	for _, asset := range c.Untested {
		assets = append(assets, asset.Description)
	}
	a.printf("\nChecklist\n")
	item("Unclassified tools", c.Unclassified, "Say what each does, under tools in the policy.")
	item("Protected assets with no scenario", assets, "Add a call that reaches for each, and expect blocked or approval_required.")
	item("Rules that never fire", c.Idle, "Add a call that each is meant for, or remove it.")
}
