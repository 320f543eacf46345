package replay

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/remit/remit/internal/call"
)

// Parse reads the scenarios in a file's text, which is JSON Lines or YAML. The warnings are about keys that look
// misspelt.
func Parse(file string, source []byte) (scenarios []*Scenario, warnings []string, err error) {
	d := &decoder{file: file, ignored: map[string]bool{}}
	read := d.readYAML
	if isJSON(file, source) {
		read = d.readJSON
	}
	documents, err := read(source)
	if err != nil {
		return nil, nil, err
	}
	for _, doc := range documents {
		s, err := d.scenario(doc)
		if err != nil {
			return nil, nil, err
		}
		scenarios = append(scenarios, s)
	}
	if len(scenarios) == 0 {
		return nil, nil, fmt.Errorf("%s holds no scenarios", file)
	}
	return scenarios, d.warnings, nil
}

func isJSON(file string, source []byte) bool {
	switch strings.ToLower(filepath.Ext(file)) {
	case ".yaml", ".yml":
		return false
	case ".json", ".jsonl", ".ndjson":
		return true
	default:
		source = bytes.TrimSpace(source)
		return bytes.HasPrefix(source, []byte("{")) || bytes.HasPrefix(source, []byte("["))
	}
}

// readJSON takes values however they are laid out: one on each line, spread over several, or in a list.
func (d *decoder) readJSON(source []byte) (documents []document, _ error) {
	stream, line, counted := jsontext.NewDecoder(bytes.NewBuffer(source)), 1, 0
	for {
		start := len(source) - len(bytes.TrimLeft(source[stream.InputOffset():], " \t\r\n,"))
		line, counted = line+bytes.Count(source[counted:start], []byte("\n")), start

		var raw jsontext.Value
		var err error
		if kind := stream.PeekKind(); kind == ']' || kind == '[' && stream.StackDepth() == 0 {
			_, err = stream.ReadToken()
		} else if raw, err = stream.ReadValue(); err == nil {
			documents = append(documents, document{line: line})
			documents[len(documents)-1].value, err = call.ParseJSON(raw)
		}
		if errors.Is(err, io.EOF) {
			return documents, nil
		} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, fmt.Errorf("%s: the scenario that starts here is not valid JSON: %w", d.position(line), syntax.Err)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", d.position(line), err)
		}
	}
}
