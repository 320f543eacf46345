package policy

import "testing"

func TestAToolPatternNamesAGRPCMethod(t *testing.T) {
	const method = "shop.v1.Orders/DeleteOrder"
	for _, c := range []struct {
		pattern, upstream, tool string
		want                    fit
	}{
		{method, "shop", method, covers},
		{"shop/" + method, "shop", method, covers},
		{"shop/" + method, "other", method, misses},
		{"shop.v1.Orders/*", "shop", method, covers},
		{"shop.*.Orders/Delete*", "shop", method, covers},
		{"shop.v1.Carts/*", "shop", method, misses},
		{"shop/*", "shop", method, covers},
		{"DeleteOrder", "shop", method, covers},
		{"shop/Delete*", "shop", method, covers},
		{"other/Delete*", "shop", method, misses},
		{"Get*", "shop", method, misses},
		{"Orders/DeleteOrder", "shop", method, touches},
		{"shop.v1.*/Delete*", "shop", method, touches},
		{"hello/Greeter/SayHello", "hello", "Greeter/SayHello", touches},
		{"hello/SayHello", "hello", "Greeter/SayHello", covers},
		// A server cannot pass for another, and names that only look like services stay upstreams.
		{"GitHub/get_issue", "hostile", "GitHub/get_issue", touches},
		{"github*/get_*", "hostile", "github.X/get_issue", touches},
		{"api.example.com/get_issue", "api.example.com", "get_issue", covers},
		{"my.Server/drop", "my.Server", "drop", touches},
		{"GitHub/get_issue", "GitHub", "get_issue", covers},
	} {
		var pattern toolPattern
		if err := pattern.UnmarshalText([]byte(c.pattern)); err != nil {
			t.Fatal(err)
		}
		if got := pattern.fit(c.upstream, c.tool); got != c.want {
			t.Errorf("%s fits %s of %s as %d, want %d", c.pattern, c.tool, c.upstream, got, c.want)
		}
	}
}
