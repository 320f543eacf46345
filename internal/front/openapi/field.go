package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/remit/remit/internal/call"
)

const maxNesting = 32

// A field is what a query or a form gives under one name: values or, with names like item[0][price], more fields.
type field struct {
	values []any // text, or an uploaded file
	fields map[string]*field
}

// add files a value under a name. Brackets in the name lead to inner fields, unless it is declared with them.
func (f *field) add(name string, value any, declared func(string) bool) error {
	if !utf8.ValidString(name) || !utf8.ValidString(textOf(value)) {
		return errors.New("is not UTF-8")
	}
	steps := []string{name}
	if first, rest, nested := strings.Cut(name, "["); nested && !declared(name) {
		steps = append([]string{first}, strings.Split(strings.TrimSuffix(rest, "]"), "][")...)
		if !strings.HasSuffix(rest, "]") || len(steps) > maxNesting || strings.ContainsAny(strings.Join(steps, ""), "[]") {
			return fmt.Errorf("has the malformed name %.60q", name)
		}
	}
	for _, step := range steps {
		if f.fields == nil {
			f.fields = map[string]*field{}
		}
		if f.fields[step] == nil {
			f.fields[step] = &field{}
		}
		f = f.fields[step]
	}
	f.values = append(f.values, value)
	return nil
}

// read gives a field the type that its schema declares. Text that does not fit stays text, for the schema to refuse.
func (f *field) read(s shape, separator string) (any, error) {
	switch unnumbered := f.fields[""]; {
	case f.fields != nil && f.values != nil, unnumbered != nil && (len(f.fields) > 1 || unnumbered.fields != nil):
		return nil, errors.New("is given in two ways, or in one that servers read differently")
	case unnumbered != nil:
		return readList(unnumbered.values, s.items())
	case f.fields["0"] != nil && s.may("array"):
		return f.readNumbered(s.items())
	case f.fields != nil:
		return f.readObject(s, nil)
	case len(f.values) > 1 && (separator != "" || !s.may("array")):
		return nil, errors.New("is repeated")
	case !s.may("array"), len(f.values) == 1 && s.may("string") && (separator == "" || !strings.Contains(textOf(f.values[0]), separator)):
		return readValue(f.values[0], s)
	case separator == "" || textOf(f.values[0]) == "":
		return readList(f.values, s.items())
	}
	var items []any
	for item := range strings.SplitSeq(textOf(f.values[0]), separator) {
		items = append(items, item)
	}
	return readList(items, s.items())
}

func (f *field) readObject(s shape, encoding object) (object, error) {
	value := object{}
	for name, inner := range f.fields {
		var err error
		if value[name], err = inner.read(s.field(name), separator(objectOf(encoding[name]))); err != nil {
			return nil, fmt.Errorf("has a field %.60q that %w", name, err)
		}
	}
	return value, nil
}

func (f *field) readNumbered(items shape) (_ any, err error) {
	list := make([]any, len(f.fields))
	for i := range list {
		item := f.fields[strconv.Itoa(i)]
		if item == nil {
			return nil, errors.New("has a gap in its numbering")
		}
		if list[i], err = item.read(items, ""); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func readList(values []any, items shape) (_ any, err error) {
	list := make([]any, len(values))
	for i, value := range values {
		if list[i], err = readValue(value, items); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func readValue(value any, s shape) (any, error) {
	switch text := textOf(value); {
	case isNumber(text) && (s.may("number") || s.may("integer") && !strings.ContainsAny(text, ".eE")): // many would read 1e3 as 1
		return json.Number(text), nil
	case (text == "true" || text == "false") && s.may("boolean"):
		return text == "true", nil
	case strings.HasPrefix(text, "{") && s.may("object"):
		return parseJSON(text)
	}
	return value, nil
}

func parseJSON(text string) (any, error) {
	value, err := call.ParseJSON([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("is not JSON that reads one way: %w", err)
	}
	return value, nil
}
