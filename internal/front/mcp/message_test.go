package mcp

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func nested(depth int) string {
	return `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":` + strings.Repeat("[", depth-2) + strings.Repeat("]", depth-2) + `}}`
}

var refusedMessages = map[string]string{
	`{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/call"}`:                                                   "duplicate",
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"arguments":{"a":1,"\u0061":2}}}`:                         "duplicate",
	`{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call"}`:                                                   "only in case",
	`{"jsonrpc":"2.0","id":1,"method":"ping","method\u0000":"tools/call"}`:                                             "only in case",
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{},"paramſ":{}}`:                                           "only in case",
	`{"jsonrpc":"2.0","ıd":1,"method":"ping"}`:                                                                         "only in case",
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","NAME":"b"}}`:                                  "only in case",
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"tas\u212a":{}}}`:                                         "only in case",
	`{"jsonrpc":"2.0","id":1,"method":"Tools/Call"}`:                                                                   "only in case",
	`{"jsonrpc":"2.0","id":1,"method":" resources / read\t"}`:                                                          "only in case",
	`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"ResourceSubscriptions":[]}}}`: "only in case",
	"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"a\xff\"}":                                                              "UTF-8",
	`{"jsonrpc":"2.0","id":1,"method":"\ud800"}`:                                                                       "surrogate",
	`[{"jsonrpc":"2.0","id":1,"method":"ping"}]`:                                                                       "batches",
	`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"a"}}`:                                                    "needs an id",
	`{"jsonrpc":"2.0","id":null,"method":"tools/call"}`:                                                                "neither a string",
	`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`:                                                                       "neither a string",
	`{"jsonrpc":"2.0","id":1,"method":"ping"} {"jsonrpc":"2.0","id":2,"method":"ping"}`:                                "more text",
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","result":{}}`:                                                       "both a method",
	`{"jsonrpc":"2.0","id":1,"method":["tools/call"]}`:                                                                 "not a name",
	`{"jsonrpc":"2.0","id":1,"result":{},"error":{}}`:                                                                  "either a result",
	`{"id":1,"method":"ping"}`:                                                                                         "jsonrpc",
	`"ping"`:                                                                                                           "not a JSON object",
	nested(201):                                                                                                        "nested more than 200",
}

func TestAmbiguousMessagesAreRefused(t *testing.T) {
	for raw, want := range refusedMessages {
		if _, err := parseFromClient([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s: got %v, want %q", raw, err, want)
		}
	}
	if _, err := parseFromClient([]byte(nested(200))); err != nil {
		t.Errorf("at the nesting limit: %v", err)
	}
}

func TestServersMayCutAnEmojiInHalf(t *testing.T) {
	if _, err := parseFromServer([]byte(`{"jsonrpc":"2.0","id":1,"result":{"text":"\ud83d"}}`)); err != nil {
		t.Error(err)
	}
}

func TestIDKeys(t *testing.T) {
	seen := map[idKey]bool{"": true}
	for _, spellings := range [][]string{
		{`1`, `1.0`, `1e0`, `10E-1`}, {`0`, `-0`, `0.0`, `-0.0`}, {`"1"`, `"\u0031"`}, {`""`},
		{`9007199254740992`}, {`9007199254740993`},
	} {
		key := keyOf([]byte(spellings[0]))
		if seen[key] {
			t.Errorf("%s has the key %q, which is taken", spellings[0], key)
		}
		seen[key] = true
		for _, id := range spellings {
			if got := keyOf([]byte(id)); got != key {
				t.Errorf("%s has the key %q, want %q", id, got, key)
			}
		}
	}
}

func TestEditingKeepsOtherMembers(t *testing.T) {
	m, err := parse([]byte(`{"jsonrpc":"2.0", "x": [1e999] ,"id":1,"result":{"n":12345678901234567890123,"a":1,"b":2}}`))
	if err != nil {
		t.Fatal(err)
	}
	got := m.withBody(m.body.with("a", nil).with("b", []byte("3")).with("c", null))
	if want := `{"jsonrpc":"2.0","x":[1e999],"id":1,"result":{"n":12345678901234567890123,"b":3,"c":null}}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestOutlineFindsTheID(t *testing.T) {
	for raw, want := range map[string]string{
		`{"result":{"id":2,"a":["}\"",{"id":3}]},"jsonrpc":"2.0","id":7}`: `7`,
		`{"id":"a\\","params":{"cut":"sho`:                                `"a\\"`,
		`{"id":1,"id":2}`:                                                 ``,
		`[{"id":1}]`:                                                      ``,
		`log {"id":1}`:                                                    ``,
	} {
		if got := outlineOf([]byte(raw)).envelope().get("id"); string(got) != want {
			t.Errorf("%s: got %s, want %s", raw, got, want)
		}
	}
}

// FuzzParse holds the parser against encoding/json, which ignores case and keeps the last duplicate: whatever
// is accepted must be the same call to both.
func FuzzParse(f *testing.F) {
	for raw := range refusedMessages {
		f.Add([]byte(raw))
	}
	f.Add([]byte(`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"n","arguments":{"a":[1,{}]}}}`))
	f.Add([]byte(`{"result":{"tools":[{"name":"a"}, 2]},"jsonrpc":"2.0","id":1.0}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		before := slices.Clone(raw)
		id := outlineOf(raw).envelope().get("id")
		m, err := parseFromClient(raw)
		if !bytes.Equal(raw, before) {
			t.Fatal("parsing changed the message")
		}
		if err != nil {
			if reply := newError(id, codeInvalid, refusedMessage(err)); !json.Valid(reply) || bytes.ContainsAny(reply, "\r\n") {
				t.Fatalf("the refusal is not one line of JSON: %q", reply)
			}
			return
		}
		if keyOf(id) != m.key && len(raw) < maxOutline {
			t.Fatalf("the outline has the id %s, and the message %s", id, m.id())
		}
		var lax struct {
			ID, Params json.RawMessage
			Method     string
		}
		if err := json.Unmarshal(raw, &lax); err != nil || lax.Method != m.method || keyOf(lax.ID) != m.key {
			t.Fatalf("read as %q %s, but by encoding/json as %+v (%v)", m.method, m.id(), lax, err)
		}
		var params struct{ Name, Arguments json.RawMessage }
		if m.method == methodCallTool && json.Unmarshal(lax.Params, &params) == nil {
			laxBody := object{{"name", params.Name}, {"arguments", params.Arguments}}
			if m.body.text("name") != laxBody.text("name") || !bytes.Equal(m.body.get("arguments"), laxBody.get("arguments")) {
				t.Fatalf("encoding/json reads another call: %s", laxBody.encode())
			}
		}
		if again, err := parseFromClient(m.withBody(m.body)); err != nil && m.envelope.get("error") == nil {
			t.Fatalf("does not survive rewriting: %v", err)
		} else if err == nil && (again.key != m.key || again.method != m.method) {
			t.Fatalf("rewritten as %s", again.raw)
		}
	})
}

func BenchmarkParseResult(b *testing.B) {
	for name, size := range map[string]int{"small": 100, "100KB": 100 << 10, "8MB": 8 << 20} {
		raw := newToolError([]byte("1"), strings.Repeat("some text ", size/10), false)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := parseFromServer(raw); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
