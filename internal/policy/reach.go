package policy

import (
	"net/netip"
	"slices"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
)

// destinations returns an action's targets, with the host of the page that it acts on unless it only leaves that page.
func destinations(a *call.Action) call.Targets {
	t := a.Targets
	if t.Origin != "" && (len(t.Hosts) == 0 || !a.Verb.Observes()) {
		t.Hosts = slices.Concat(t.Hosts, target.Hosts(t.Origin))
	}
	return t
}

// scriptsPage reports whether an action runs code in a page, which can reach anywhere.
func (s *subject) scriptsPage(a *call.Action) bool { return a.Has(call.Browser) && len(s.code) > 0 }

// staysOnMachine reports whether an action only browses or fetches from a loopback address.
func (s *subject) staysOnMachine(a *call.Action) bool {
	if !a.Has(call.Fetch) && !a.Has(call.Browser) || s.scriptsPage(a) || a.Has(call.Unresolved) {
		return false
	}
	t := destinations(a)
	return len(t.Hosts) > 0 && len(t.Recipients) == 0 && every(t.Hosts, isLoopback)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(plainHost(host))
	return err == nil && address.IsLoopback() || plainHost(host) == "localhost"
}
