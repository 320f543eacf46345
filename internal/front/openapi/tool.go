package openapi

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/schema"
)

// wholeBody is the argument that holds a body with no fields, such as a list or a file.
const wholeBody = "body"

// A form is an operation as a tool, for one kind of body.
type form struct {
	document
	tool *call.Tool

	body     shape
	encoding object
	// exact checks the body whole. The tool's schema knows it only field by field.
	exact *schema.Schema
}

type bodyDeclaration struct {
	schema   any
	encoding object
}

func (d document) form(o *operation, body *bodyDeclaration) *form {
	f, t := &form{document: d}, newTranslator(d)
	properties, required := object{}, []any{}
	for _, p := range o.parameters {
		translated := t.translate(p.schema)
		if p.about != "" {
			translated["description"] = p.about
		}
		if properties[p.argument] = translated; p.required {
			required = append(required, p.argument)
		}
	}
	if body != nil {
		f.body, f.encoding = d.shapeOf(body.schema), body.encoding
		whole := t.translate(body.schema)
		for name, field := range f.body.fields() {
			properties[o.bodyArgument(name)] = t.translate(field)
		}
		if f.body.may("array") && !f.body.declares(wholeBody) {
			properties[o.bodyArgument(wholeBody)] = whole
		}
		direct, _ := d.resolve(body.schema)
		for _, name := range t.required(direct) {
			required = append(required, o.bodyArgument(textOf(name)))
		}
		// If this cannot be compiled, nor can the tool's schema, which shares its definitions; the gate then asks.
		if f.exact, _ = schema.Compile(t.root(object{wholeBody: whole}, nil)); f.exact == nil {
			t.definitions["body"] = whole
		}
	}
	f.tool = &call.Tool{Name: o.name, Description: o.about, Method: o.method, InputSchema: t.root(properties, required)}
	return f
}

// bodyArgument names a field of the body: as itself or, if a parameter has that name, like "body.id".
func (o *operation) bodyArgument(field string) string {
	if o.namesake(field) != nil {
		return wholeBody + "." + field
	}
	return field
}

// A translator turns OpenAPI's schemas into JSON Schema that stands alone.
type translator struct {
	document
	names       map[string]string // of the definitions, by reference
	definitions object
}

func newTranslator(d document) *translator {
	return &translator{document: d, names: map[string]string{}, definitions: object{}}
}

func (t *translator) root(properties object, required []any) []byte {
	return call.CanonicalJSON(object{"type": "object", "properties": properties, "required": required, "$defs": t.definitions})
}

// keptKeywords check a value or say what it is for, and hold no schemas.
const keptKeywords = "type enum const format description default nullable pattern minLength maxLength " +
	"minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems uniqueItems minProperties maxProperties"

func (t *translator) translate(value any) object {
	from, to := objectOf(value), object{}
	if from["format"] == "binary" || from["type"] == "file" || from["contentMediaType"] != nil {
		return to // a file is an object among the arguments
	}
	for keyword := range strings.FieldsSeq(keptKeywords) {
		if value := from[keyword]; value != nil {
			to[keyword] = value
		}
	}
	for keyword := range strings.FieldsSeq("items additionalProperties") {
		if allowed, ok := from[keyword].(bool); ok {
			to[keyword] = allowed
		} else if from[keyword] != nil {
			to[keyword] = t.translate(from[keyword])
		}
	}
	for keyword := range strings.FieldsSeq("properties patternProperties") {
		if fields := maps.Clone(objectOf(from[keyword])); fields != nil {
			for name, field := range fields {
				fields[name] = t.translate(field)
			}
			to[keyword] = fields
		}
	}
	// The branches of a real oneOf often overlap, and the server tells them apart by other means.
	for keyword, branches := range map[string][]any{
		"allOf": listOf(from["allOf"]), "anyOf": slices.Concat(listOf(from["anyOf"]), listOf(from["oneOf"])), "prefixItems": listOf(from["prefixItems"]),
	} {
		for _, branch := range branches {
			to[keyword] = append(listOf(to[keyword]), t.translate(branch))
		}
	}
	if required := t.required(from); required != nil {
		to["required"] = required
	}
	if ref, ok := from["$ref"].(string); ok {
		to["$ref"] = t.define(ref)
	}
	mend(to)
	if from["nullable"] == true || from["x-nullable"] == true {
		return nullable(to)
	}
	return to
}

// required leaves out the fields that only a response has.
func (t *translator) required(schema object) (names []any) {
	for _, name := range listOf(schema["required"]) {
		field := objectOf(objectOf(schema["properties"])[textOf(name)])
		if referent, _ := t.resolve(field); textOf(name) != "" && field["readOnly"] != true && referent["readOnly"] != true {
			names = append(names, name)
		}
	}
	return names
}

// define returns the reference to a definition. One that cannot be followed stays, so the gate knows of it.
func (t *translator) define(ref string) string {
	referent := t.lookUp(ref)
	if referent == nil {
		return ref
	}
	name, ok := t.names[ref]
	if !ok {
		name = strconv.Itoa(len(t.names))
		t.names[ref] = name
		t.definitions[name] = t.translate(referent)
	}
	return "#/$defs/" + name
}

// mend corrects slips that are common in real descriptions, and that would refuse every valid request.
func mend(schema object) {
	values := slices.Clone(listOf(schema["enum"]))
	if delete(schema, "enum"); len(values) == 0 || schema["type"] == "array" && listOf(values[0]) == nil {
		return // such an enum was meant for the items
	}
	for i, value := range values {
		if schema["type"] == "string" && value != nil {
			values[i] = call.Text(value) // in YAML it lacked its quotes
		}
	}
	schema["enum"] = values
}

func nullable(schema object) object {
	if schema["$ref"] == nil && schema["allOf"] == nil && schema["anyOf"] == nil && schema["enum"] == nil {
		schema["nullable"] = true
		return schema
	}
	return object{"anyOf": []any{schema, object{"type": "null"}}}
}
