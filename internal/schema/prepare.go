package schema

import (
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"
)

// A node is a JSON object: a schema, or a value that one describes.
type node = map[string]any

// The keywords that hold schemas: for the same value, for parts of it, and by name.
var (
	sameValueKeywords = [...]string{"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
	partKeywords      = [...]string{
		"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains",
		"additionalProperties", "unevaluatedProperties", "propertyNames",
	}
	namedKeywords = [...]string{"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)

// maxExpansion bounds how many schemas may apply to one value, so that references cannot multiply the work.
const maxExpansion = 5000

// prepare rewrites the schema into what the validator can run, and refuses one that would make it loop.
func (s *Schema) prepare() error {
	version, _ := s.root["$schema"].(string)
	delete(s.root, "$schema")
	if strings.Contains(version, "/draft-0") || strings.Contains(version, "/2019-09/") {
		s.root["$schema"] = "http://json-schema.org/draft-07/schema#"
	}
	sizes := map[uintptr]int{}
	return walk(s.root, func(n node) error {
		modernise(n)
		relax(n)
		_, err := s.expansion(n, sizes)
		return err
	})
}

func walk(n node, visit func(node) error) error {
	if err := visit(n); err != nil {
		return err
	}
	children := append(under(n, sameValueKeywords[:]...), under(n, partKeywords[:]...)...)
	for _, child := range append(children, named(n, namedKeywords[:]...)...) {
		if err := walk(child, visit); err != nil {
			return err
		}
	}
	return nil
}

// expansion counts the schemas that n applies to a single value. Sizes holds 0 for a schema being counted.
func (s *Schema) expansion(n node, sizes map[uintptr]int) (int, error) {
	id := identity(n)
	if size, seen := sizes[id]; seen && size == 0 {
		return 0, errors.New("its references form a loop")
	} else if seen {
		return size, nil
	}
	if ref, ok := n["$ref"].(string); ok && s.referent(ref) == nil || n["$dynamicRef"] != nil {
		return 0, fmt.Errorf("its reference %.80q is not a pointer to a part of itself", ref)
	}
	sizes[id] = 0
	total := 1
	for _, other := range s.alongside(n) {
		size, err := s.expansion(other, sizes)
		if err != nil {
			return 0, err
		}
		if total += size; total > maxExpansion {
			return 0, fmt.Errorf("it applies more than %d schemas to one value", maxExpansion)
		}
	}
	sizes[id] = total
	return total, nil
}

// alongside lists the schemas that n applies directly to the value that it describes itself.
func (s *Schema) alongside(n node) []node {
	others := append(under(n, sameValueKeywords[:]...), named(n, "dependentSchemas", "dependencies")...)
	if ref, ok := n["$ref"].(string); ok {
		others = append(others, nodes(s.referent(ref))...)
	}
	return others
}

// referent follows a JSON pointer from the root. It returns nil for any other reference.
func (s *Schema) referent(ref string) any {
	ref, err := url.PathUnescape(ref)
	steps := strings.Split(ref, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	var at any = s.root
	for _, step := range steps[1:] {
		switch parent := at.(type) {
		case node:
			at = parent[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			at = parent[i]
		default:
			return nil
		}
	}
	return at
}

// under lists the schemas that the keywords hold, singly or in a list.
func under(n node, keywords ...string) []node {
	var found []node
	for _, keyword := range keywords {
		found = append(found, nodes(n[keyword])...)
	}
	return found
}

// named lists the schemas that the keywords hold by name.
func named(n node, keywords ...string) []node {
	var found []node
	for _, keyword := range keywords {
		byName, _ := n[keyword].(node)
		for _, child := range byName {
			found = append(found, nodes(child)...)
		}
	}
	return found
}

func nodes(value any) []node {
	switch value := value.(type) {
	case node:
		return []node{value}
	case []any:
		var found []node
		for _, element := range value {
			if n, ok := element.(node); ok {
				found = append(found, n)
			}
		}
		return found
	default:
		return nil
	}
}

func identity(n node) uintptr { return reflect.ValueOf(n).Pointer() }
