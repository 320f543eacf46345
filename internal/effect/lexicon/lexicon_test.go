package lexicon

import (
	"reflect"
	"testing"
)

func TestSets(t *testing.T) {
	got := Sets("# note\r\n[two words]\r\na  b\r\n\r\n  # note\n[other]\nc\n[two words]\nd")
	want := map[string]Set{"two words": {"a": true, "b": true, "d": true}, "other": {"c": true}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
