package policy

import (
	"cmp"
	"fmt"
	"slices"
)

// A Class says how one policy stands to the one that it replaces. Of several, the greatest counts.
type Class uint8

// The classes of change.
const (
	Compatible Class = iota // every call gets the same answer
	Narrowing               // no call gets a looser answer
	Widening                // some call may get a looser answer
	Breaking                // the same words no longer grant the same thing
)

func (c Class) String() string {
	return [...]string{"backward_compatible", "narrowing", "widening", "breaking"}[c]
}

// MarshalText implements [encoding.TextMarshaler].
func (c Class) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// A Change is how two policies differ.
type Change struct {
	Class       Class        `json:"class"`
	Differences []Difference `json:"differences"` // the gravest first
}

// A Difference is one rule or setting that is responsible for a change.
type Difference struct {
	Class Class  `json:"class"`
	Rule  string `json:"rule"`
	// File is a path or a preset's name. The place is in the new policy, except for what was removed.
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"` // one sentence, which quotes the policies
}

func newDifference(class Class, name string, at position, format string, args ...any) Difference {
	return Difference{class, name, at.file, at.line, fmt.Sprintf(format, args...)}
}

// Diff classifies the change from one policy to another, with all that they extend. What it cannot prove to
// be no wider is Widening. docs/diff.md has the details.
func Diff(before, after *Policy) Change {
	was, is := outlineOf(before), outlineOf(after)
	differences := slices.Concat(
		compareSubjects(was, is), compareRates(was, is), compareTools(was, is), compareDecisions(was, is),
		comparedKeys().strangers(was, is))
	slices.SortStableFunc(differences, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(b.Class, a.Class), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	if len(differences) == 0 {
		return Change{Compatible, []Difference{}}
	}
	return Change{differences[0].Class, differences}
}
