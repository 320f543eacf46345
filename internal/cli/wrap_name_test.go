package cli

import (
	"strings"
	"testing"
)

func TestServerName(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y @modelcontextprotocol/server-filesystem@1.2.0 /notes": "server-filesystem",
		"npx @acme/mcp@latest":                         "acme",
		`cmd /c npx.cmd -y shelf-mcp`:                  "shelf-mcp",
		"uvx --python 3.12 mcp-server-time":            "mcp-server-time",
		"uv --directory /srv/x run weather.py":         "weather",
		"/usr/bin/python3.12 -m shelf_server":          "shelf_server",
		"node --no-warnings /srv/shelf/dist/index.js":  "shelf",
		"node index.js":                                "index",
		"docker run -i --rm -e TOKEN example/shelf:v2": "shelf",
		"env TOKEN=hunter2 ./shelfd --stdio":           "shelfd",
		"sh -c anything":                               "sh",
		`C:\tools\shelf.EXE`:                           "shelf",
		"node":                                         "node",
	} {
		if got := serverName(strings.Fields(command)); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
