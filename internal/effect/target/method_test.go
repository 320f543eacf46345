package target

import (
	"testing"

	"github.com/remit/remit/aars"
)

func TestMethodOverride(t *testing.T) {
	for request, want := range map[string]string{
		"X-HTTP-Method-Override: DELETE":       "DELETE",
		"x_http_method:put":                    "PUT",
		`{"X-Method-Override":["Patch"]}`:      "PATCH",
		"_method=delete":                       "DELETE",
		"/a?%5Fmethod=GET&%5fmethod=%44ELETE":  "DELETE",
		"X-HTTP-Method-Override: GET":          "",
		"/a?payment_method=card":               "",
		"/docs/x-http-method-override/explain": "",
		"Access-Control-Request-Method: PUT":   "",
	} {
		if got := MethodOverride(request); got != want {
			t.Errorf("%s overrides with %q, want %q", request, got, want)
		}
	}
	if a := Fetch("https://example.com/a?_method=DELETE"); a.Verb != aars.Delete || len(a.Targets.Hosts) != 1 {
		t.Errorf("the fetch is %s of %q", a.Verb, a.Targets.Hosts)
	}
}

func FuzzMethodOverride(f *testing.F) {
	f.Add(`a?_method=get&x-http-method-override:%`)
	f.Fuzz(func(t *testing.T, request string) {
		if MethodOverride(request+" &_method=DELETE") == "" {
			t.Error("what stands before an override hides it")
		}
	})
}
