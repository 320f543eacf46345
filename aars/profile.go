package aars

import "encoding/json"

// A StaticProfile bounds what a tool can do, whatever its arguments.
type StaticProfile struct {
	Tool            string `json:"tool"`
	PossibleEffects Vector `json:"possible_effects"`
}

// A RuntimeProfile says what one call of a tool does.
type RuntimeProfile struct {
	Tool             string          `json:"tool"`
	Invocation       json.RawMessage `json:"invocation"`
	EvaluatedEffects Vector          `json:"evaluated_effects"`
}
