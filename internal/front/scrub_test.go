package front

import (
	"strings"
	"testing"
)

func TestScrubKnowsEverySpelling(t *testing.T) {
	var u Upstream
	u.Guard(`teal+otter/44&é "q"=`)
	for _, spelling := range []string{
		`teal+otter/44&é "q"=`,
		`teal+otter\/44\u0026é \"q\"\u003d`,
		`teal\u002Botter/44\u0026\u00E9 \u0022q\u0022=`,
		`teal+otter\\\/44\\u0026é \\\"q\\\"=`,
		`teal%2botter%2F44%26%C3%A9+%22q%22%3D`,
		`teal+otter%2F44&%C3%A9%20%22q%22=`,
	} {
		if got, want := string(u.Scrub([]byte("<"+spelling+"> otter"))), "<"+strings.Repeat("*", len(spelling))+"> otter"; got != want {
			t.Errorf("%s became %s", spelling, got)
		}
	}
}

func TestCredentialsInAURLAreGuarded(t *testing.T) {
	for address, echo := range map[string]string{
		"http://shop:plumwalrus@127.0.0.1/":    "c2hvcDpwbHVtd2FscnVz",
		"http://plumwalrus:@127.0.0.1/":        "cGx1bXdhbHJ1czo",
		"http://127.0.0.1/?key=plumwalrus":     "plumwalrus",
		"http://127.0.0.1/?api_key=plumwalrus": "plumwalrus",
	} {
		var u Upstream
		var e Expander
		e.SetURL(&u, address+"#books")
		if got := string(u.Scrub([]byte(echo + " books"))); e.Err != nil || strings.Trim(got[:len(echo)-2], "*") != "" || !strings.HasSuffix(got, " books") {
			t.Errorf("%s: got %q, %v", address, got, e.Err)
		}
	}
}
