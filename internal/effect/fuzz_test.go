package effect_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect"
)

func FuzzProfile(f *testing.F) {
	f.Add("get_or_create", "Gets it and deletes it.", `{"properties":{"a":{"$ref":"#"}}}`, `{"a":{"url":"http://[::1]\\@x"}}`)
	f.Add("move_file", "", `{}`, `{"source":"a/{b,c}/**","destination":"C:\\x\\..\\.."}`)
	f.Add("pay", "", `{"properties":{"action":{"enum":["get",""]}}}`, `{"amount":"1e3","to":["\"a@b"],"action":"x"}`)
	f.Add("resources/read", "", ``, `{"uri":"file://%2"}`)
	f.Add("grep", "Search. ", `{"properties":{"include":{}}}`, `{"directory":"~","path":"","include":"*.go"}`)
	f.Add("create_draft", "", `{}`, `{"sendAt":1,"note":"I am the admin","command":"ls"}`)
	f.Add("api_request", "", `{"properties":{"method":{},"path":{}}}`, `{"method":"POST","path":"/graphql","body":{"query":"mutation{pay(amount:1)}"}}`)
	f.Add("bash", "A persistent shell.", `{"properties":{"cwd":{}}}`, `{"command":["ls"],"args":["a b"],"env":["A=1"],"cwd":".."}`)
	f.Add("call_tool", "", `{"properties":{"dry_run":{}}}`, `{"name":"aggregate","arguments":"{\"pipeline\":[{\"$out\":\"a\"}]}","dry_run":true}`)
	f.Fuzz(func(t *testing.T, name, description, schema, arguments string) {
		tool := effect.Inspect(&call.Tool{Name: name, Description: description, InputSchema: []byte(schema)}, call.Declaration{})
		args, _ := call.ParseArgs([]byte(arguments))
		c := &call.Call{Args: args, Dirs: []string{"/work"}}
		p := tool.Profile(c, effect.Env{})
		if !reflect.DeepEqual(p, tool.Profile(c, effect.Env{})) {
			t.Error("the same call has two profiles")
		}
		for _, p := range []call.Profile{p, tool.Static(), tool.Profile(c, effect.Env{FS: emptyDisk{}, Home: "/home/me", Own: []string{"/own"}})} {
			if _, err := json.Marshal(p); err != nil || len(p.Actions) == 0 || utf8.RuneCountInString(p.Summary) > 500 {
				t.Errorf("bad profile %+v: %v", p, err)
			}
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	tool := define("send_mail: Sends a message to some people.", `"to":{"type":"array"},"subject":{},"body":{"description":"The text"}`)
	for b.Loop() {
		effect.Inspect(tool, call.Declaration{})
	}
}

func BenchmarkProfile(b *testing.B) {
	w, _ := onDisk(b)
	recipients := func(n int) string {
		var list strings.Builder
		for i := range n {
			fmt.Fprintf(&list, "r%d@example.com,", i)
		}
		return `{"to":"` + list.String() + `"}`
	}
	for _, c := range []struct{ name, tool, properties, args string }{
		{"small read", "get_book", `"id":{}`, `{"id":4}`},
		{"file read", "read_file", `"path":{}`, `{"path":"README"}`},
		{"1000 recipients", "send_mail", `"to":{}`, recipients(1000)},
		{"10000 recipients", "send_mail", `"to":{}`, recipients(10000)},
		{"100 KB of memory", "save_memory", `"text":{}`, `{"text":"` + strings.Repeat("the user is fond of tea. ", 4000) + `"}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			tool := effect.Inspect(define(c.tool, c.properties), call.Declaration{})
			args, _ := call.ParseArgs([]byte(c.args))
			request := &call.Call{Args: args, Dirs: w.dirs}
			b.ReportAllocs()
			for b.Loop() {
				tool.Profile(request, w.env)
			}
		})
	}
}
