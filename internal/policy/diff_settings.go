package policy

import (
	"maps"
	"path"
	"slices"

	"github.com/remit/remit/aars"
)

// nearest returns the first value that a page gives a setting, which may go by several keys.
func (o *outline) nearest(paths ...string) value {
	for _, p := range o.pages {
		for _, at := range paths {
			if v, ok := p.values["/"+at]; ok {
				return v
			}
		}
	}
	return value{position: o.pages[0].at().position}
}

// compareSubjects finds a policy that now speaks of something else.
func compareSubjects(before, after *outline) []Difference {
	var found []Difference
	for _, keys := range [][]string{{"aars_version"}, {"resource", "target"}} {
		if was, is := before.nearest(keys...), after.nearest(keys...); was.text != "" && is.text != "" && was.text != is.text {
			found = append(found, newDifference(Breaking, keys[0], is.position,
				"The %s goes from %s to %s, so the same grants are now about something else.", keys[0], was.text, is.text))
		}
	}
	return found
}

func compareRates(before, after *outline) []Difference {
	was, is := before.policy.callsPerMinute, after.policy.callsPerMinute
	if was == is {
		return nil
	}
	class, verb := Narrowing, "falls"
	if is > was {
		class, verb = Widening, "rises"
	}
	return []Difference{newDifference(class, "calls_per_minute", after.nearest("limits/calls_per_minute").position,
		"The limit on unasked calls of one tool %s from %d to %d a minute.", verb, was, is)}
}

// compareTools counts any change to a declaration as widening at the least. A declaration alters what Remit
// makes of a tool's calls, and what it would make of them otherwise depends on the tool.
func compareTools(before, after *outline) []Difference {
	was, is := before.declarations(), after.declarations()
	var found []Difference
	for _, name := range slices.Sorted(maps.Keys(is)) {
		old, next := was[name].fields, is[name].fields
		const consequence = "which changes what its calls are taken to do"
		switch {
		case maps.Equal(old, next):
		case old == nil:
			found = append(found, newDifference(Widening, "tools/"+name, is[name].at, "The tool %s is now declared, %s.", name, consequence))
		case old["action"] != "" && next["action"] != "" && old["action"] != next["action"]:
			found = append(found, newDifference(Breaking, "tools/"+name, is[name].at,
				"The tool %s now counts as %s and not as %s, so other grants apply to it.", name, next["action"], old["action"]))
		default:
			found = append(found, newDifference(Widening, "tools/"+name, is[name].at, "For the tool %s, %s, %s.", name, edits(old, next), consequence))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(was)) {
		if _, kept := is[name]; !kept {
			found = append(found, newDifference(Widening, "tools/"+name, was[name].at,
				"The tool %s is no longer declared, so its calls may be taken for milder ones.", name))
		}
	}
	if found == nil && !slices.Equal(before.precedence(), after.precedence()) {
		found = append(found, newDifference(Widening, "tools", after.nearest("tools").position,
			"Declarations have moved between files, so another may now come first for some tool."))
	}
	return found
}

type declared struct {
	fields map[string]string
	at     position
}

// declarations merges what the pages say of each tool pattern.
func (o *outline) declarations() map[string]declared {
	all := map[string]declared{}
	for _, p := range slices.Backward(o.pages) {
		for pattern, d := range p.doc.Tools {
			name := spell(pattern)
			fields := map[string]string{}
			maps.Copy(fields, all[name].fields)
			maps.Copy(fields, declarationFields(d))
			if len(fields) > 0 {
				all[name] = declared{fields, p.at("tools", name).position}
			}
		}
	}
	return all
}

func declarationFields(d declaration) map[string]string {
	fields := valuesOf(d)
	if d.Action == aars.UnknownVerb {
		delete(fields, "action")
	}
	return fields
}

// precedence lists, in the order in which they are tried, the declarations that may be about the same tool as
// one with another pattern.
func (o *outline) precedence() []string {
	var order []string
	for _, entry := range o.policy.tools {
		if slices.ContainsFunc(o.policy.tools, func(other toolEntry) bool {
			a, b := entry.pattern, other.pattern
			return a != b && a.name.mayMeet(b.name) && a.upstream.mayMeet(b.upstream)
		}) {
			order = append(order, spell(entry.pattern)+" "+spell(entry.declaration))
		}
	}
	return order
}

// mayMeet reports whether some name may fit both patterns. A gRPC method fits with its service and without.
func (n namePattern) mayMeet(other namePattern) bool {
	return path.Base(string(n)) == path.Base(string(other)) || !n.literal() || !other.literal()
}
