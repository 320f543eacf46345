// Package r3 holds the documents of AAuth Rich Resource Requests (R3), in which a person consents to named
// operations, or to one exact call, rather than to a scope.
//
// R3 is an individual draft by D. Hardt, and it may change. This package follows the text of 14 September 2026.
package r3

import (
	"crypto/sha256"
	"encoding/base64"
)

// A Vocabulary says how a document names operations.
type Vocabulary string

// MCP names an operation by its tool.
const MCP Vocabulary = "urn:aauth:vocabulary:mcp"

// An Operation is one thing that a resource can do, in the members that its vocabulary defines.
type Operation map[string]string

// Tool returns an operation of the MCP vocabulary.
func Tool(name string) Operation { return Operation{"tool": name} }

// A Document describes access for a person to consent to. With one operation and its parameters,
// it is a proposal: a request to make that one call.
type Document struct {
	Vocabulary Vocabulary  `json:"vocabulary"`
	Operations []Operation `json:"operations"`
	// Parameters are JSON values, or a Digest in place of one that is large or sensitive.
	Parameters map[string]any `json:"parameters,omitzero"`
	// Result describes what a call returned, where it has run and its release is what is proposed.
	Result  map[string]any `json:"result,omitempty"`
	Display Display        `json:"display,omitzero"`
}

// Display is what the person reads.
type Display struct {
	Summary      string `json:"summary"`
	Implications string `json:"implications,omitempty"`
	DataAccessed string `json:"data_accessed,omitempty"`
	Irreversible string `json:"irreversible,omitempty"`
}

// A Digest stands for a parameter's value.
type Digest struct {
	S256      string `json:"s256"`
	Excerpt   string `json:"excerpt,omitempty"`
	MediaType string `json:"media_type,omitempty"`
}

// S256 returns the hash by which R3 names a document or a value: SHA-256 in unpadded base64url.
func S256(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}
