package ledger

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/remit/remit/internal/call"
)

// A writer builds JSON, member by member. Keys are written as they are given.
type writer struct{ out []byte }

// next separates what comes next from what came before.
func (w *writer) next() {
	if n := len(w.out); n > 0 && w.out[n-1] != '{' && w.out[n-1] != '[' && w.out[n-1] != ':' {
		w.out = append(w.out, ',')
	}
}

func (w *writer) key(name string) *writer {
	w.next()
	w.out = append(append(append(w.out, '"'), name...), '"', ':')
	return w
}

func (w *writer) open(bracket byte) {
	w.next()
	w.out = append(w.out, bracket)
}

func (w *writer) close(bracket byte) { w.out = append(w.out, bracket) }

func (w *writer) text(s string) {
	w.next()
	w.out, _ = jsontext.AppendQuote(w.out, s) // it mends invalid UTF-8, which is all that it reports
}

// term writes a member whose value is a fixed word, which needs no escapes.
func (w *writer) term(name, word string) {
	w.key(name)
	w.out = append(append(append(w.out, '"'), word...), '"')
}

// optional writes a member unless its text is empty.
func (w *writer) optional(name, s string) {
	if s != "" {
		w.key(name).text(s)
	}
}

// list writes a member unless its list is empty.
func list[T ~string](w *writer, name string, items []T) {
	if len(items) == 0 {
		return
	}
	w.key(name).open('[')
	for _, item := range items {
		w.text(string(item))
	}
	w.close(']')
}

// value writes anything that call.CanonicalJSON can, and the usual arguments quickly.
func (w *writer) value(v any) {
	switch v := v.(type) {
	case string:
		w.text(v)
		return
	case json.Number:
		if jsontext.Value(v).Kind() == '0' {
			w.next()
			w.out = append(w.out, v...)
			return
		}
	case map[string]any:
		if v != nil {
			w.object(v)
			return
		}
	}
	w.next()
	w.out = append(w.out, call.CanonicalJSON(v)...)
}

func (w *writer) object(members map[string]any) {
	names := slices.AppendSeq(make([]string, 0, 8), maps.Keys(members))
	slices.Sort(names)
	w.open('{')
	for _, name := range names {
		w.text(name)
		w.out = append(w.out, ':')
		w.value(members[name])
	}
	w.close('}')
}
