package call_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

func TestCanonicalKeepsDigitsAndSortsKeys(t *testing.T) {
	args, err := call.ParseArgs([]byte(` {"b": [1.50, 12345678901234567890], "\u0061": "<é>"} `))
	if got, want := string(args.Canonical()), `{"a":"<é>","b":[1.50,12345678901234567890]}`; err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestParseArgsRefusesWhatReadersDisagreeOn(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":1,"\u0061":2}`: "duplicate",
		"{\"a\":\"\xff\"}":   "UTF-8",
		`{"a":"\ud800"}`:     "surrogate",
		`{} {}`:              "more text",
		`[1]`:                "not a JSON object",
		`{"a":` + strings.Repeat("[", call.MaxDepth) + strings.Repeat("]", call.MaxDepth) + `}`: "200 deep",
	} {
		if _, err := call.ParseArgs([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseArgs(f *testing.F) {
	f.Add([]byte(`{"a":[1e400,null,true,{"":"\u2028"}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		args, err := call.ParseArgs(text)
		if err != nil {
			return
		}
		again, err := call.ParseArgs(args.Canonical())
		if err != nil || !reflect.DeepEqual(args, again) || !json.Valid(args.Canonical()) {
			t.Errorf("%q came back as %v, %v", text, again, err)
		}
	})
}

func TestParseTools(t *testing.T) {
	for text, want := range map[string]string{
		`{"tools":[{"name":"a"}]}`:            "<nil>",
		`{"result":{"tools":[{"name":"a"}]}}`: "<nil>",
		`[{"name":"a"}]`:                      "<nil>",
		`[{"name":"a"},{"name":"a"}]`:         "two tools",
		`[null]`:                              "no name",
		"{\n\"tools\": [,]}":                  "line 2",
		`{}`:                                  `no "tools" list`,
	} {
		if _, err := call.ParseTools([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestUnknownActionHidesNoKnownHarm(t *testing.T) {
	join := func(verb aars.Verb) call.Profile {
		return call.Profile{Actions: []call.Action{call.NewAction(aars.UnknownVerb), call.NewAction(verb)}}
	}
	if got := join(aars.Delete).Modifiers().Reversibility; got != aars.ReversibilityNone {
		t.Errorf("with a delete, reversibility is %s", got)
	}
	if got := join(aars.Read); got.Modifiers().Reversibility != aars.ReversibilityUnknown || got.Effect().Write != aars.Unknown {
		t.Errorf("with a read, got %+v and %+v", got.Effect(), got.Modifiers())
	}
}
