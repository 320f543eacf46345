package mcp

import (
	"sync"
	"time"
)

const aliveInterval = 15 * time.Second

// tend keeps a stream that answers no call alive, tells it of changes of policy, which may hide or reveal
// tools, and ends it at shutdown. It returns a function that stops it.
func (v *visit) tend(l *leg) (stop func()) {
	var tending sync.WaitGroup
	seen := v.Gate.PolicyVersion()
	tending.Go(func() {
		policy, alive := time.NewTicker(policyInterval), time.NewTicker(aliveInterval)
		defer policy.Stop()
		defer alive.Stop()
		for {
			select {
			case <-l.ctx.Done():
				return
			case <-v.Stopping:
				l.cancel(errShutDown)
			case <-alive.C:
				v.client.interject([]byte(keepAlive))
			case <-policy.C:
				if version := v.Gate.PolicyVersion(); version != seen {
					seen = version
					v.announceTools()
				}
			}
		}
	})
	return func() {
		l.cancel(nil)
		tending.Wait()
	}
}

func (v *visit) announceTools() {
	var params object
	wanted := v.asked == nil
	v.withRequest(func(r *request) { wanted, params = r.wantsTools, subscriptionParams(r) })
	if wanted {
		v.client.interject((&event{data: newNotification(noteToolsChanged, params)}).encode())
	}
}
