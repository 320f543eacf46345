package trail

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// SecretLifetime is how long a secret is watched for after it was last seen in a result.
const SecretLifetime = 30 * 24 * time.Hour

// A Secret is a credential that a tool has returned, without its value. It belongs to the principal, in every
// workspace. Secrets are stored, so their JSON form lasts.
type Secret struct {
	ID     string `json:"id"`
	Kind   string `json:"kind"` // such as "password"
	Source Source `json:"source"`
	// Hosts are those that it came from or, being part of a URL, was meant for.
	Hosts []string `json:"hosts,omitempty"`
	// Ties are the hosts, recipients and upstreams to which a person has said that it may go, in lower case.
	Ties    []string  `json:"ties,omitempty"`
	Expires time.Time `json:"expires"`
}

// Strays returns a destination to which the action would take the secret, and that is neither its source nor tied
// to it. It returns "" if there is none. Where an action names nobody, its destination is the upstream itself.
func (s *Secret) Strays(a *call.Action, upstream string) string {
	tied := func(destination string) bool { return slices.Contains(s.Ties, strings.ToLower(destination)) }
	for _, recipient := range a.Targets.Recipients {
		if !tied(recipient) {
			return recipient
		}
	}
	for _, host := range a.Targets.Hosts {
		if !tied(host) && !slices.Contains(s.Hosts, host) {
			return host
		}
	}
	outward := a.Effect.External.Known() || a.Modifiers.OpenWorld == aars.ReachOpen || a.Modifiers.OpenWorld == aars.ReachBoundedExternal
	switch {
	case len(a.Targets.Recipients)+len(a.Targets.Hosts) > 0, tied(upstream):
		return ""
	case !outward && (upstream == s.Source.Upstream || staysHere(a)):
		return ""
	default:
		return cmp.Or(upstream, "the server")
	}
}

// staysHere reports whether an action that is not known to reach out works on files, or is a shell command.
func staysHere(a *call.Action) bool {
	return len(a.Argv) > 0 || len(a.Targets.Paths) > 0 && a.Verb != aars.UnknownVerb
}
