package secret

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestKnown(t *testing.T) {
	var known Known
	known.Learn(map[string]any{
		"password": "Plum walrus 7731",
		"user":     "backup",
		"steps":    []any{"export API_TOKEN=teal-otter-4410", map[string]any{"passcode": json.Number("90417725")}},
	})
	for text, want := range map[string]string{
		"[plum WALRUS 7731] has the wrong type": "[[secret]] has the wrong type",
		"to teal-otter-4410, from backup":       "to [secret], from backup",
		"to teal-ot… and a plum tree":           "to [secret]… and a plum tree",
		"DB_PASS=rust-heron-2208":               "DB_PASS=[secret]",
	} {
		if got := known.Mask(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	got := known.MaskValue(map[string]any{"body": []any{"it is teal-otter-4410", json.Number("90417725"), json.Number("7")}})
	if want := (map[string]any{"body": []any{"it is [secret]", Marker, json.Number("7")}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
