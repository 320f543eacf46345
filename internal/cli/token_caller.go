package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/remit/remit/internal/auth"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/machine"
	"github.com/remit/remit/internal/store"
)

// A callerFlag names a caller of `remit serve`. Empty, it means this user in this folder.
type callerFlag string

func (f *callerFlag) addTo(flags *pflag.FlagSet) {
	flags.StringVar((*string)(f), "caller", "",
		"a gateway's `caller`, in place of this user: a token's id or name, or a principal or workspace from the log")
}

// caller returns the principal and the one trail that the flag names.
func (f callerFlag) caller(ctx context.Context, s *store.Store) (call.Call, error) {
	if f == "" {
		return machine.Caller()
	}
	principals, err := f.matches(ctx, s)
	if err != nil {
		return call.Call{}, err
	}
	trails := slices.Sorted(maps.Keys(principals))
	if len(trails) > 1 {
		return call.Call{}, fmt.Errorf("%s has several trails; give --caller one of these:\n%s", f, strings.Join(trails, "\n"))
	}
	return call.Call{Principal: principals[trails[0]], Workspace: trails[0]}, nil
}

// principal returns the principal that the flag names, however many trails it has.
func (f callerFlag) principal(ctx context.Context, s *store.Store) (string, error) {
	if f == "" {
		return machine.User(), nil
	}
	byTrail, err := f.matches(ctx, s)
	if err != nil {
		return "", err
	}
	principals := slices.Compact(slices.Sorted(maps.Values(byTrail)))
	if len(principals) > 1 {
		return "", fmt.Errorf("%s could mean %s; give --caller a token's id or a workspace", f, strings.Join(principals, " or "))
	}
	return principals[0], nil
}

// matches returns the principal of each trail that the flag may mean, and fails if there is none. The tokens in
// force come first, since only the ledger knows other callers.
func (f callerFlag) matches(ctx context.Context, s *store.Store) (map[string]string, error) {
	name, found := string(f), map[string]string{}
	tokens, err := auth.NewTokens(s).List(ctx)
	for _, token := range tokens {
		if token.Answers(name) {
			found[token.Credential()] = token.Principal()
		}
	}
	if name == auth.Anonymous {
		found[name] = name
	}
	if len(found) > 0 || err != nil {
		return found, err
	}
	for entry, err := range s.Entries(ctx, store.Query{Mentions: name}) {
		if err != nil {
			return nil, err
		}
		if entry.Workspace != "" && (name == entry.Workspace || name == entry.Principal) {
			found[entry.Workspace] = entry.Principal
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no caller is known as %.80q; `remit token list` lists tokens, and `remit log` shows principals such as %sSUBJECT", name, auth.OAuthKind)
	}
	return found, nil
}
