package aars

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// AuthorizationType is the type of the draft's entries in RFC 9396 authorization_details.
const AuthorizationType = "agiright_agent_action"

// An AuthorizationDetail says which actions a token is good for, where, and within what bounds.
type AuthorizationDetail struct {
	Type string `json:"type"`
	// Locations are the URLs of resources. Left out, the entry holds wherever the token is accepted.
	Locations   []string                 `json:"locations,omitempty"`
	Actions     []Verb                   `json:"actions"`
	Constraints AuthorizationConstraints `json:"constraints,omitzero"`
}

// AuthorizationConstraints bound each action under one [AuthorizationDetail].
type AuthorizationConstraints struct {
	MaxExternalRecipients *uint        `json:"max_external_recipients,omitempty"`
	Persistence           *Persistence `json:"persistence,omitempty"`
}

// Lists reports whether the entry names the verb. As in a manifest, query and compute follow read.
func (d *AuthorizationDetail) Lists(verb Verb) bool {
	followsRead := verb == Query || verb == Compute
	return verb != UnknownVerb && slices.Contains(d.Actions, verb) || followsRead && slices.Contains(d.Actions, Read)
}

// ParseAuthorizationDetails reads a JSON array of authorization details, and returns those of [AuthorizationType].
// In those, an unknown or repeated key, a null and a value outside the vocabulary are errors, since any of them
// may have been meant to narrow the entry.
func ParseAuthorizationDetails(text []byte) ([]AuthorizationDetail, error) {
	var entries []json.RawMessage
	if err := json.Unmarshal(text, &entries); err != nil || entries == nil {
		return nil, errors.New("authorization_details must be a JSON array of objects")
	}
	details := []AuthorizationDetail{}
	for i, entry := range entries {
		var keys map[string]json.RawMessage
		var kind string
		if json.Unmarshal(entry, &keys) != nil || json.Unmarshal(keys["type"], &kind) != nil || kind == "" {
			return nil, fmt.Errorf("entry %d of authorization_details has no type", i+1)
		}
		if kind != AuthorizationType {
			continue
		}
		detail, err := parseAuthorizationDetail(entry)
		if err != nil {
			return nil, fmt.Errorf("entry %d of authorization_details: %w", i+1, err)
		}
		details = append(details, detail)
	}
	return details, nil
}

func parseAuthorizationDetail(text []byte) (d AuthorizationDetail, err error) {
	if err := decodeJSON(text, &d); err != nil {
		return d, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	if err := checkShape(json.NewDecoder(bytes.NewReader(text)), nil); err != nil {
		return d, errors.New("entry" + strings.TrimPrefix(err.Error(), "manifest"))
	}
	switch {
	case len(d.Actions) == 0:
		err = errors.New("it lists no actions")
	case slices.Contains(d.Actions, UnknownVerb):
		err = errors.New("an unknown action cannot be authorized")
	case d.Locations != nil && len(d.Locations) == 0:
		err = errors.New("locations is empty; list some, or leave it out to mean everywhere")
	}
	return d, err
}
