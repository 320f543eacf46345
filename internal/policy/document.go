package policy

import (
	"errors"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// A document is one policy file: an AARS manifest with more keys. These types are the grammar of the format,
// from which both the decoder and the JSON Schema work.
type document struct {
	aars.Manifest
	Extends    reference                   `json:"extends,omitzero"`
	Trusted    places                      `json:"trusted,omitzero"`
	Distrusted places                      `json:"distrusted,omitzero"`
	Limits     limits                      `json:"limits,omitzero"`
	Labels     []label                     `json:"labels,omitempty"`
	Tools      map[toolPattern]declaration `json:"tools,omitempty"`
	Rules      []*rule                     `json:"rules,omitempty"`

	CompositionRules []*composition `json:"composition_rules,omitempty"`
	Mission          *mission       `json:"mission,omitempty"`
}

type limits struct {
	aars.Limits
	CallsPerMinute *uint `json:"calls_per_minute,omitempty"`
}

func (l *limits) Validate() error {
	if l.CallsPerMinute != nil && *l.CallsPerMinute == 0 {
		return errors.New("calls_per_minute must be at least 1; to lift the limit, use a large number")
	}
	return nil
}

// A rule gives a decision on the actions that all of its matchers select.
type rule struct {
	position
	Name   string `json:"name,omitempty"`
	Reason string `json:"reason,omitempty"`

	Action         some[aars.Verb]   `json:"action,omitempty"`
	Tool           some[toolPattern] `json:"tool,omitempty"`
	Upstream       some[namePattern] `json:"upstream,omitempty"`
	Principal      some[namePattern] `json:"principal,omitempty"`
	Groups         some[namePattern] `json:"groups,omitempty"`
	Paths          some[pathPattern] `json:"paths,omitempty"`
	Hosts          some[hostPattern] `json:"hosts,omitempty"`
	Tables         some[namePattern] `json:"tables,omitempty"`
	Command        command           `json:"command,omitempty"`
	Commands       some[command]     `json:"commands,omitempty"`
	Traits         some[trait]       `json:"traits,omitempty"`
	Unless         some[trait]       `json:"unless,omitempty"`
	SensitivityMin *aars.Sensitivity `json:"sensitivity_min,omitempty"`
	Declared       *bool             `json:"declared,omitempty"`
	When           *expression       `json:"when,omitempty"`

	aars.Grant
	AllowUnknown bool            `json:"allow_unknown,omitempty"`
	Override     some[reference] `json:"override,omitempty"`

	kind      ruleKind
	overrides []*rule
}

// A ruleKind says which part of a document a rule came from.
type ruleKind uint8

const (
	fromRules ruleKind = iota
	fromActions
	fromLimits // has something to say only when its terms are not met
	fromCompositions
)

func (r *rule) Validate() error {
	selects := len(r.Action) > 0 || r.namesCallee() || r.namesTargets() || len(r.Traits) > 0
	switch {
	case r.Command != nil && r.Commands != nil:
		return errors.New("a rule has command or commands, not both")
	case r.AllowUnknown && !allows(r.Decision):
		return errors.New("allow_unknown has no effect unless the decision is allow or conditional")
	case r.HasTerms() && allows(r.Decision) && !selects:
		return errors.New("this rule would refuse every call that misses its terms; say which it is about, with action or tool")
	}
	return r.Grant.Validate()
}

// some is a list that must not be empty, since an empty matcher would select everything.
type some[T any] []T

func (s *some[T]) Validate() error {
	if len(*s) == 0 {
		return errors.New("the list is empty; add an item or remove the key")
	}
	return nil
}

// A reference names a rule, a preset or a file, and remembers where it did so.
type reference struct {
	position
	name string
}

func (r *reference) UnmarshalText(text []byte) error {
	r.name = string(text)
	return nil
}

type trait call.Trait

func (t *trait) UnmarshalText(text []byte) error {
	var names []string
	for _, known := range call.Traits() {
		if string(known) == string(text) {
			*t = trait(known)
			return nil
		}
		names = append(names, string(known))
	}
	return &aars.TermError{Term: "trait", Value: string(text), Valid: names}
}

// A command is the leading words of a shell command. It is written as one string, since a list such as
// [go, test] could mean one command or two.
type command []string

func (c *command) UnmarshalText(text []byte) error {
	if strings.ContainsAny(string(text), `*"'|;&<>`) {
		return errors.New(`a command is plain leading words, such as "go test", with no wildcards, quotes or operators`)
	}
	*c = strings.Fields(string(text))
	return nil
}

func allows(d aars.Decision) bool  { return call.TierOf(d) == call.Allowed }
func asks(d aars.Decision) bool    { return call.TierOf(d) == call.ApprovalRequired }
func refuses(d aars.Decision) bool { return call.TierOf(d) == call.Blocked }
