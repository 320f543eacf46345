package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/remit/remit/internal/text"
)

// MaxFileSize is the size of the largest policy file, in bytes.
const MaxFileSize = 256 << 10

const maxNesting = 32

// A position is a place in a policy file.
type position struct {
	file         string
	line, column int
}

func positionOf(file string, t *token.Token) position {
	if t == nil || t.Position == nil {
		return position{file, 1, 1}
	}
	return position{file, t.Position.Line, t.Position.Column}
}

func (p *position) locate(at position) { *p = at }

func (p position) errorf(format string, args ...any) error {
	return errors.New(text.Line(fmt.Sprintf("%s:%d:%d: ", p.file, p.line, p.column) + fmt.Sprintf(format, args...)))
}

// parse turns a YAML or JSON file into the syntax tree of its one document.
func parse(file string, data []byte) (ast.Node, error) {
	source, err := sourceText(file, data)
	if err != nil {
		return nil, err
	}
	tokens := lexer.Tokenize(source)
	if deep := tooDeep(tokens); deep != nil {
		return nil, positionOf(file, deep).errorf("this is nested more than %d deep", maxNesting)
	}
	tree, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey()) // the decoder reports those
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, positionOf(file, syntax.GetToken()).errorf(
			"%s; check the indentation and brackets, and quote text that holds any of : # * ! { [", syntax.GetMessage())
	} else if err != nil {
		return nil, positionOf(file, nil).errorf("%v", err)
	}
	var body ast.Node
	for _, doc := range tree.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, positionOf(file, doc.Body.GetToken()).errorf("a second YAML document starts here; merge the two, or use extends")
		}
		body = doc.Body
	}
	if body == nil {
		return nil, positionOf(file, nil).errorf(`the file is empty; to start from the built-in policy, write "extends: default"`)
	}
	return body, nil
}

func sourceText(file string, data []byte) (string, error) {
	if len(data) > MaxFileSize {
		return "", positionOf(file, nil).errorf("the file is larger than %d KiB; split it, with extends", MaxFileSize>>10)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return "", positionOf(file, nil).errorf("%v", err)
	}
	if json.Valid(data) {
		data = bytes.ReplaceAll(data, []byte("\t"), []byte(" ")) // JSON may indent with tabs, and YAML may not
	}
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if i := strings.IndexAny(source, "\x00\uFFFD"); i >= 0 {
		line := source[strings.LastIndexByte(source[:i], '\n')+1 : i]
		at := position{file, strings.Count(source[:i], "\n") + 1, utf8.RuneCountInString(line) + 1}
		return "", at.errorf("this is not UTF-8 text; save the file as UTF-8")
	}
	return source, nil
}

// tooDeep finds where nesting passes the limit, before the parser spends quadratic time on it.
func tooDeep(tokens token.Tokens) *token.Token {
	brackets, dashes := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		default:
			dashes = 0
		}
		if brackets+dashes > maxNesting {
			return t
		}
	}
	return nil
}

// suggest ends a message about a wrong word with the likely fix.
func suggest(word string, valid []string) string {
	if nearest := text.Nearest(word, valid); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of " + strings.Join(valid, ", ")
}
