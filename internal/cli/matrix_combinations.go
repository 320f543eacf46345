package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect"
	"github.com/remit/remit/internal/judge"
	"github.com/remit/remit/internal/policy"
	"github.com/remit/remit/internal/text"
	"github.com/remit/remit/internal/trail"
)

type matrixRow struct {
	judge.Standing
	Combinations []combinationPart `json:"combinations,omitempty"`
}

// A combinationPart says which terms of a composition rule a tool could fit.
type combinationPart struct {
	Name   string   `json:"name"`
	Reason string   `json:"reason"`
	Terms  []string `json:"terms"`
}

// matrixOf judges each tool, and finds the combinations that those which are not simply blocked make possible.
func matrixOf(b *bench, tools call.Tools) ([]matrixRow, []policy.Combination) {
	p, rows, profiles := b.Policy.Current(), make([]matrixRow, len(tools)), map[string]call.Profile{}
	for i, tool := range tools {
		c := b.Caller
		c.Tool = tool
		if rows[i].Standing = b.Judge.Tool(p, &c); !b.Judge.AlwaysBlocks(p, &c) {
			profiles[tool.Name] = reachOf(p, c)
		}
	}
	combinations := p.Combinations(profiles)
	for i := range rows {
		rows[i].Combinations = partsOf(rows[i].Tool, combinations)
	}
	return rows, combinations
}

// reachOf is a tool's static profile, which names no targets, with the actions of a sample call that show it to
// take a path or a table.
func reachOf(p *policy.Policy, c call.Call) call.Profile {
	var schema struct{ Properties map[string]json.RawMessage }
	_ = json.Unmarshal(c.Tool.InputSchema, &schema) // a schema that cannot be read gives no sample arguments
	c.Args = call.Args{}
	for name := range schema.Properties {
		c.Args[name] = "sample"
	}
	tool := effect.Inspect(c.Tool, p.Declaration(c.Upstream, c.Tool.Name))
	profile := tool.Static()
	for _, action := range tool.Profile(&c, effect.Env{}).Actions {
		if len(action.Targets.Paths)+len(action.Targets.Tables) > 0 && slices.Contains(profile.Verbs(), action.Verb) {
			profile.Actions = append(slices.Clip(profile.Actions), action)
		}
	}
	return p.Decide(policy.Request{Call: &c, Profile: profile, Past: trail.Past{Now: time.Now()}}).Profile
}

func partsOf(tool string, combinations []policy.Combination) (parts []combinationPart) {
	for _, c := range combinations {
		var terms []string
		for _, supply := range c.Terms {
			if _, fits := slices.BinarySearch(supply.Tools, tool); fits {
				terms = append(terms, supply.Term)
			}
		}
		if len(terms) > 0 {
			parts = append(parts, combinationPart{c.Name, c.Reason, terms})
		}
	}
	return parts
}

// combinationSteps names, for each term, a few of the tools that could fit it.
func combinationSteps(c policy.Combination) []string {
	const maxTools = 4
	var steps []string
	for _, supply := range c.Terms {
		steps = append(steps, text.Line(text.List(supply.Tools, maxTools)+" ("+supply.Term+")"))
	}
	return steps
}

func (a *app) printCombinations(combinations []policy.Combination) {
	if len(combinations) > 0 {
		a.printf("\nDangerous combinations that these tools make possible:\n")
	}
	for _, c := range combinations {
		a.printf("\n  %s\n      %s\n", text.Line(c.Name+", "+describeDecision(c.Decision)+": "+c.Reason), strings.Join(combinationSteps(c), "\n    + "))
	}
}

func (a *app) printMarkdownCombinations(combinations []policy.Combination) {
	if len(combinations) > 0 {
		a.printf("\n| Dangerous combination | Tools | Tier | Why |\n|---|---|---|---|\n")
	}
	for _, c := range combinations {
		a.printf("| %s | %s | %s | %s |\n", markdownText(text.Line(c.Name)), markdownText(strings.Join(combinationSteps(c), " + ")),
			call.TierOf(c.Decision), markdownText(text.Line(c.Reason)))
	}
}
