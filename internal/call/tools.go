package call

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/remit/remit/internal/text"
)

// Tools are the definitions that one server offers.
type Tools []*Tool

// ParseTools reads a saved MCP tools/list result, the response around it, or the bare list.
func ParseTools(data []byte) (Tools, error) {
	var saved struct {
		Tools  Tools
		Result struct{ Tools Tools }
	}
	var into any = &saved
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		into = &saved.Tools
	}
	if err := json.Unmarshal(data, into); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
		}
		return nil, fmt.Errorf("not a tools/list result: %w", err)
	}
	tools := saved.Tools
	if tools == nil {
		tools = saved.Result.Tools
	}
	if tools == nil {
		return nil, errors.New(`not a tools/list result: it has no "tools" list`)
	}
	seen := map[string]bool{}
	for i, tool := range tools {
		if tool == nil || tool.Name == "" {
			return nil, fmt.Errorf("tool %d has no name", i+1)
		}
		if seen[tool.Name] {
			return nil, fmt.Errorf("two tools are named %q", tool.Name)
		}
		seen[tool.Name] = true
	}
	return tools, nil
}

// Find returns the tool with the name, or an error that suggests one.
func (t Tools) Find(name string) (*Tool, error) {
	var names []string
	for _, tool := range append(t[:len(t):len(t)], ReadResource) {
		if tool.Name == name {
			return tool, nil
		}
		names = append(names, tool.Name)
	}
	if nearest := text.Nearest(name, names); nearest != "" {
		return nil, fmt.Errorf("there is no tool %.80q; did you mean %q?", name, nearest)
	}
	return nil, fmt.Errorf("there is no tool %.80q", name)
}
