package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/pgtest"
)

var never time.Time

// A maker returns the place for a new store: a folder, or a URL.
type maker func(testing.TB) string

var makers = map[string]maker{"sqlite": func(t testing.TB) string { return filepath.Join(t.TempDir(), "home") }, "postgres": pgtest.URL}

// onBoth runs a test on each kind of database.
func onBoth(t *testing.T, test func(t *testing.T, fresh maker)) {
	for name, fresh := range makers {
		t.Run(name, func(t *testing.T) { test(t, fresh) })
	}
}

func isURL(place string) bool { return strings.HasPrefix(place, "postgres") }

func tryOpen(ctx context.Context, place string, options ...Option) (*Store, error) {
	if isURL(place) {
		return OpenPostgres(ctx, place, "", options...)
	}
	return Open(ctx, place, options...)
}

func open(t testing.TB, place string, options ...Option) *Store {
	t.Helper()
	s, err := tryOpen(t.Context(), place, options...)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func wantFault(t testing.TB, err error, position int64, text string) {
	t.Helper()
	wantError(t, err, text)
	if fault, ok := errors.AsType[*Fault](err); !ok || fault.Position != position {
		t.Fatalf("got %#v, want a fault at %d", err, position)
	}
}

// A clock stands still until it is moved.
type clock struct{ elapsed atomic.Int64 }

func (c *clock) now() time.Time {
	return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(c.elapsed.Load()))
}

func (c *clock) advance(d time.Duration) { c.elapsed.Add(int64(d)) }

func decision(id string) *ledger.Entry {
	return &ledger.Entry{
		Kind: ledger.KindDecision, Call: id, Outcome: ledger.Forwarded,
		Principal: "local:agent", Workspace: "/home/agent/notes", Upstream: "files", Tool: "read_text_file",
		Ruling: &ledger.Ruling{
			Decision: aars.Allow, Summary: "Reads notes/today.md.", PolicyVersion: "default@0123456789ab",
			Reasons: []call.Reason{{Rule: "default/read", Text: "It only reads"}},
		},
		Body: fmt.Appendf(nil, `{"of":"body-of-%s.","padding":"%0560d"}`, id, 0),
	}
}

func output(id string) *ledger.Entry {
	return &ledger.Entry{Kind: ledger.KindOutput, Call: id, Outcome: ledger.OK}
}

func tryAppend(t testing.TB, s *Store, entry *ledger.Entry) error {
	return s.Update(t.Context(), ledger.Committed, func(tx ledger.Tx) error { return tx.Append(entry) })
}

// appendCalls appends n decisions, with the ids prefix1, prefix2 and so on.
func appendCalls(t testing.TB, s *Store, prefix string, n int) {
	t.Helper()
	for i := range n {
		check(t, tryAppend(t, s, decision(fmt.Sprint(prefix, i+1))))
	}
}

func callIDs(t testing.TB, s *Store) (ids []string) {
	t.Helper()
	for entry, err := range s.Entries(t.Context(), Query{}) {
		check(t, err)
		ids = append(ids, entry.Call)
	}
	return ids
}

func put(t testing.TB, s *Store, key, value string, expires time.Time) {
	t.Helper()
	check(t, s.Update(t.Context(), ledger.Committed, func(tx ledger.Tx) error { return tx.Put("test", key, []byte(value), expires) }))
}

// wantValue checks a record both in a transaction and in a view. An empty want means that it is absent.
func wantValue(t testing.TB, s *Store, key, want string) {
	t.Helper()
	compare := func(r ledger.Reader) error {
		got, err := r.Get("test", key)
		if err == nil && (string(got) != want || (got == nil) != (want == "")) {
			return fmt.Errorf("%T has %q under %q, want %q", r, got, key, want)
		}
		return err
	}
	check(t, s.View(t.Context(), compare))
	check(t, s.Update(t.Context(), ledger.Committed, func(tx ledger.Tx) error { return compare(tx) }))
}

func verify(t testing.TB, s *Store) Report {
	t.Helper()
	report, err := s.Verify(t.Context(), nil)
	check(t, err)
	return report
}

// outsider opens the database as another program would.
func outsider(t testing.TB, place string) (db *sql.DB) {
	t.Helper()
	var err error
	if isURL(place) {
		db, err = sql.Open("pgx", place)
	} else {
		db, err = openPool(filepath.Join(place, databaseFile), "busy_timeout(5000)")
	}
	check(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return db
}

// lockOut takes the write lock, and keeps it until unlock is called.
func lockOut(t testing.TB, place string) (unlock func()) {
	db, lock := outsider(t, place), `BEGIN IMMEDIATE`
	if isURL(place) {
		lock = `BEGIN; SELECT pg_advisory_xact_lock(` + writeLock + `)`
	}
	conn, err := db.Conn(t.Context())
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	run := func(statements string) {
		_, err := conn.ExecContext(t.Context(), statements)
		check(t, err)
	}
	run(lock)
	return func() { run(`ROLLBACK`) }
}

func execute(t testing.TB, db *sql.DB, statements string, args ...any) {
	t.Helper()
	_, err := db.Exec(statements, args...)
	check(t, err)
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}
