package openapi

import "maps"

// swaggerBody restates the body and formData parameters of Swagger 2 as the request body of OpenAPI 3.
func (d document) swaggerBody(operation object, parameters []object) object {
	var schema any
	var required []any
	media, fields, encoding, needed := []any{"application/json"}, object{}, object{}, false
	for _, p := range parameters {
		switch name := textOf(p["name"]); p["in"] {
		case "body":
			schema, needed = p["schema"], p["required"] == true
		case "formData":
			fields[name], encoding[name] = swaggerSchema(p), p
			if p["required"] == true {
				required, needed = append(required, name), true
			}
		}
	}
	switch {
	case len(fields) > 0:
		schema, media = object{"type": "object", "properties": fields, "required": required}, []any{formMedia, multipartMedia}
	case schema == nil:
		return nil
	case len(listOf(operation["consumes"])) > 0:
		media = listOf(operation["consumes"])
	case len(listOf(d["consumes"])) > 0:
		media = listOf(d["consumes"])
	}
	content := object{}
	for _, name := range media {
		content[textOf(name)] = object{"schema": schema, "encoding": encoding}
	}
	return object{"content": content, "required": needed}
}

// swaggerSchema returns the schema whose keywords stand in a parameter itself.
func swaggerSchema(parameter object) object {
	schema := maps.Clone(parameter)
	delete(schema, "required")
	return schema
}
