package mcp

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

const maxOutline = 64 << 10

// An outline is the top level of a message with everything nested left out. It finds the id of a message
// that is too large or too broken to read, wherever in the message the id stands.
type outline struct {
	text              []byte
	depth             int
	inString, escaped bool
}

func outlineOf(raw []byte) *outline {
	o := new(outline)
	o.add(raw)
	return o
}

// add takes the next piece of the message.
func (o *outline) add(piece []byte) {
	for _, b := range piece {
		keep := o.depth <= 1
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = b == '\\', b != '"'
		case b == '"':
			o.inString = true
		case b == '{' || b == '[':
			o.depth++
		case b == '}' || b == ']':
			o.depth--
			keep = o.depth <= 1
		case b <= ' ':
			keep = false
		}
		if keep && len(o.text) < maxOutline {
			o.text = append(o.text, b)
		}
	}
}

// envelope returns the members that can be made out. It has an id only if the message has just one.
func (o *outline) envelope() object {
	if !bytes.HasPrefix(o.text, []byte("{")) {
		return nil
	}
	s := newScanner(o.text, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	defer s.release()
	e, _ := s.object(nil)
	if e.with("id", nil).has("id") || keyOf(e.get("id")) == "" {
		return e.with("id", null)
	}
	return e
}

// answers reports whether a message that could not be read was meant as a response. A result that is
// broken from its first byte is missing from the outline, so only a method shows that it was not.
func answers(envelope object) bool {
	return !envelope.has("method") && (envelope.has("jsonrpc") || envelope.has("result"))
}
