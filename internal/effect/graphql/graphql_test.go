package graphql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/remit/remit/internal/call"
)

func TestFields(t *testing.T) {
	const both = "query Show {a} mutation Drop {b}"
	for _, c := range []struct {
		request Request
		want    string
	}{
		{Request{Document: "\ufeff# mutation {b}\r\n{x: a(note: \"mutation\")}"}, `query a{"note":"mutation"}`},
		{Request{Document: both, Operation: "Show"}, "query a{}"},
		{Request{Document: both, Operation: "Drop"}, "mutation b{}"},
		{Request{Document: both, Operation: "Drop", OrFirst: true}, "query a{} mutation b{}"},
		{Request{Document: both, Operation: "show"}, "query a{} mutation b{}"},
		{Request{Document: "query A {a} mutation A {b}", Operation: "A"}, "query a{} mutation b{}"},
		{Request{Document: "query A {...F} mutation B {... on M {...F}} fragment F on M {b ...F}"}, "query b{} mutation b{}"},
		{
			Request{Document: "mutation($n: Int = 1, $to: ID) {pay(n: $n, to: [$to], x: {y: 1.50}) @skip(if: true)}", Variables: map[string]any{"to": "a"}},
			`mutation pay{"n":1,"to":["a"],"x":{"y":1.50}}`,
		},
		{Request{Document: "{a(x: [$v, $v, $v])}", Variables: map[string]any{"v": strings.Repeat("x", maxRepeated)}}, "error"},
		{Request{Document: ""}, "error"},
		{Request{Document: "{...Missing}"}, "error"},
		{Request{Document: "type Query {a: Int}"}, "error"},
		{Request{Document: strings.Repeat("{a", 100_000)}, "error"},
	} {
		fields, err := Fields(c.request)
		var got []string
		for _, f := range fields {
			got = append(got, fmt.Sprintf("%s %s%s", f.Kind, f.Name, call.Text(f.Arguments)))
		}
		if err != nil {
			got = append(got, "error")
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%.80s: got %q (%v), want %s", c.request.Document, got, err, c.want)
		}
	}
}

func FuzzFields(f *testing.F) {
	f.Add(`query A($a: [Int] = [1]) {...F x: y(a: $a, b: {c: -1e3, d: """e"""})} fragment F on Q {... {z ...F}}`, "A")
	f.Fuzz(func(t *testing.T, document, operation string) {
		fields, err := Fields(Request{Document: document, Operation: operation})
		if (err == nil) == (len(fields) == 0) {
			t.Errorf("%d fields, and the error %v", len(fields), err)
		}
		for _, field := range fields {
			if _, err := call.ParseJSON(call.CanonicalJSON(field.Arguments)); err != nil && !strings.Contains(err.Error(), "deep") {
				t.Error(err)
			}
		}
	})
}
