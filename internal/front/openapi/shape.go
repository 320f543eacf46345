package openapi

import "slices"

// A shape is all the schemas that may apply to one value: enough to tell what type some text should be read as.
type shape struct {
	document
	schemas []object
}

func (d document) shapeOf(schemas ...any) shape {
	s := shape{document: d}
	var followed []string
	for i := 0; i < len(schemas); i++ {
		schema := objectOf(schemas[i])
		if ref, ok := schema["$ref"].(string); ok && !slices.Contains(followed, ref) {
			followed, schemas = append(followed, ref), append(schemas, d.lookUp(ref))
		}
		schemas = slices.Concat(schemas, listOf(schema["allOf"]), listOf(schema["anyOf"]), listOf(schema["oneOf"]))
		s.schemas = append(s.schemas, schema)
	}
	return s
}

// may reports whether any of the schemas names the type.
func (s shape) may(kind string) bool {
	return slices.ContainsFunc(s.schemas, func(schema object) bool {
		return schema["type"] == kind || slices.Contains(listOf(schema["type"]), any(kind)) ||
			kind == "array" && schema["items"] != nil || kind == "object" && schema["properties"] != nil
	})
}

// fields returns the schema of each declared field. One that is declared several times may fit any of them.
func (s shape) fields() object {
	fields := object{}
	for _, schema := range s.schemas {
		for name, field := range objectOf(schema["properties"]) {
			if other, ok := fields[name]; ok {
				field = object{"anyOf": []any{other, field}}
			}
			fields[name] = field
		}
	}
	return fields
}

func (s shape) declares(name string) bool {
	return slices.ContainsFunc(s.schemas, func(schema object) bool { return objectOf(schema["properties"])[name] != nil })
}

// open reports whether a value is meant to have fields that are not declared.
func (s shape) open() bool {
	return !slices.ContainsFunc(s.schemas, func(schema object) bool { return len(objectOf(schema["properties"])) > 0 }) ||
		slices.ContainsFunc(s.schemas, func(schema object) bool {
			return schema["additionalProperties"] != nil && schema["additionalProperties"] != false || schema["patternProperties"] != nil
		})
}

func (s shape) field(name string) shape {
	if s.declares(name) {
		return s.part(func(schema object) any { return objectOf(schema["properties"])[name] })
	}
	return s.part(func(schema object) any { return schema["additionalProperties"] })
}

func (s shape) items() shape { return s.part(func(schema object) any { return schema["items"] }) }

func (s shape) part(pick func(object) any) shape {
	var parts []any
	for _, schema := range s.schemas {
		if part := pick(schema); part != nil {
			parts = append(parts, part)
		}
	}
	return s.shapeOf(parts...)
}
