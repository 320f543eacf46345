package call

import (
	"maps"
	"slices"
	"strings"
)

// The methods of GraphQL's fields. See Tool.Method.
const (
	Query    = "query"
	Mutation = "mutation"
	// Nested is for a field that describes another's result. It counts only if its name says that it makes a change.
	Nested = "nested"
)

// PartsArgument is the argument under which a call lists its parts. Having them there means that an approval binds
// them, that they are searched for secrets, and that the ledger keeps them.
const PartsArgument = "parts"

// A Part is one of the calls that a single request makes, such as a root field of a GraphQL operation. Each is
// judged under its own name and arguments, and the request runs whole or not at all.
type Part struct {
	Tool *Tool
	Args Args
}

// A PartRef says which part of a call an action comes from. The zero value stands for the whole call.
type PartRef struct {
	Tool string `json:"tool"`
	// Place is the part's place under PartsArgument, from 1. It is 0 for a part that is not listed.
	Place int `json:"place,omitempty"`
}

// Listed reports whether the part appears under PartsArgument. There would be too many if all nested fields did.
func (p Part) Listed() bool { return p.Tool.Method != Nested || len(p.Args) > 0 }

// Compose makes c a call of several parts, and names it after them. The envelope is the rest of the request.
func (c *Call) Compose(parts []Part, envelope Args) {
	var names []string
	var listed []any
	for _, part := range parts {
		if part.Tool.Method != Nested {
			names = append(names, part.Tool.Name)
		}
		if part.Listed() {
			listed = append(listed, map[string]any{"tool": part.Tool.Name, "arguments": map[string]any(part.Args)})
		}
	}
	slices.Sort(names)
	c.Tool, c.Parts, c.Args = &Tool{Name: strings.Join(slices.Compact(names), "+")}, parts, Args{PartsArgument: listed}
	maps.Copy(c.Args, envelope)
}

// Part returns one part as a call of its own, whose tool has only a name. It needs no more than the ledger keeps.
func (c *Call) Part(ref PartRef) *Call {
	if ref == (PartRef{}) {
		return c
	}
	part := *c
	part.Tool, part.Args, part.Parts = &Tool{Name: ref.Tool}, nil, nil
	if listed, _ := c.Args[PartsArgument].([]any); ref.Place > 0 && ref.Place <= len(listed) {
		entry, _ := listed[ref.Place-1].(map[string]any)
		part.Args, _ = entry["arguments"].(map[string]any)
	}
	return &part
}

// Split returns the profile of each of the call's parts, in order. A call with no parts has one.
func (p Profile) Split() []Profile {
	var parts []Profile
	for start, end := 0, 1; start < len(p.Actions); end++ {
		if end == len(p.Actions) || p.Actions[end].Part != p.Actions[start].Part {
			parts, start = append(parts, Profile{Actions: p.Actions[start:end:end], Summary: p.Summary, Code: p.Code}), end
		}
	}
	return parts
}

// HasParts reports whether the profile is that of a call of several parts.
func (p Profile) HasParts() bool { return len(p.Actions) > 0 && p.Actions[0].Part != PartRef{} }
