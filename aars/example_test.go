package aars_test

import (
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/remit/remit/aars"
)

func Example() {
	manifest, err := aars.ParseManifest([]byte(`{
		"target": "mcp://post.example",
		"actions": {"read": "allow", "communicate": "approval_required"},
		"default": "deny"
	}`))
	if err != nil {
		log.Fatal(err)
	}
	receipt, err := json.Marshal(aars.Receipt{
		ReceiptVersion: aars.Version,
		ActionID:       "a1",
		Action:         aars.Communicate,
		Resource:       manifest.Target,
		Decision:       manifest.Actions[aars.Communicate].Decision,
		Effect:         aars.Vector{External: aars.Bounded},
		PolicyVersion:  "v1",
		Timestamp:      time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("unlisted verbs:", manifest.Fallback())
	fmt.Println(string(receipt))
	// Output:
	// unlisted verbs: deny
	// {"receipt_version":"0.1","action_id":"a1","action":"communicate","resource":"mcp://post.example","decision":"approval_required","effect":{"read":"none","write":"none","execute":"none","external":"bounded","transaction":"none","delegation":"none","persistence":"none"},"policy_version":"v1","timestamp":"2026-09-01T12:00:00Z"}
}
