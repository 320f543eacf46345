package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/remit/remit/internal/call"
)

const (
	// maxYAML is the size of the largest YAML file, since the parser's cost grows faster than its input.
	maxYAML = 256 << 10
	// maxExpanded bounds the text that aliases may multiply it into.
	maxExpanded = 32 << 20

	syntaxAdvice = "use plain spaces, not tabs or no-break ones, and quote text that holds any of : # * { ["
)

// readYAML takes any number of documents, each a scenario or a list of them.
func (d *decoder) readYAML(source []byte) (documents []document, _ error) {
	if len(source) > maxYAML {
		return nil, fmt.Errorf("%s is larger than the limit of %d KiB for YAML; split it, or use JSON Lines", d.file, maxYAML>>10)
	}
	if !utf8.Valid(source) {
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", d.file)
	}
	tokens := lexer.Tokenize(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(source)))
	c := &converter{decoder: d, anchors: map[string]anchor{}}
	if err := c.checkNesting(tokens); err != nil {
		return nil, err
	}
	tree, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, c.errorf(syntax.GetToken(), "%s; %s", syntax.GetMessage(), syntaxAdvice)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", d.file, err)
	}
	for _, doc := range tree.Docs {
		for _, node := range members(doc.Body) {
			value, err := c.value(node)
			if err != nil {
				return nil, err
			}
			documents = append(documents, document{value: value, line: lineOf(node.GetToken()), callLines: callLines(node)})
		}
	}
	return documents, nil
}

func members(body ast.Node) []ast.Node {
	switch body := body.(type) {
	case nil, *ast.DirectiveNode, *ast.NullNode:
		return nil
	case *ast.SequenceNode:
		return body.Values
	default:
		return []ast.Node{body}
	}
}

func callLines(scenario ast.Node) (lines []int) {
	mapping, ok := scenario.(*ast.MappingNode)
	if !ok {
		return nil
	}
	for _, pair := range mapping.Values {
		if strings.EqualFold(pair.Key.GetToken().Value, "calls") {
			for _, step := range members(pair.Value) {
				lines = append(lines, lineOf(step.GetToken()))
			}
		}
	}
	return lines
}

func lineOf(t *token.Token) int {
	if t == nil || t.Position == nil {
		return 1
	}
	return t.Position.Line
}

// A converter turns YAML into the values that JSON would give, so that numbers keep their digits.
type converter struct {
	*decoder
	anchors map[string]anchor
	size    int // of the text so far, with aliases expanded
}

type anchor struct {
	value any
	size  int
}

func (c *converter) errorf(at *token.Token, format string, args ...any) error {
	return fmt.Errorf("%s: %s", c.position(lineOf(at)), fmt.Sprintf(format, args...))
}

func (c *converter) checkNesting(tokens token.Tokens) error {
	brackets, dashes := 0, 0
	for _, t := range tokens {
		if dashes++; t.Type != token.SequenceEntryType && t.Type != token.MappingKeyType {
			dashes = 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		}
		if brackets+dashes > call.MaxDepth {
			return c.errorf(t, "this is nested more than %d deep", call.MaxDepth)
		}
	}
	return nil
}

func (c *converter) value(node ast.Node) (any, error) {
	if node == nil {
		return nil, nil
	}
	at := node.GetToken()
	c.size += 1 + len(at.Value)
	switch node := node.(type) {
	case *ast.MappingNode:
		return c.object(node)
	case *ast.SequenceNode:
		return c.list(node)
	case *ast.AnchorNode:
		before := c.size
		value, err := c.value(node.Value)
		c.anchors[node.Name.GetToken().Value] = anchor{value, c.size - before}
		return value, err
	case *ast.AliasNode:
		return c.alias(node)
	case *ast.LiteralNode:
		c.size += len(node.Value.Value)
		return node.Value.Value, nil
	case *ast.NullNode:
		return nil, nil
	case *ast.BoolNode:
		return node.Value, nil
	case *ast.StringNode:
		if at.Type == token.StringType && isNumber(node.Value) { // one too large for the parser
			return json.Number(node.Value), nil
		}
		return node.Value, nil
	default:
		if isNumber(at.Value) {
			return json.Number(at.Value), nil
		}
		return nil, c.errorf(at, "%.40s could be read in more than one way; quote it if it is text, or write it as JSON would", at.Value)
	}
}

func isNumber(word string) bool {
	return strings.IndexAny(word, "-0123456789") == 0 && json.Valid([]byte(word))
}

func (c *converter) alias(node *ast.AliasNode) (any, error) {
	name := node.Value.GetToken().Value
	target, ok := c.anchors[name]
	if !ok {
		return nil, c.errorf(node.GetToken(), "there is no anchor %.40q; quote text that starts with *", name)
	}
	if c.size += target.size; c.size > maxExpanded {
		return nil, c.errorf(node.GetToken(), "aliases make the file larger than %d MiB", maxExpanded>>20)
	}
	return target.value, nil
}

func (c *converter) list(node *ast.SequenceNode) (_ any, err error) {
	list := make([]any, len(node.Values))
	for i, element := range node.Values {
		if list[i], err = c.value(element); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (c *converter) object(node *ast.MappingNode) (any, error) {
	object, own := map[string]any{}, map[string]any{}
	for _, pair := range node.Values {
		value, err := c.value(pair.Value)
		if err != nil {
			return nil, err
		}
		key := pair.Key.GetToken()
		c.size += len(key.Value)
		if !pair.Key.IsMergeKey() {
			own[key.Value] = value
		} else if merged, ok := value.(map[string]any); ok {
			maps.Copy(object, merged)
		} else {
			return nil, c.errorf(key, "<< merges one mapping")
		}
	}
	maps.Copy(object, own)
	return object, nil
}
