package policy

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// testEnv serves files by their base names. Its links are /w/proj, /w/out and /notes.
func testEnv(files map[string]string) Env {
	links := map[string]string{"/w/proj": "/w/disk/proj", "/w/out": "/etc", "/notes": "/disk/notes"}
	return Env{
		Home: "/home/u",
		ReadFile: func(path string) ([]byte, error) {
			if text, ok := files[filepath.Base(path)]; ok {
				return []byte(text), nil
			}
			return nil, fs.ErrNotExist
		},
		Resolve: func(path string) string {
			for link, target := range links {
				if rest, ok := below(path, link); ok {
					return strings.TrimSuffix(target+"/"+rest, "/")
				}
			}
			return path
		},
	}
}

func loadText(text string) (*Policy, error) {
	return Load("p.yaml", testEnv(map[string]string{"p.yaml": text}))
}

func mustLoad(t testing.TB, text string) *Policy {
	t.Helper()
	p, err := loadText(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// A probe is a request under construction. Each method returns a changed copy.
type probe struct {
	upstream, tool, args string
	code                 []string
	actions              []call.Action
}

func do(verb aars.Verb) probe {
	return probe{upstream: "srv", tool: "t", actions: []call.Action{call.NewAction(verb)}}
}

func (p probe) edit(change func(*call.Action)) probe {
	p.actions = slices.Clone(p.actions)
	change(&p.actions[len(p.actions)-1])
	return p
}

func (p probe) paths(v ...string) probe { return p.edit(func(a *call.Action) { a.Targets.Paths = v }) }
func (p probe) links(v ...string) probe { return p.edit(func(a *call.Action) { a.Targets.Links = v }) }
func (p probe) hosts(v ...string) probe { return p.edit(func(a *call.Action) { a.Targets.Hosts = v }) }
func (p probe) tables(v ...string) probe {
	return p.edit(func(a *call.Action) { a.Targets.Tables = v })
}
func (p probe) recursive() probe         { return p.edit(func(a *call.Action) { a.Targets.Recursive = true }) }
func (p probe) is(v ...call.Trait) probe { return p.edit(func(a *call.Action) { a.Traits = v }) }

func (p probe) sensitivity(s aars.Sensitivity) probe {
	return p.edit(func(a *call.Action) { a.Modifiers.Sensitivity = s })
}

func (p probe) named(upstream, tool string) probe {
	p.upstream, p.tool = upstream, tool
	return p
}

func (p probe) with(args string, code ...string) probe {
	p.args, p.code = args, code
	return p
}

func (p probe) and(other probe) probe {
	p.actions = slices.Concat(p.actions, other.actions)
	return p
}

func read(paths ...string) probe  { return do(aars.Read).paths(paths...) }
func write(paths ...string) probe { return do(aars.Update).paths(paths...) }
func fetch(hosts ...string) probe { return do(aars.Read).hosts(hosts...).is(call.Fetch) }

func secret(path string) probe {
	return read(path).is(call.Credential).sensitivity(aars.SensitivityRestricted)
}

func run(command string) probe {
	return do(aars.Execute).edit(func(a *call.Action) { a.Argv = strings.Fields(command) })
}

func send(recipients ...string) probe {
	return do(aars.Communicate).edit(func(a *call.Action) {
		a.Targets.Recipients, a.Modifiers.Audience = recipients, aars.AudienceNamedExternal
	})
}

func pay(value, currency string) probe {
	return do(aars.Transact).edit(func(a *call.Action) {
		a.Targets.Amount = &call.Amount{Value: json.Number(value), Currency: currency}
	})
}

func (p probe) request() Request {
	args, err := call.ParseArgs([]byte(p.args))
	if err != nil {
		panic(err)
	}
	return Request{
		Call:    &call.Call{Principal: "me", Workspace: "/w", Upstream: p.upstream, Tool: &call.Tool{Name: p.tool}, Args: args},
		Profile: call.Profile{Actions: p.actions, Code: p.code},
	}
}

const (
	allow       = aars.Allow
	conditional = aars.Conditional
	ask         = aars.ApprovalRequired
	stepUp      = aars.StepUpRequired
	deny        = aars.Deny
)

// A row is a call, its decision, and words that one of its reasons has, as "rule: text".
type row struct {
	probe probe
	want  aars.Decision
	why   string
}

func check(t *testing.T, p *Policy, rows []row) {
	t.Helper()
	for i, r := range rows {
		v := p.Decide(r.probe.request())
		explained := slices.ContainsFunc(v.Reasons, func(reason call.Reason) bool {
			return reason.Text != "" && strings.Contains(reason.Rule+": "+reason.Text, r.why)
		})
		if v.Decision != r.want || !explained {
			a := r.probe.actions[0]
			t.Errorf("row %d (%v %+v %s): got %v %v, want %v %q", i, a.Verb, a.Targets, r.probe.args, v.Decision, v.Reasons, r.want, r.why)
		}
	}
}
