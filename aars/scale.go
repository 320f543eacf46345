package aars

import (
	"fmt"
	"slices"
	"strings"
)

// A TermError reports text that is not one of a term's values.
type TermError struct {
	Term  string   // such as "sensitivity"
	Value string   // the text that was read
	Valid []string // the values that the term has
}

func (e *TermError) Error() string {
	return fmt.Sprintf("%q is not a valid %s; use one of %s", e.Value, e.Term, strings.Join(e.Valid, ", "))
}

// A scale spells the values of one graded term, in the order of its constants.
type scale[T ~uint8] struct {
	term  string
	names []string
}

func newScale[T ~uint8](term string, names ...string) scale[T] {
	return scale[T]{term: term, names: names}
}

func (s scale[T]) name(value T) string {
	if int(value) >= len(s.names) {
		return "unknown"
	}
	return s.names[value]
}

func (s scale[T]) parse(text []byte, into *T) error {
	i := slices.Index(s.names, string(text))
	if i < 0 {
		return &TermError{Term: s.term, Value: string(text), Valid: slices.Clone(s.names)}
	}
	*into = T(i)
	return nil
}
