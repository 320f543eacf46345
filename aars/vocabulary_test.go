package aars_test

import (
	"encoding"
	"errors"
	"testing"

	"github.com/remit/remit/aars"
)

type term[T any] interface {
	*T
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

// checkScale checks that a term's spellings line up with its constants, of which last is the greatest.
func checkScale[T ~uint8, P term[T]](t *testing.T, last T, lastName string) {
	t.Helper()
	wrong, ok := errors.AsType[*aars.TermError](P(new(T)).UnmarshalText([]byte("nonsense")))
	if !ok || len(wrong.Valid) != int(last)+1 || wrong.Valid[last] != lastName {
		t.Fatalf("%T: %v", last, wrong)
	}
	for i, name := range wrong.Valid {
		var value T
		err := P(&value).UnmarshalText([]byte(name))
		if text, _ := P(&value).MarshalText(); err != nil || int(value) != i || string(text) != name {
			t.Errorf("%s: read as %d, written as %s: %v", name, value, text, err)
		}
	}
}

func TestScales(t *testing.T) {
	checkScale(t, aars.A7, "A7")
	checkScale(t, aars.Allow, "allow")
	checkScale(t, aars.Terminate, "terminate")
	checkScale(t, aars.ApprovalExternalAuthority, "external_authority")
	checkScale(t, aars.PersistenceIndefinite, "indefinite")
	checkScale(t, aars.Unknown, "unknown")
	checkScale(t, aars.AudienceUnknown, "unknown")
	checkScale(t, aars.ConfidenceUnknown, "unknown")
	checkScale(t, aars.DurationUnknown, "unknown")
	checkScale(t, aars.IdempotencyUnknown, "unknown")
	checkScale(t, aars.PrivilegeUnknown, "unknown")
	checkScale(t, aars.ReachUnknown, "unknown")
	checkScale(t, aars.ReversibilityUnknown, "unknown")
	checkScale(t, aars.SensitivityUnknown, "unknown")
}

func TestOnlyLookingObserves(t *testing.T) {
	for _, verb := range append(aars.Verbs(), aars.UnknownVerb) {
		want := verb == aars.Discover || verb == aars.Read || verb == aars.Query || verb == aars.Compute
		if verb.Observes() != want {
			t.Errorf("%v: got %v", verb, !want)
		}
	}
	if !(aars.Vector{Read: aars.High}).ReadOnly() || (aars.Vector{External: aars.Unknown}).ReadOnly() {
		t.Error("ReadOnly is wrong")
	}
}
