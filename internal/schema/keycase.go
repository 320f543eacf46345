package schema

import (
	"fmt"
	"slices"
	"strings"
)

// checkKeyCase refuses a key that differs only in case from one that the schemas declare. Some JSON readers
// take the two for the same key and some do not, so the tool might act on a value other than the one judged.
func (s *Schema) checkKeyCase(schemas []node, value any) error {
	switch value := value.(type) {
	case []any:
		items := parts(s.applying(schemas), "items", "prefixItems")
		for _, element := range value {
			if err := s.checkKeyCase(items, element); err != nil {
				return err
			}
		}
	case node:
		schemas = s.applying(schemas)
		for key, member := range value {
			members, err := describing(schemas, key)
			if err == nil {
				err = s.checkKeyCase(members, member)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// describing lists the schemas for one member of an object.
func describing(schemas []node, key string) ([]node, error) {
	var found []node
	declared := false
	for _, n := range schemas {
		properties, _ := n["properties"].(node)
		if property, ok := properties[key]; ok {
			found, declared = append(found, nodes(property)...), true
		}
	}
	if declared {
		return found, nil
	}
	for _, n := range schemas {
		properties, _ := n["properties"].(node)
		for name := range properties {
			if strings.EqualFold(name, key) {
				return nil, fmt.Errorf("the key %q differs only in letter case from the tool's %q", key, name)
			}
		}
	}
	return parts(schemas, "additionalProperties"), nil
}

func parts(schemas []node, keywords ...string) []node {
	var found []node
	for _, n := range schemas {
		found = append(found, under(n, keywords...)...)
	}
	return found
}

// applying adds to schemas, once each, all those that they apply to the same value.
func (s *Schema) applying(schemas []node) []node {
	all := slices.Clip(schemas)
	for i := 0; i < len(all); i++ {
		for _, other := range s.alongside(all[i]) {
			if !slices.ContainsFunc(all, func(n node) bool { return identity(n) == identity(other) }) {
				all = append(all, other)
			}
		}
	}
	return all
}
