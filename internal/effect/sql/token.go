package sql

import (
	"iter"
	"slices"
	"strings"

	"github.com/remit/remit/internal/text"
)

type kind uint8

const (
	nothing kind = iota // past either end of a statement
	word
	quotedName
	literal // a string
	number
	symbol
)

type token struct {
	text string // as written, without its quotes
	// key is a symbol, or a word in lower case. It is empty for anything that cannot be a keyword.
	key   string
	inner int32 // for an opening parenthesis, how many tokens lie before its partner
	kind  kind
	glued bool // no space or comment comes before it
}

func (t token) is(keys ...string) bool { return slices.Contains(keys, t.key) }
func (t token) in(heading string) bool { return known()[heading][t.key] }
func (t token) isName() bool           { return t.kind == word || t.kind == quotedName }

// tokens are a statement or a part of one. Searches stay outside parentheses.
type tokens []token

func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (ts tokens) from(i int) tokens { return ts[min(i, len(ts)):] }

// next returns the index after the token at i, or after the whole parenthesis that opens there.
func (ts tokens) next(i int) int {
	if t := ts.at(i); t.key == "(" {
		return min(i+int(t.inner)+2, len(ts))
	}
	return i + 1
}

// inside returns what lies in the parenthesis that opens at i, if one does.
func (ts tokens) inside(i int) tokens {
	return ts.from(i + 1)[:min(int(ts.at(i).inner), len(ts.from(i+1)))]
}

func (ts tokens) starts(keys ...string) bool {
	for i, key := range keys {
		if ts.at(i).key != key {
			return false
		}
	}
	return true
}

// skip drops any of the keys from the start.
func (ts tokens) skip(keys ...string) tokens {
	for ts.at(0).is(keys...) {
		ts = ts[1:]
	}
	return ts
}

// find returns the index of the first of the keys, or the length if there is none.
func (ts tokens) find(keys ...string) int {
	for i := 0; i < len(ts); i = ts.next(i) {
		if ts[i].is(keys...) {
			return i
		}
	}
	return len(ts)
}

func (ts tokens) has(keys ...string) bool      { return ts.find(keys...) < len(ts) }
func (ts tokens) before(keys ...string) tokens { return ts[:ts.find(keys...)] }
func (ts tokens) after(keys ...string) tokens  { return ts.from(ts.find(keys...) + 1) }

// hasPhrase reports whether the keys occur one after another.
func (ts tokens) hasPhrase(keys ...string) bool {
	for i := 0; i < len(ts); i = ts.next(i) {
		if ts[i:].starts(keys...) {
			return true
		}
	}
	return false
}

func (ts tokens) split(separators ...string) iter.Seq[tokens] {
	return func(yield func(tokens) bool) {
		for rest := ts; len(rest) > 0; {
			i := rest.find(separators...)
			if !yield(rest[:i]) {
				return
			}
			rest = rest.from(i + 1)
		}
	}
}

// name reads a name of one or more parts from the start, and returns it with the number of its tokens.
// SQLite takes a string for a name, and SQL Server leaves out a default schema, as in shop..orders.
func (ts tokens) name() (name string, length int) {
	isPart := func(t token) bool { return t.isName() || t.kind == literal }
	if !isPart(ts.at(0)) {
		return "", 0
	}
	if ts.at(1).key != "." {
		return ts[0].text, 1
	}
	parts := []string{ts[0].text}
	for length = 1; ts.at(length).key == "."; {
		// MySQL's @a. INTO is a variable and then a keyword.
		if length++; isPart(ts.at(length)) && !ts[length].in("clauses") && !ts[length].in("run on") {
			parts = append(parts, ts[length].text)
			length++
		}
	}
	return strings.Join(parts, "."), length
}

// names reads the name at the start of each item of a list.
func (ts tokens) names() []string {
	var names []string
	for item := range ts.split(",") {
		if name, n := item.skip("only").name(); n > 0 {
			names = append(names, name)
		}
	}
	return names
}

// firstLiteral returns the first string, at any depth among the first few tokens.
func (ts tokens) firstLiteral() (string, bool) {
	for _, t := range ts[:min(len(ts), 8)] {
		if t.kind == literal {
			return t.text, true
		}
	}
	return "", false
}

// String spells the start of the tokens for a person.
func (ts tokens) String() string {
	var b strings.Builder
	for i, t := range ts[:min(len(ts), maxShown)] {
		if i > 0 && !t.glued {
			b.WriteByte(' ')
		}
		if t.kind == literal {
			b.WriteString("'" + text.Clip(t.text, maxShown) + "'")
		} else {
			b.WriteString(text.Clip(t.text, maxShown))
		}
	}
	return text.Clip(b.String(), maxShown)
}

// lower folds only ASCII, as servers do with keywords.
func lower(s string) string {
	for i := range len(s) {
		if s[i] >= 0x80 {
			return s
		}
	}
	return strings.ToLower(s)
}
