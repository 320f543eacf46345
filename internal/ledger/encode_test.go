package ledger

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/remit/remit/internal/call"
)

// fill sets fields at random. It finds them by reflection, so it also sets one that an encoder has never heard of.
func fill(r *rand.Rand, v reflect.Value, texts []string) {
	switch into := v.Addr().Interface().(type) {
	case *time.Time:
		*into = time.Unix(r.Int64N(1<<32), r.Int64N(1e9)).UTC()
		return
	case *json.Number:
		*into = "-12.50e3"
		return
	case *call.Args:
		text := texts[r.IntN(len(texts))]
		*into = call.Args{text: text, "n": json.Number("7"), "b": true, "z": nil, "o": map[string]any{"l": []any{text}, "e": map[string]any{}}}
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && (r.IntN(2) == 0 || field.Name == "Actions" || field.Name == "Profile") {
				fill(r, value, texts)
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(r, v.Elem(), texts)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(r, v.Index(0), texts)
		fill(r, v.Index(1), texts)
	case reflect.String:
		v.SetString(texts[r.IntN(len(texts))])
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(r.Int64N(100))
	case reflect.Uint8:
		v.SetUint(r.Uint64N(5))
	default:
	}
}

func TestEncodersAgreeWithTags(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	texts := []string{"", "plain", `a "b" \ <c>:`, "é\n\x00[", "{"}
	for range 2000 {
		var entry Entry
		fill(r, reflect.ValueOf(&entry).Elem(), append(texts, "bad \xff\u2028"))
		want, err := jsonv2.Marshal(&entry, jsontext.AllowInvalidUTF8(true))
		if got, gotErr := entry.JSON(); err != nil || gotErr != nil || string(got) != string(want) {
			t.Fatalf("got %s, %v\nwant %s, %v", got, gotErr, want, err)
		}

		for _, body := range []interface{ JSON() []byte }{&DecisionBody{}, &ResultBody{}} {
			fill(r, reflect.ValueOf(body).Elem(), texts)
			if got, want := body.JSON(), call.CanonicalJSON(body); string(got) != string(want) {
				t.Fatalf("got %s\nwant %s", got, want)
			}
		}
	}
}
