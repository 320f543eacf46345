package target

import "testing"

func TestOrigin(t *testing.T) {
	for _, c := range []struct {
		url, want string
		loopback  bool
	}{
		{" HTTP://LocalHost:3000/a?b#c\n", "http://localhost:3000", true},
		{"http://127.1:80", "http://127.0.0.1", true},
		{"https://[::1]:443/", "https://[::1]", true},
		{"http://app.localhost:03000", "http://app.localhost:3000", true},
		{"http://localhost:3000@example.com", "http://example.com", false},
		{`http://example.com\@localhost:3000`, "http://example.com", false},
		{"http://localhost.example.com:3000", "http://localhost.example.com:3000", false},
		{"http://localhost:99999", "", false},
		{"http://*.localhost", "", false},
		{"localhost:3000", "", false},
		{"file:///etc/hosts", "", false},
		{"blob:http://localhost:3000/a", "", false},
	} {
		if got := Origin(c.url); got != c.want || IsLoopback(got) != c.loopback {
			t.Errorf("Origin(%q) = %q, loopback %t", c.url, got, IsLoopback(got))
		}
	}
}
