package store

import (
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
	onBoth(t, func(t *testing.T, fresh maker) {
		place := fresh(t)
		s := open(t, place, impatient)
		unlock := lockOut(t, place)

		s.AppendSoon(output("kept"))
		wantError(t, tryAppend(t, s, decision("refused")), "locked")
		check(t, s.View(t.Context(), func(r ledger.Reader) error {
			_, err := r.Get("test", "k")
			return err
		}))
		verify(t, open(t, place))

		unlock()
		eventually(t, "the flush is retried", func() bool { return slices.Equal(callIDs(t, s), []string{"kept"}) })
		check(t, tryAppend(t, s, decision("next")))
	})
}

func TestBacklogIsBoundedAndLossesAreReported(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh maker) {
		place := fresh(t)
		s := open(t, place, impatient)
		unlock := lockOut(t, place)
		big := output("big")
		big.Body = make([]byte, maxBacklog/4)
		for range 5 {
			s.AppendSoon(big)
		}
		unlock()
		wantError(t, s.Close(), "could not be recorded: 2")
		if n := verify(t, open(t, place)).Entries; n != 3 {
			t.Errorf("got %d entries, want 3", n)
		}
	})
}

func TestProcessLeftBehindAsksForRestart(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh maker) {
		for name, change := range map[string]func(*testing.T, string){
			"migrated": migratePast,
			"deleted":  deleteDatabase,
			"replaced": func(t *testing.T, place string) {
				deleteDatabase(t, place)
				if n := verify(t, open(t, place)).Entries; n != 0 {
					t.Errorf("the new ledger has %d entries of the old", n)
				}
			},
		} {
			t.Run(name, func(t *testing.T) {
				place := fresh(t)
				s := open(t, place)
				appendCalls(t, s, "c", 2)
				change(t, place)
				remedy := "restart"
				if name == "deleted" && isURL(place) {
					remedy = "restore it from a backup"
				}
				for range 2 {
					wantError(t, tryAppend(t, s, decision("late")), remedy)
				}
				wantError(t, s.View(t.Context(), func(ledger.Reader) error { return nil }), remedy)
			})
		}
	})
}

func deleteDatabase(t *testing.T, place string) {
	if isURL(place) {
		execute(t, outsider(t, place), `DROP TABLE entries, records, head, goose_db_version`)
		return
	}
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not delete an open file")
	}
	check(t, os.Remove(filepath.Join(place, databaseFile)))
}

func TestInvalidTextIsStillRecorded(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh maker) {
		s := open(t, fresh(t))
		check(t, tryAppend(t, s, decision("a\xff\x00\"b")))
		if got := callIDs(t, s); !slices.Equal(got, []string{"a\ufffd\x00\"b"}) {
			t.Errorf("got %q", got)
		}
		verify(t, s)
	})
}
