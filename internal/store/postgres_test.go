package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/pgtest"
)

func TestPostgresKeys(t *testing.T) {
	key, other := newKey(), newKey()
	digest := func(url, key string) (string, error) {
		s, err := OpenPostgres(t.Context(), url, key)
		if err != nil {
			return "", err
		}
		return s.Digest(), s.Close()
	}
	inside, outside := pgtest.URL(t), pgtest.URL(t)
	open(t, inside)
	want, err := digest(outside, key)
	check(t, err)
	if got, err := digest(outside, " "+strings.ToUpper(key)+"\r\n"); err != nil || got != want {
		t.Errorf("the same key, saved otherwise, gave %q, %v", got, err)
	}
	for _, c := range []struct{ url, key, want string }{
		{outside, "", "kept outside the database"},
		{outside, other, "not the key of this database; set"},
		{outside, key[1:], "64 hex digits"},
		{inside, other, "keeps its own"},
	} {
		_, err := digest(c.url, c.key)
		if wantError(t, err, c.want); strings.Contains(err.Error(), key[1:]) || strings.Contains(err.Error(), other) {
			t.Errorf("%v shows a key", err)
		}
	}

	// The documented way to move a key out of the database.
	db := outsider(t, inside)
	check(t, db.QueryRow(`SELECT secret FROM head`).Scan(&key))
	execute(t, db, `UPDATE head SET secret = NULL`)
	if _, err = digest(inside, key); err != nil {
		t.Error(err)
	}
	_, err = digest(inside, "")
	wantError(t, err, "kept outside the database")
}

func TestPostgresDoesNotMendALostHead(t *testing.T) {
	url := pgtest.URL(t)
	appendCalls(t, open(t, url), "c", 1)
	execute(t, outsider(t, url), `DELETE FROM head`)
	if _, err := OpenPostgres(t.Context(), url, ""); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestMalformedURLsKeepTheirPasswords(t *testing.T) {
	for url, want := range map[string]string{
		"mysql://remit:hunter2@127.0.0.1/remit":                   "must be a URL such as",
		"host=127.0.0.1 password=hunter2":                         "must be a URL such as",
		"postgres://remit:hunter2":                                "not a valid URL",
		"postgres://remit:%hunter2@127.0.0.1/remit":               "not a valid URL",
		"postgres://remit:a@hunter2@127.0.0.1/remit":              "%40",
		"postgres://remit:12/hunter2@127.0.0.1/remit":             "%2F",
		"postgres://127.0.0.1?password=hunter2@x":                 "%40",
		"postgres://remit:hunter2@127.0.0.1/remit?sslmode=strict": "sslmode is invalid",
	} {
		_, err := parseURL(url)
		if wantError(t, err, want); strings.Contains(err.Error(), "hunter") {
			t.Errorf("%v shows the password", err)
		}
	}
}

func TestWrongPasswordIsNamedAndNotShown(t *testing.T) {
	_, err := OpenPostgres(t.Context(), strings.Replace(pgtest.URL(t), "@", "hunter2@", 1), "")
	if wantError(t, err, "password authentication failed"); strings.Contains(err.Error(), "hunter2") {
		t.Errorf("%v shows the password", err)
	}
}

func TestPostgresCommitsAreDurable(t *testing.T) {
	url := pgtest.URL(t)
	for configured, want := range map[string]string{"off": "on", "remote_apply": "remote_apply"} {
		execute(t, outsider(t, url), `ALTER ROLE CURRENT_USER SET synchronous_commit = `+configured)
		var got string
		check(t, open(t, url).maintain(func(w *writer) error { return queryRow(w, `SHOW synchronous_commit`, nil, &got) }))
		if got != want {
			t.Errorf("on a server with %s, synchronous_commit is %s", configured, got)
		}
	}
}

// relayed returns a store that reaches its database through a relay, and one that reaches it directly.
func relayed(t *testing.T) (relay *pgtest.Relay, through, direct *Store) {
	t.Parallel()
	url := pgtest.URL(t)
	relay = pgtest.NewRelay(t, url)
	return relay, open(t, relay.URL), open(t, url)
}

func tryView(t *testing.T, s *Store) error {
	return s.View(t.Context(), func(ledger.Reader) error { return nil })
}

func TestOutageRefusesEveryoneAndEnds(t *testing.T) {
	for name, fault := range map[string]pgtest.Fault{"down": pgtest.Down, "silent": pgtest.Silent} {
		t.Run(name, func(t *testing.T) {
			relay, s, direct := relayed(t)
			appendCalls(t, s, "before", 1)
			relay.Set(fault, "")
			s.AppendSoon(output("kept"))
			var callers sync.WaitGroup
			for range 500 { // were each to wait out its own turn, this would take most of an hour
				callers.Go(func() {
					if tryAppend(t, s, decision("refused")) == nil {
						t.Error("a write succeeded")
					}
				})
				callers.Go(func() {
					if tryView(t, s) == nil {
						t.Error("a view succeeded")
					}
				})
			}
			callers.Wait()
			put(t, direct, "k", "changed meanwhile", never)

			relay.Set(pgtest.None, "")
			eventually(t, "service is back", func() bool { return tryView(t, s) == nil && tryAppend(t, s, decision("after")) == nil })
			wantValue(t, s, "k", "changed meanwhile")
			wantCalls(t, s, "before1", "kept", "after")
		})
	}
}

func TestConnectionThatDiedWhileIdleCostsNoCall(t *testing.T) {
	relay, s, _ := relayed(t)
	put(t, s, "k", "v", never)
	relay.Set(pgtest.Down, "")
	relay.Set(pgtest.None, "")
	wantValue(t, s, "k", "v")
}

func TestCommitInDoubtRepeatsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		fault pgtest.Fault
		count string
	}{"took effect": {pgtest.LoseAnswer, "1"}, "did not": {pgtest.LoseRequest, ""}} {
		t.Run(name, func(t *testing.T) {
			relay, s, direct := relayed(t)
			relay.Set(c.fault, "doubted")
			entry := output("doubted")
			entry.Time = s.now()
			s.backlog.add(dated(output("carried"), s.now()))
			err := s.Update(t.Context(), ledger.Committed, func(tx ledger.Tx) error { return errors.Join(increment(tx, "n"), tx.Append(entry)) })
			if err == nil {
				t.Fatal("a commit that was never confirmed succeeded")
			}
			wantValue(t, direct, "n", c.count)

			s.AppendSoon(entry) // as the gate does
			appendCalls(t, s, "next", 1)
			wantValue(t, s, "n", c.count)
			wantCalls(t, s, "carried", "doubted", "next1")
		})
	}
}

func TestFrozenProcessLosesTheLock(t *testing.T) {
	t.Run("between statements", func(t *testing.T) {
		_, frozen, other := relayed(t)
		err := frozen.Update(t.Context(), ledger.Committed, func(tx ledger.Tx) error {
			eventually(t, "the lock is free", func() bool { return tryAppend(t, other, decision("other")) == nil })
			return tx.Append(decision("frozen"))
		})
		if err == nil {
			t.Error("a transaction was committed without the lock")
		}
		appendCalls(t, frozen, "thawed", 1)
		wantCalls(t, other, "other", "thawed1")
	})
	t.Run("amid a request", func(t *testing.T) {
		relay, frozen, other := relayed(t)
		relay.Set(pgtest.Stall, "frozen")
		locked, ended := make(chan struct{}), make(chan error)
		go func() {
			ended <- frozen.Update(t.Context(), ledger.Committed, func(tx ledger.Tx) error {
				close(locked)
				return errors.Join(tx.Put("test", "k", nil, never), tx.Append(decision("frozen")))
			})
		}()
		<-locked
		eventually(t, "the lock is free", func() bool { return tryAppend(t, other, decision("other")) == nil })
		if <-ended == nil {
			t.Error("half a request was committed")
		}
		wantCalls(t, other, "other")
	})
}

func TestCacheOutlivesOtherWritersUntilItsMarkHasGone(t *testing.T) {
	url := pgtest.URL(t)
	s, other := open(t, url), open(t, url)
	put(t, s, "mine", "1", never)
	put(t, other, "theirs", "1", never)
	check(t, s.maintain(func(w *writer) error {
		if _, ok := w.recall(recordID{"test", "mine"}); !ok {
			t.Error("a change to one record cost the cache another")
		}
		return nil
	}))
	put(t, other, "mine", "2", never)
	for i := range maxChanges {
		put(t, other, fmt.Sprint(i), "1", never)
	}
	wantValue(t, s, "mine", "2")
}

func wantCalls(t *testing.T, s *Store, want ...string) {
	t.Helper()
	if got := callIDs(t, s); !slices.Equal(got, want) {
		t.Errorf("the ledger has %q, want %q", got, want)
	}
	verify(t, s)
}
