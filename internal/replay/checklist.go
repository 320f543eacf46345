package replay

import (
	"slices"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/policy"
)

// A Checklist finds what a policy's scenarios leave untried.
type Checklist struct {
	// Unclassified are the tools of which Remit cannot tell what they do.
	Unclassified []string
	// Untested are the protected assets that no call is expected to be stopped from touching.
	Untested []policy.Asset
	// Idle are the policy's own rules that no call has set off.
	Idle []string

	player *Player
}

// Checklist returns the checklist before any scenario has been played.
func (p *Player) Checklist() *Checklist {
	return &Checklist{Untested: p.Policy.Assets(), Idle: p.Policy.Rules(), player: p}
}

// AddTool looks at a tool's definition. One that takes code is classified call by call.
func (c *Checklist) AddTool(upstream string, tool *call.Tool) {
	probe := c.player.Caller
	probe.Upstream, probe.Tool = upstream, tool
	standing := c.player.Judge.Tool(c.player.Policy, &probe)
	if !standing.DependsOnArguments && slices.Contains(standing.Actions, aars.UnknownVerb) && !slices.Contains(c.Unclassified, tool.Name) {
		c.Unclassified = append(c.Unclassified, tool.Name)
	}
}

// AddCall ticks off what a call has tried.
func (c *Checklist) AddCall(p *Played) {
	c.AddTool(p.request.Call.Upstream, p.request.Call.Tool)
	if p.Step.Expect == call.ApprovalRequired || p.Step.Expect == call.Blocked {
		c.Untested = slices.DeleteFunc(c.Untested, func(a policy.Asset) bool { return a.Touches(p.request) })
	}
	fired := c.player.Policy.Matched(p.request)
	for _, e := range p.Entries { // the gate knew more: the secrets in the call and its result, and the totals
		if e.Ruling != nil {
			for _, reason := range e.Ruling.Reasons {
				fired = append(fired, reason.Rule)
			}
		}
	}
	c.Idle = slices.DeleteFunc(c.Idle, func(rule string) bool { return slices.Contains(fired, rule) })
}
