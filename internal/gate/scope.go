package gate

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/text"
)

// A Scope is what a standing grant covers: some verbs, in one place. Whatever the scope, an action that cannot
// be undone, or that sends anything out, needs a fresh approval each time.
type Scope struct {
	Verbs  []aars.Verb `json:"verbs"`
	Folder string      `json:"folder,omitempty"` // absolute and slash-separated, with links resolved
	Host   string      `json:"host,omitempty"`
}

// FolderScope covers reversible changes to the files below a folder. With no verbs, it covers all that it may.
func FolderScope(folder string, verbs ...aars.Verb) Scope {
	if len(verbs) == 0 {
		verbs = folderVerbs()
	}
	return Scope{Verbs: verbs, Folder: folder}
}

// HostScope covers plain fetches from one host.
func HostScope(host string) Scope {
	return Scope{Verbs: []aars.Verb{aars.Read}, Host: strings.ToLower(host)}
}

func folderVerbs() []aars.Verb { return []aars.Verb{aars.Create, aars.Update, aars.Append} }

func (s Scope) String() string {
	if s.Host != "" {
		return "plain fetches from " + s.Host
	}
	var verbs []string
	for _, verb := range s.Verbs {
		verbs = append(verbs, verb.String())
	}
	return fmt.Sprintf("reversible changes (%s) in %s", text.List(verbs, len(verbs)), s.Folder)
}

func (s Scope) check() error {
	if s.Folder == "" {
		if s.Host == "" || strings.ContainsAny(s.Host, "/*@ ") || strings.Count(s.Host, ":") == 1 {
			return fmt.Errorf("%q is not a host name; give one like docs.example.com, with no scheme, port or wildcard", s.Host)
		}
		return nil
	}
	if !strings.Contains(strings.TrimSuffix(s.Folder, "/"), "/") {
		return errors.New("a grant covers one folder, not the whole disk")
	}
	for _, verb := range s.Verbs {
		if !slices.Contains(folderVerbs(), verb) {
			return fmt.Errorf("a grant on a folder can cover create, update and append; %s needs a fresh approval each time", verb)
		}
	}
	return nil
}

func (s Scope) covers(_ *call.Call, a *call.Action) bool {
	if !slices.Contains(s.Verbs, a.Verb) || a.Modifiers.Sensitivity >= aars.SensitivityRestricted {
		return false
	}
	if s.Host != "" {
		return a.Has(call.Fetch) && every(a.Targets.Hosts, func(host string) bool { return host == s.Host })
	}
	onlyWrites := a.Effect == aars.Vector{Read: a.Effect.Read, Write: a.Effect.Write}
	return onlyWrites && a.Modifiers.Reversibility <= aars.ReversibilityPartial &&
		a.Modifiers.Privilege == aars.PrivilegeNone && !a.Has(call.Memory) && !a.Has(call.Settings) &&
		every(a.Targets.Paths, func(p string) bool { return strings.HasPrefix(p, s.Folder+"/") })
}

// every reports whether there are targets and all of them pass.
func every(targets []string, passes func(string) bool) bool {
	return len(targets) > 0 && !slices.ContainsFunc(targets, func(target string) bool { return !passes(target) })
}

// offer returns the narrowest scope that would answer all of a verdict's asks, or nil if none may.
func offer(c *call.Call, v call.Verdict) *Scope {
	if len(v.Asks) == 0 {
		return nil
	}
	var scope Scope
	switch first := v.Profile.Actions[v.Asks[0].Action].Targets; {
	case len(first.Hosts) > 0:
		scope = HostScope(first.Hosts[0])
	case len(first.Paths) > 0:
		scope = FolderScope(path.Dir(first.Paths[0]))
	}
	if scope.check() != nil {
		return nil
	}
	for _, ask := range v.Asks {
		if ask.Guarded || !scope.covers(c, &v.Profile.Actions[ask.Action]) {
			return nil
		}
	}
	return &scope
}
