package r3

import (
	"encoding/json"
	"testing"
)

// Empty parameters make a document a proposal for a call with no arguments, so they must not be dropped.
func TestEmptyParametersAreKept(t *testing.T) {
	const start = `{"vocabulary":"urn:aauth:vocabulary:mcp","operations":[{"tool":"reset"}]`
	for want, parameters := range map[string]map[string]any{start + `}`: nil, start + `,"parameters":{}}`: {}} {
		got, err := json.Marshal(Document{Vocabulary: MCP, Operations: []Operation{Tool("reset")}, Parameters: parameters})
		if err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}
