package openapi

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const maxPath = 8 << 10

var errNoOperation = errors.New("its method and path match no operation in the API's description")

// routes are the operations, by method.
type routes map[string][]*operation

// A match is the operation that a request is for.
type match struct {
	*operation
	path   string            // not escaped
	values map[string]string // of the path's variables
}

// match finds the one operation that any server would take a request for. Servers differ on letter case and on a
// suffix such as .json, so a path is refused if overlooking those would give it to another operation.
func (all routes) match(method, escapedPath string) (*match, error) {
	segments, err := splitPath(escapedPath)
	if err != nil {
		return nil, err
	}
	var best *match
	for _, o := range all[method] {
		if values, ok := o.template.match(segments); ok && (best == nil || o.template.narrows(best.template)) {
			best = &match{operation: o, path: "/" + strings.Join(segments, "/"), values: values}
		}
	}
	if best == nil {
		return nil, errNoOperation
	}
	for _, o := range all[method] {
		if o != best.operation && o.template.resembles(segments) && !best.template.narrows(o.template) {
			return nil, fmt.Errorf("its path could be meant for %s or for %s", best.name, o.name)
		}
	}
	if !best.template.dividesOneWay(segments, best.values) {
		return nil, errors.New("its path can be divided among the parameters in more than one way")
	}
	return best, nil
}

var escape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[[:xdigit:]]{2}`) })

// splitPath decodes a path's segments. It refuses whatever some server or proxy would take for structure.
func splitPath(escaped string) ([]string, error) {
	if len(escaped) > maxPath {
		return nil, fmt.Errorf("its path is longer than the limit of %d KiB", maxPath>>10)
	}
	segments := strings.Split(strings.TrimPrefix(escaped, "/"), "/")
	for i, raw := range segments {
		s, err := url.PathUnescape(raw)
		switch {
		case err != nil, !utf8.ValidString(s), strings.ContainsFunc(s, unicode.IsControl):
			return nil, errors.New("its path is not plain UTF-8 text")
		case s == "" && i < len(segments)-1, s != "" && strings.Trim(s, ". ") == "":
			return nil, errors.New("its path has an empty segment or a dot segment")
		case strings.ContainsAny(s, `/\;?#`), escape().MatchString(s), s != strings.TrimSpace(s):
			return nil, errors.New(`a segment of its path holds / \ ; ? or #, is escaped twice, or has a space at one end, which servers read in different ways`)
		}
		segments[i] = s
	}
	return segments, nil
}

// A template is a path with variables, such as /books/{id}.
type template []segment

// A segment is fixed text, a variable, or a mix of them such as {name}:cancel.
type segment struct {
	fixed []string // the text around the variables; one more than there are of those
	names []string
	// For a mix, whose variables take as much as they can, or as little; and in any letter case.
	greedy, lazy, folded *regexp.Regexp
}

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^{}]+\}`) })

func parseTemplate(path string) template {
	var t template
	for text := range strings.SplitSeq(path[1:], "/") {
		s := segment{fixed: variable().Split(text, -1)}
		for _, name := range variable().FindAllString(text, -1) {
			s.names = append(s.names, name[1:len(name)-1])
		}
		if len(s.names) > 0 && s.rank() > 0 {
			s.greedy, s.lazy, s.folded = s.compile("", "(.+)"), s.compile("", "(.+?)"), s.compile("(?i)", ".+")
		}
		t = append(t, s)
	}
	return t
}

func (s *segment) compile(flags, wildcard string) *regexp.Regexp {
	quoted := make([]string, len(s.fixed))
	for i, text := range s.fixed {
		quoted[i] = regexp.QuoteMeta(strings.ToValidUTF8(text, "?"))
	}
	return regexp.MustCompile(flags + "^" + strings.Join(quoted, wildcard) + "$")
}

// rank is higher for a segment that fixes more.
func (s *segment) rank() int {
	if len(s.names) == 0 {
		return math.MaxInt
	}
	return len(strings.Join(s.fixed, "")) + len(s.names) - 1
}

func (t template) variables() []string {
	var names []string
	for _, s := range t {
		names = append(names, s.names...)
	}
	return names
}

func (t template) match(segments []string) (map[string]string, bool) {
	return t.divide(segments, func(s *segment) *regexp.Regexp { return s.greedy })
}

func (t template) dividesOneWay(segments []string, values map[string]string) bool {
	other, _ := t.divide(segments, func(s *segment) *regexp.Regexp { return s.lazy })
	return maps.Equal(values, other)
}

func (t template) divide(segments []string, pattern func(*segment) *regexp.Regexp) (map[string]string, bool) {
	if len(segments) != len(t) {
		return nil, false
	}
	values := map[string]string{}
	for i, text := range segments {
		s, found := &t[i], []string{text, text}
		if s.greedy != nil {
			found = pattern(s).FindStringSubmatch(text)
		}
		if found == nil || len(s.names) == 0 && text != s.fixed[0] || len(s.names) > 0 && text == "" {
			return nil, false
		}
		for j, name := range s.names {
			if earlier, repeated := values[name]; repeated && earlier != found[j+1] {
				return nil, false
			}
			values[name] = found[j+1]
		}
	}
	return values, true
}

// resembles reports whether a lenient server could match the path to the template.
func (t template) resembles(segments []string) bool {
	if len(segments) != len(t) {
		return false
	}
	for i, text := range segments {
		bare := text
		if i == len(segments)-1 {
			bare = strings.TrimSuffix(text, path.Ext(text))
		}
		if !t[i].resembles(text) && !t[i].resembles(bare) {
			return false
		}
	}
	return true
}

func (s *segment) resembles(text string) bool {
	switch {
	case s.folded != nil:
		return s.folded.MatchString(text)
	case len(s.names) > 0:
		return text != ""
	}
	return strings.EqualFold(text, s.fixed[0])
}

// narrows reports whether t fixes more than another template of its length somewhere, and less nowhere.
func (t template) narrows(other template) bool {
	gains := make([]int, len(t))
	for i := range t {
		gains[i] = t[i].rank() - other[i].rank()
	}
	return slices.Min(gains) >= 0 && slices.Max(gains) > 0
}
