package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An object is a part of a description. It is read leniently: what has the wrong type counts as left out.
type object = map[string]any

func objectOf(value any) object { o, _ := value.(object); return o }
func listOf(value any) []any    { l, _ := value.([]any); return l }
func textOf(value any) string   { s, _ := value.(string); return s }

// A document is a whole description, in the types of call.Args.
type document object

func parseDocument(data []byte) (document, error) {
	var root any
	if json.Valid(data) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&root); err != nil {
			return nil, err
		}
	} else {
		var tree yaml.Node
		if err := yaml.Unmarshal(data, &tree); err != nil {
			return nil, fmt.Errorf("it is neither JSON nor YAML: %w", err)
		}
		root = anchors{}.value(&tree)
	}
	d := document(objectOf(root))
	if !d.swagger() && !strings.HasPrefix(fmt.Sprint(d["openapi"]), "3") {
		return nil, errors.New("it is not an OpenAPI description: it has neither `openapi: 3.x` nor `swagger: 2.0`")
	}
	return d, nil
}

func (d document) swagger() bool { return strings.HasPrefix(fmt.Sprint(d["swagger"]), "2") }

// anchors holds the values of the YAML anchors that have been read whole, so an alias cannot make a loop.
type anchors map[*yaml.Node]any

func (a anchors) value(n *yaml.Node) (value any) {
	switch n.Kind {
	case yaml.DocumentNode:
		return a.value(n.Content[0])
	case yaml.AliasNode:
		return a[n.Alias]
	case yaml.MappingNode:
		value = a.mapping(n)
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = a.value(item)
		}
		value = list
	default:
		value = scalar(n)
	}
	if n.Anchor != "" {
		a[n] = value
	}
	return value
}

func (a anchors) mapping(n *yaml.Node) object {
	own, merged := object{}, object{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], a.value(n.Content[i+1])
		if key.ShortTag() != "!!merge" {
			own[key.Value] = value
			continue
		}
		for _, source := range append(listOf(value), value) {
			maps.Copy(merged, objectOf(source))
		}
	}
	maps.Copy(merged, own)
	return merged
}

// scalar keeps a number's digits, and leaves a date as the text that it is in JSON.
func scalar(n *yaml.Node) any {
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		return nil
	case tag == "!!bool":
		return strings.EqualFold(n.Value, "true")
	case (tag == "!!int" || tag == "!!float") && isNumber(n.Value):
		return json.Number(n.Value)
	}
	return n.Value
}

func isNumber(s string) bool {
	return s != "" && (s[0] == '-' || '0' <= s[0] && s[0] <= '9') && s == strings.TrimSpace(s) && json.Valid([]byte(s))
}

// lookUp returns what a reference points to, or nil.
func (d document) lookUp(ref string) any {
	pointer, local := strings.CutPrefix(ref, "#/")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil {
		return nil
	}
	var at any = object(d)
	for step := range strings.SplitSeq(pointer, "/") {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(listOf(at)) {
			at = listOf(at)[i]
		} else {
			at = objectOf(at)[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		}
	}
	return at
}

// resolve follows the references from a path item, a parameter or a request body.
func (d document) resolve(value any) (object, error) {
	const maxHops = 20
	for range maxHops {
		ref, ok := objectOf(value)["$ref"].(string)
		if !ok {
			return objectOf(value), nil
		}
		if !strings.HasPrefix(ref, "#") {
			return nil, fmt.Errorf("the reference %q leads outside the file; bundle the description into one file", ref)
		}
		if value = d.lookUp(ref); value == nil {
			return nil, fmt.Errorf("the reference %q leads nowhere", ref)
		}
	}
	return nil, errors.New("its references form a loop")
}
