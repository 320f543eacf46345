package mcp

import (
	"net/http"
	"reflect"
	"testing"
)

func TestMirrors(t *testing.T) {
	schema := []byte(`{"properties":{"city":{"x-mcp-header":"City"},"gone":{"x-mcp-header":"Gone"},"bad":{"x-mcp-header":"a b"},
		"page":{"properties":{"size":{"x-mcp-header":"size"},"all":{"x-mcp-header":"All"}}}}}`)
	m, err := parseFromClient([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"find",
		"_meta":{"` + metaVersion + `":"2026-07-28"},"arguments":{"city":"Köln","gone":null,"bad":"x","page":{"size":4e1,"all":true}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	header := http.Header{"Mcp-Param-Gone": {"stale"}}
	setMirrors(header, m, schema)
	want := http.Header{
		headerVersion: {"2026-07-28"}, headerMethod: {"tools/call"}, headerName: {"find"},
		"Mcp-Param-City": {"=?base64?S8O2bG4=?="}, "Mcp-Param-Size": {"40"}, "Mcp-Param-All": {"true"},
	}
	if !reflect.DeepEqual(header, want) {
		t.Fatalf("got %v", header)
	}
	for _, c := range []struct {
		name   string
		values []string
		ok     bool
	}{
		{headerName, []string{"=?base64?ZmluZA==?="}, true},
		{"Mcp-Param-Size", []string{"40.0"}, true},
		{"Mcp-Param-Unknown", []string{"x"}, true},
		{headerName, []string{"Find"}, false},
		{headerName, []string{"find", "drop"}, false},
		{headerName, []string{"=?base64?ZmluZA?="}, false},
		{headerMethod, nil, false},
		{headerVersion, []string{"2025-11-25"}, false},
		{"Mcp-Param-Gone", []string{"x"}, false},
		{"Mcp-Param-Size", []string{"41"}, false},
	} {
		changed := header.Clone()
		changed[c.name] = c.values
		if err := checkMirrors(changed, m, schema); (err == nil) != c.ok {
			t.Errorf("%s: %q gave %v", c.name, c.values, err)
		}
	}
}
