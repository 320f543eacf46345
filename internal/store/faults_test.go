package store

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/remit/remit/internal/ledger"
)

func impatient(s *Store) { s.lockWait = 30 * time.Millisecond }

func TestLockedStoreRefusesAndRecovers(t *testing.T) {
	dir := t.TempDir()
	s, other := open(t, dir, impatient), outsider(t, dir)
	execute(t, other, `BEGIN IMMEDIATE`)

	s.AppendSoon(output("kept"))
	wantError(t, tryAppend(t, s, decision("refused")), "locked")
	check(t, s.View(t.Context(), func(r ledger.Reader) error {
		_, err := r.Get("test", "k")
		return err
	}))
	verify(t, open(t, dir))

	execute(t, other, `ROLLBACK`)
	eventually(t, "the flush is retried", func() bool { return slices.Equal(callIDs(t, s), []string{"kept"}) })
	check(t, tryAppend(t, s, decision("next")))
}

func TestBacklogIsBoundedAndLossesAreReported(t *testing.T) {
	dir := t.TempDir()
	s, other := open(t, dir, impatient), outsider(t, dir)
	execute(t, other, `BEGIN IMMEDIATE`)
	big := output("big")
	big.Body = make([]byte, maxBacklog/4)
	for range 5 {
		s.AppendSoon(big)
	}
	execute(t, other, `ROLLBACK`)
	wantError(t, s.Close(), "could not be recorded: 2")
	if n := verify(t, open(t, dir)).Entries; n != 3 {
		t.Errorf("got %d entries, want 3", n)
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	s := open(t, t.TempDir())
	limitPages := func(n int) {
		check(t, s.maintain(func(w *writer) error { return w.pragma(fmt.Sprint("max_page_count = ", n)) }))
	}
	appendCalls(t, s, "c", 3)
	put(t, s, "n", "7", never)
	limitPages(1)

	s.AppendSoon(output("soon"))
	big := decision("big")
	big.Body = make([]byte, ledger.MaxBody)
	wantError(t, s.Update(t.Context(), ledger.Synced, func(tx ledger.Tx) error {
		check(t, increment(tx, "n"))
		return tx.Append(big)
	}), "disk is full")

	limitPages(1 << 20)
	wantValue(t, s, "n", "7")
	check(t, tryAppend(t, s, big))
	if got := callIDs(t, s); !slices.Equal(got, []string{"c1", "c2", "c3", "soon", "big"}) {
		t.Errorf("got %v", got)
	}
	verify(t, s)
}

func TestProcessLeftBehindAsksForRestart(t *testing.T) {
	for name, change := range map[string]func(*testing.T, string){
		"migrated": migratePast,
		"deleted":  deleteDatabase,
		"replaced": func(t *testing.T, dir string) {
			deleteDatabase(t, dir)
			if n := verify(t, open(t, dir)).Entries; n != 0 {
				t.Errorf("the new ledger has %d entries of the old", n)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := open(t, dir)
			appendCalls(t, s, "c", 2)
			change(t, dir)
			for range 2 {
				wantError(t, tryAppend(t, s, decision("late")), "restart")
			}
			wantError(t, s.View(t.Context(), func(ledger.Reader) error { return nil }), "restart")
		})
	}
}

func deleteDatabase(t *testing.T, dir string) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not delete an open file")
	}
	check(t, os.Remove(filepath.Join(dir, databaseFile)))
}

func TestInvalidTextIsStillRecorded(t *testing.T) {
	s := open(t, t.TempDir())
	check(t, tryAppend(t, s, decision("a\xff\x00\"b")))
	if got := callIDs(t, s); !slices.Equal(got, []string{"a\ufffd\x00\"b"}) {
		t.Errorf("got %q", got)
	}
	verify(t, s)
}
