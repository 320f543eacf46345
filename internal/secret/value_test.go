package secret

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func decode(t testing.TB, text string) (value any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

func TestMaskValue(t *testing.T) {
	token := "gh" + "p_" + generated(36)
	for _, text := range []string{
		`null`, `true`, `12`, `"plain"`, `[]`, `{}`,
		`{"password": "«two words; and more»", "user": "ops"}`,
		`{"password": "«abc»"}`,
		`{"a": [{"b": {"apiKey": "«GEN»"}}, 1]}`,
		`{"command": "DB_PASS=«PW» ./run; rm -rf x"}`,
		`{"env": [{"name": "DB_PASSWORD", "value": "«PW»"}, {"name": "PORT", "value": "3000"}]}`,
		`{"ParameterKey": "DbPassword", "ParameterValue": "«PW»"}`,
		`{"fields": [{"name": "Password", "type": "textbox", "value": "«PW»"}]}`,
		`{"element": "Password field", "text": "«PW»"}`,
		`{"selector": "input[type=password]", "value": "«PW»"}`,
		`{"headers": {"Authorization": "«Bearer GEN»", "Cookie": ["«a=b; c=d»"]}}`,
		`{"headers": [["X-Api-Key", "«GEN»"], ["Accept", "text/html"]]}`,
		`{"secret": {"name": "db", "value": "«PW»"}}`,
		`{"args": ["--token", "«GEN»", "--password", "--force", "x"]}`,
		`{"args": ["--password", "x; rm -rf y"]}`,
		`{"columns": ["password", "email"]}`,
		`{"«` + token + `»": 1}`,
		`{"password": true, "secret": null, "token": "", "apiKey": "${KEY}", "pwd": "/home/ops"}`,
		`{"token": "USDC", "auth": "basic", "max_tokens": 100, "pageToken": "GEN"}`,
		`{"password": "$(rm -rf x)", "secret": "a$(rm -rf x)"}`,
		`{"password": {"type": "string"}}`,
		`{"password": "«Your-dog-has-9-lives»", "secret": "«/x9!kq»", "passwd": "«$ummer»"}`,
	} {
		given, want := unmark(expand(text))
		value := decode(t, given)
		got := MaskValue(value)
		if !reflect.DeepEqual(got, decode(t, want)) {
			t.Errorf("MaskValue(%s) = %v, want %s", given, got, want)
		}
		if !reflect.DeepEqual(value, decode(t, given)) {
			t.Errorf("MaskValue(%s) modified its argument", given)
		}
		if again := MaskValue(got); !reflect.DeepEqual(again, got) {
			t.Errorf("MaskValue(%s) = %v, and again %v", given, got, again)
		}
	}
}

func TestMaskValueMasksNumbers(t *testing.T) {
	got := MaskValue(decode(t, `{"password": 4821, "port": 4821}`))
	if want := decode(t, `{"password": "[secret]", "port": 4821}`); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMaskedKeysKeepEveryField(t *testing.T) {
	got := MaskValue(map[string]any{Marker: "a", "gh" + "o_" + generated(36): "b", "gh" + "p_" + generated(36): "c"})
	if want := (map[string]any{Marker: "a", Marker + " 2": "b", Marker + " 3": "c"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCleanValueCostsNoAllocation(t *testing.T) {
	value := decode(t, `{"path": "notes/a.txt", "edits": [{"line": 3, "text": "the key point"}]}`)
	if n := testing.AllocsPerRun(10, func() { MaskValue(value) }); n != 0 {
		t.Errorf("MaskValue made %v allocations", n)
	}
}
