package policy

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// A namePattern is a glob over the name of a tool, an upstream, a table, a principal or a group.
type namePattern string

func (n *namePattern) UnmarshalText(text []byte) error {
	if _, err := path.Match(string(text), ""); err != nil {
		return errors.New("the pattern is malformed; check its brackets")
	}
	*n = namePattern(text)
	return nil
}

func (n namePattern) fit(name string) fit {
	switch {
	case globName(string(n), name):
		return covers
	case globName(strings.ToLower(string(n)), strings.ToLower(name)):
		return touches
	default:
		return misses
	}
}

// fitTable ignores letter case, as SQL does. A table touches a pattern whatever the schema of either.
func (n namePattern) fitTable(table string) fit {
	pattern, table := strings.ToLower(string(n)), strings.ToLower(table)
	bare := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	switch {
	case globName(pattern, table):
		return covers
	case globName(pattern, bare(table)), globName(bare(pattern), table) && table == bare(table):
		return touches
	default:
		return misses
	}
}

// globName is path.Match for names, in which a slash is nothing special.
func globName(pattern, name string) bool {
	ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return ok
}

// A toolPattern is "name" or "upstream/name". The parts are matched apart, so that a server cannot pass for
// another by putting a slash in a tool's name.
type toolPattern struct {
	upstream, name namePattern
}

func (t *toolPattern) UnmarshalText(text []byte) error {
	whole := string(text)
	slash := endOfUpstream(whole)
	upstream, name := "*", whole[slash+1:]
	if slash >= 0 {
		upstream = whole[:slash]
	}
	if upstream == "" || name == "" {
		return errors.New(`write a tool as "name", "upstream/name" or "upstream/*"`)
	}
	return cmp.Or(t.upstream.UnmarshalText([]byte(upstream)), t.name.UnmarshalText([]byte(name)))
}

func (t toolPattern) fit(upstream, tool string) fit {
	return max(min(t.upstream.fit(upstream), t.name.fit(tool)), t.fitMethod(upstream, tool))
}

// A declaration is what the operator says of a tool.
type declaration struct {
	Action        aars.Verb           `json:"action,omitzero"`
	Sensitivity   *aars.Sensitivity   `json:"sensitivity,omitempty"`
	Reversibility *aars.Reversibility `json:"reversibility,omitempty"`
	TrustHints    *bool               `json:"trust_hints,omitempty"`
}

type toolEntry struct {
	pattern toolPattern
	declaration
}

// sortedTools puts exact names before globs, and then the pattern with more literal text first.
func sortedTools(tools map[toolPattern]declaration) []toolEntry {
	var entries []toolEntry
	for pattern, d := range tools {
		entries = append(entries, toolEntry{pattern, d})
	}
	slices.SortFunc(entries, func(a, b toolEntry) int {
		return cmp.Or(
			cmp.Compare(b.pattern.name.precision(), a.pattern.name.precision()),
			cmp.Compare(b.pattern.upstream.precision(), a.pattern.upstream.precision()),
			cmp.Compare(a.pattern.name, b.pattern.name), cmp.Compare(a.pattern.upstream, b.pattern.upstream))
	})
	return entries
}

func (n namePattern) precision() int {
	if !strings.ContainsAny(string(n), "*?[") {
		return MaxFileSize
	}
	return len(n) - strings.Count(string(n), "*")
}

// Declaration returns what the policy says of a tool. Each field comes from the nearest file that sets it,
// and there from the most specific entry.
func (p *Policy) Declaration(upstream, tool string) call.Declaration {
	var d declaration
	for _, entry := range p.tools {
		if entry.pattern.fit(upstream, tool) == covers {
			d = declaration{
				cmp.Or(d.Action, entry.Action), cmp.Or(d.Sensitivity, entry.Sensitivity),
				cmp.Or(d.Reversibility, entry.Reversibility), cmp.Or(d.TrustHints, entry.TrustHints),
			}
		}
	}
	return call.Declaration{
		Verb: d.Action, Sensitivity: optional(d.Sensitivity), Reversibility: optional(d.Reversibility),
		TrustHints: optional(d.TrustHints).Value,
	}
}

func optional[T comparable](value *T) call.Optional[T] {
	if value == nil {
		return call.Optional[T]{}
	}
	return call.Optional[T]{Value: *value, Set: true}
}
