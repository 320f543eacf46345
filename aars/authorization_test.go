package aars

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

const mailDetails = `[{"type": "payment_initiation", "amount": null},
	{"type": "agiright_agent_action", "locations": ["https://example.com/mail"], "actions": ["read", "communicate"],
	 "constraints": {"max_external_recipients": 0, "persistence": "none"}}]`

func TestAuthorizationDetails(t *testing.T) {
	details, err := ParseAuthorizationDetails([]byte(mailDetails))
	if err != nil || len(details) != 1 || *details[0].Constraints.MaxExternalRecipients != 0 {
		t.Fatal(details, err)
	}
	for verb, want := range map[Verb]bool{Read: true, Query: true, Communicate: true, Discover: false, Delete: false, UnknownVerb: false} {
		if details[0].Lists(verb) != want {
			t.Errorf("Lists(%v) is not %v", verb, want)
		}
	}
}

func TestMalformedAuthorizationDetails(t *testing.T) {
	entry := func(keys string) string { return `[{"type": "agiright_agent_action", ` + keys + `}]` }
	for text, want := range map[string]string{
		`null`: "array", `{}`: "array", `[1]`: "no type", `[{"actions": ["read"]}]`: "no type",
		entry(`"actions": []`):                                             "no actions",
		entry(`"actions": ["reed"]`):                                       "reed",
		entry(`"actions": ["unknown"]`):                                    "unknown action",
		entry(`"actions": ["read"], "actions": ["delete"]`):                "repeats",
		entry(`"actions": ["read"], "Actions": ["delete"]`):                "lower case",
		entry(`"actions": ["read"], "locations": []`):                      "empty",
		entry(`"actions": ["read"], "locations": null`):                    "null",
		entry(`"actions": ["read"], "identifier": "7"`):                    "identifier",
		entry(`"actions": ["read"], "constraints": {"weekdays": true}`):    "weekdays",
		entry(`"actions": ["read"], "constraints": {"persistence": null}`): "null",
	} {
		if _, err := ParseAuthorizationDetails([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzAuthorizationDetails(f *testing.F) {
	f.Add(mailDetails)
	f.Fuzz(func(t *testing.T, text string) {
		details, err := ParseAuthorizationDetails([]byte(text))
		if err != nil {
			return
		}
		written, _ := json.Marshal(details)
		if again, err := ParseAuthorizationDetails(written); err != nil || !reflect.DeepEqual(again, details) {
			t.Fatalf("%s came back as %v, %v", written, again, err)
		}
	})
}
