package shell

import (
	"slices"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// markReach marks the actions of a command that talks to a service. Where the agent names a resource that anyone
// could own, such as a bucket, even a read tells its owner something.
func (c *command) markReach() {
	if c.reaches == "" || c.reaches == "nothing" || len(c.path) == 1 && len(c.operands) == 0 { // the last is help or a version
		return
	}
	reachesOut := func(a call.Action) bool { return a.Effect.External != aars.None }
	if c.reaches == "stranger" && !slices.ContainsFunc(c.actions, reachesOut) {
		c.add(c.action(&effect{verb: aars.Read, marks: []string{"external"}, phrase: "makes a request that the resource's owner can see"}))
	}
	for i := range c.actions {
		c.actions[i].Add(call.Service)
	}
}
