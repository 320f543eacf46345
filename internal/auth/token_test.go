package auth

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/secret"
	"github.com/remit/remit/internal/store"
)

var shop = Resource{"https://remit.example.com/mcp/shop", "https://remit.example.com"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func isInvalid(err error) bool { return errors.As(err, new(InvalidError)) }

func openStore(t testing.TB) *store.Store {
	s, err := store.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func TestTokenLife(t *testing.T) {
	s, ctx := openStore(t), t.Context()
	operator, replica := NewTokens(s), NewTokens(s)
	first, token, err := operator.Create(ctx, "ci", Rights{Groups: []string{"dev"}}, time.Hour, "operator")
	must(t, err)
	second, _, err := operator.Create(ctx, "ci", Rights{}, 0, "operator")
	must(t, err)
	a, err := replica.Authenticate(ctx, first, shop)
	must(t, err)
	b, err := replica.Authenticate(ctx, second, shop)
	must(t, err)
	if a.Principal != "token:ci" || b.Principal != a.Principal || a.Workspace == b.Workspace || fmt.Sprint(a.Groups) != "[dev]" || a.Authorization != nil {
		t.Errorf("the callers are %+v and %+v", a, b)
	}
	if masked := secret.Mask("with " + first); strings.Contains(masked, first[len(TokenPrefix):]) {
		t.Errorf("it is masked as %s", masked)
	}

	_, err = operator.Revoke(ctx, token.ID, "operator")
	must(t, err)
	time.Sleep(Recheck)
	if _, err := replica.Authenticate(ctx, first, shop); !isInvalid(err) {
		t.Errorf("once revoked: %v", err)
	}
	_, err = replica.Authenticate(ctx, second, shop)
	must(t, err)

	var kept strings.Builder
	for entry, err := range s.Entries(ctx, store.Query{Bodies: true}) {
		must(t, err)
		fmt.Fprintln(&kept, entry.Kind, entry.Principal, entry.Note)
	}
	must(t, s.View(ctx, func(r ledger.Reader) error {
		values, err := r.List(kindToken, "")
		fmt.Fprintf(&kept, "%s", values)
		return err
	}))
	if text := kept.String(); strings.Count(text, "token token:ci") != 2 || !strings.Contains(text, "token_revoke") || strings.Contains(text, second[len(TokenPrefix):]) {
		t.Errorf("the store has:\n%s", text)
	}
}

func TestTokenExpiresThoughRemembered(t *testing.T) {
	tokens := NewTokens(openStore(t))
	bearer, token, err := tokens.Create(t.Context(), "ci", Rights{}, Recheck/2, "operator")
	must(t, err)
	_, _ = tokens.Authenticate(t.Context(), bearer, shop)
	time.Sleep(time.Until(token.Expires))
	if _, err := tokens.Authenticate(t.Context(), bearer, shop); !isInvalid(err) {
		t.Errorf("got %v", err)
	}
}

func TestDetailsHoldWhereTheySay(t *testing.T) {
	tokens := NewTokens(openStore(t))
	for location, want := range map[string]int{
		"https://remit.example.com/mcp/shop": 1, "HTTPS://Remit.example.com:443/mcp/shop/": 1, "https://remit.example.com/": 1,
		"https://remit.example.com/mcp/shop2": 0, "https://remit.example.com/mcp/SHOP": 0, "https://remit.example.com/mcp": 0,
		"http://remit.example.com/mcp/shop": 0, "https://remit.example.com/mcp/shop?a": 0, "": 0,
	} {
		detail := aars.AuthorizationDetail{Type: aars.AuthorizationType, Locations: []string{location}, Actions: []aars.Verb{aars.Read}}
		bearer, _, err := tokens.Create(t.Context(), "ci", Rights{Details: []aars.AuthorizationDetail{detail}}, 0, "operator")
		must(t, err)
		if c, err := tokens.Authenticate(t.Context(), bearer, shop); err != nil || len(c.Authorization.Details) != want {
			t.Errorf("%q: got %+v, %v", location, c.Authorization, err)
		}
	}
	bearer, _, err := tokens.Create(t.Context(), "ci", Rights{Details: []aars.AuthorizationDetail{}}, 0, "operator")
	must(t, err)
	if c, err := tokens.Authenticate(t.Context(), bearer, shop); err != nil || c.Authorization == nil {
		t.Errorf("empty details narrow nothing: %v", err)
	}
}

type unreachable struct{ Store }

func (unreachable) View(context.Context, func(ledger.Reader) error) error { return errors.New("down") }

func TestStoreFailureIsNoVerdictOnTheToken(t *testing.T) {
	if _, err := NewTokens(unreachable{openStore(t)}).Authenticate(t.Context(), TokenPrefix+"A", shop); err == nil || isInvalid(err) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkToken(b *testing.B) {
	tokens := NewTokens(openStore(b))
	bearer, _, err := tokens.Create(b.Context(), "ci", Rights{}, 0, "operator")
	must(b, err)
	for b.Loop() {
		_, err := tokens.Authenticate(b.Context(), bearer, shop)
		must(b, err)
	}
}
