package schema

import (
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
)

// modernise restates the forms that older drafts, OpenAPI and careless generators leave in real schemas.
func modernise(n node) {
	delete(n, "$id") // references are read from the root, where generated schemas mean them to start
	if _, ok := n["required"].([]any); !ok {
		delete(n, "required")
	}
	if _, ok := n["properties"].(node); !ok {
		delete(n, "properties")
	}
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if on, ok := n[exclusive].(bool); ok {
			delete(n, exclusive)
			if on && n[bound] != nil {
				n[exclusive] = n[bound]
			}
		}
	}
	if kind, ok := n["type"].(string); ok {
		switch kind = strings.ToLower(kind); {
		case !slices.Contains([]string{"null", "boolean", "string", "number", "integer", "array", "object"}, kind):
			delete(n, "type")
		case n["nullable"] == true:
			n["type"] = []any{kind, "null"}
		default:
			n["type"] = kind
		}
	}
}

// relax drops the checks that the validator would not make as the server does. Refusing a valid call would
// break the tool, and the server still checks what passes.
func relax(n node) {
	// A check that is dropped below these would make them stricter.
	if n["anyOf"] == nil && inexact(n, "oneOf") {
		n["anyOf"] = n["oneOf"]
		delete(n, "oneOf")
	}
	for _, keyword := range [...]string{"not", "if"} {
		if inexact(n, keyword) {
			delete(n, keyword)
		}
	}

	if pattern, ok := n["pattern"].(string); ok && !usablePattern(pattern) {
		delete(n, "pattern")
	} else if strings.Contains(pattern, `\`) { // Go's \s, \w and \d know only ASCII
		n["pattern"] = "(?:" + pattern + `)|[^[:ascii:]]`
	}
	if step := number(n["multipleOf"]); step != math.Trunc(step) { // 19.99 is no multiple of 0.01 in binary
		delete(n, "multipleOf")
	}
	for _, bound := range [...]string{"maxLength", "maxItems", "maxProperties"} {
		if number(n[bound]) > math.MaxInt32 {
			delete(n, bound)
		}
	}
	// Annotations check nothing, so a malformed one need not make the schema unusable.
	for _, annotation := range [...]string{"title", "description", "examples", "default", "deprecated", "format"} {
		delete(n, annotation)
	}
}

// inexact reports whether the schemas under a keyword have a check that the validator does not make.
func inexact(n node, keyword string) bool {
	return slices.ContainsFunc(under(n, keyword), func(branch node) bool {
		return walk(branch, func(part node) error {
			if pattern, _ := part["pattern"].(string); part["format"] != nil || !usablePattern(pattern) {
				return errors.ErrUnsupported
			}
			return nil
		}) != nil
	})
}

// usablePattern reports whether Go can run a pattern. JavaScript's look-arounds and back-references it cannot.
func usablePattern(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err == nil
}

func number(value any) float64 {
	digits, _ := value.(json.Number)
	f, _ := digits.Float64()
	return f
}
