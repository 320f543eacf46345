package cli

import (
	"strings"
	"testing"
)

// These only read the options; nothing is connected to.
func TestRemoteOptions(t *testing.T) {
	t.Setenv("SHOP_TOKEN", "tok-4f9a1c77e2\n")
	bearer := []string{"Authorization: Bearer ${SHOP_TOKEN}"}
	for _, c := range []struct {
		options remoteOptions
		problem string
	}{
		{remoteOptions{"https://mcp.example.com/mcp", bearer}, ""},
		{remoteOptions{"http://[::1]:9000/mcp", bearer}, ""},
		{remoteOptions{"http://mcp.example.com/mcp", nil}, ""},
		{remoteOptions{"http://mcp.example.com/mcp", bearer}, "plain http"},
		{remoteOptions{"http://localhost.example.com/mcp", bearer}, "plain http"},
		{remoteOptions{"http://me:pw@mcp.example.com/mcp", nil}, "plain http"},
		{remoteOptions{"http://mcp.example.com/${SHOP_TOKEN}/mcp", nil}, "plain http"},
		{remoteOptions{"http://mcp.example.com/mcp?api_key=tok-4f9a1c77e2", nil}, "plain http"},
		{remoteOptions{"mcp.example.com", nil}, "must start with"},
		{remoteOptions{"", bearer}, "goes with --url"},
		{remoteOptions{"https://mcp.example.com", []string{"Bearer tok-4f9a1c77e2"}}, "a colon"},
		{remoteOptions{"https://mcp.example.com", []string{"X-Key: ${SHOP_UNSET}"}}, "SHOP_UNSET is not set"},
		{remoteOptions{"https://mcp.example.com", []string{"X-Key: a\r\nX-Other: b"}}, "does not allow"},
	} {
		_, err := c.options.open()
		if (err == nil) != (c.problem == "") || err != nil && (!strings.Contains(err.Error(), c.problem) || strings.Contains(err.Error(), "tok-")) {
			t.Errorf("%q: got %v, want %q", c.options, err, c.problem)
		}
	}
}
