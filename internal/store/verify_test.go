package store

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/remit/remit/internal/ledger"
)

// signedLedger returns a home whose ledger has ten entries, and a checkpoint of them.
func signedLedger(t *testing.T, fresh maker) (place string, checkpoint []byte) {
	place = fresh(t)
	s := open(t, place)
	appendCalls(t, s, "c", 10)
	checkpoint, err := s.Checkpoint(t.Context())
	check(t, err)
	check(t, s.Close())
	return place, checkpoint
}

func TestVerifyFindsTampering(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh maker) {
		const makeRoomAt5 = `UPDATE entries SET seq = seq + 100 WHERE seq >= 5; UPDATE entries SET seq = seq - 99 WHERE seq > 100;`
		for name, c := range map[string]struct {
			tamper   string
			position int64
			want     string
		}{
			"edited":        {`UPDATE entries SET entry = replace(entry, 'allow', 'deny') WHERE seq = 5`, 5, "entry 5 has been edited"},
			"removed":       {`DELETE FROM entries WHERE seq = 5`, 5, "entry 5 is missing"},
			"first removed": {`DELETE FROM entries WHERE seq = 1`, 1, "missing"},
			"closed up":     {`DELETE FROM entries WHERE seq = 5; UPDATE entries SET seq = seq - 1 WHERE seq > 5`, 5, "moved"},
			"inserted":      {makeRoomAt5 + `INSERT INTO entries SELECT 5, hashes, entry, body FROM entries WHERE seq = 2`, 5, "inserted"},
			"put in front":  {`INSERT INTO entries SELECT -1, hashes, entry, body FROM entries WHERE seq = 1`, -1, "inserted"},
			"texts swapped": {`UPDATE entries SET entry = replace(replace(entry, 'c7', 'c5'), 'c5', 'c7') WHERE seq IN (5, 7)`, 5, "edited"},
			"rows swapped": {`UPDATE entries SET seq = -seq WHERE seq IN (5, 7); UPDATE entries SET seq = 12 + seq WHERE seq < 0`,
				5, "entry 5 or 6 is out of place"},
			"body edited":        {`UPDATE entries SET body = '{}' WHERE seq = 5`, 5, "body edited"},
			"body emptied":       {`UPDATE entries SET body = substr(body, 1, 0) WHERE seq = 5`, 5, "body"},
			"body removed":       {`UPDATE entries SET body = NULL WHERE seq = 5`, 5, "no prune"},
			"tail cut":           {`DELETE FROM entries WHERE seq > 7`, 8, "cut off"},
			"all removed":        {`DELETE FROM entries`, 1, "cut off"},
			"checkpoint altered": {`UPDATE head SET checkpoint = replace(checkpoint, '` + "\n10\n', '\n7\n')", 0, "altered"},
		} {
			t.Run(name, func(t *testing.T) {
				place, _ := signedLedger(t, fresh)
				execute(t, outsider(t, place), c.tamper)
				_, err := open(t, place).Verify(t.Context(), nil)
				wantFault(t, err, c.position, c.want)
			})
		}
	})
}

// rehash makes the stored hashes agree with the entries, as a careful forger would.
func rehash(t *testing.T, db *sql.DB, size int64) {
	var e edge
	for n := range size {
		var entry []byte
		check(t, queryRow(sqlQuerier(db.Query), `SELECT entry FROM entries WHERE seq = $1`, []any{n + 1}, &entry))
		hashes, err := e.extend(n, tlog.RecordHash(entry))
		check(t, err)
		execute(t, db, `UPDATE entries SET hashes = $1 WHERE seq = $2`, hashes, n+1)
	}
}

func TestLaterWritesDoNotHideTampering(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh maker) {
		for name, tamper := range map[string]func(*testing.T, *sql.DB){
			"cut": func(t *testing.T, db *sql.DB) { execute(t, db, `DELETE FROM entries WHERE seq > 7`) },
			"rewritten": func(t *testing.T, db *sql.DB) {
				execute(t, db, `UPDATE entries SET entry = replace(entry, 'allow', 'deny') WHERE seq = 5`)
				rehash(t, db, 10)
			},
		} {
			t.Run(name, func(t *testing.T) {
				place, _ := signedLedger(t, fresh)
				tamper(t, outsider(t, place))
				s := open(t, place)
				appendCalls(t, s, "later", 6)
				_, err := s.Checkpoint(t.Context())
				wantError(t, err, "no longer matches")
				check(t, s.Close())
				_, err = open(t, place).Verify(t.Context(), nil)
				wantFault(t, err, 0, "rewritten")
			})
		}
	})
}

func TestSavedCheckpoint(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh maker) {
		place, old := signedLedger(t, fresh)
		s := open(t, place)
		appendCalls(t, s, "later", 5)
		saved, err := s.Checkpoint(t.Context())
		check(t, err)

		resaved := append([]byte("\r\n"), bytes.ReplaceAll(old, []byte("\n"), []byte("\r\n"))...)
		for _, checkpoint := range [][]byte{old, resaved, bytes.TrimSpace(old)} {
			if report, err := s.Verify(t.Context(), checkpoint); err != nil || report != (Report{Entries: 15, Signed: 15, Saved: 10}) {
				t.Errorf("got %+v, %v", report, err)
			}
		}
		_, foreign := signedLedger(t, fresh)
		_, err = s.Verify(t.Context(), foreign)
		wantFault(t, err, 0, "another ledger")
		_, err = s.Verify(t.Context(), bytes.Replace(old, []byte("\n10\n"), []byte("\n11\n"), 1))
		wantFault(t, err, 0, "signature")
		if _, err = s.Verify(t.Context(), []byte("hello")); !errors.Is(err, ErrNotCheckpoint) {
			t.Errorf("got %v", err)
		}

		// Only a saved checkpoint shows that the whole database was put back to an earlier state.
		execute(t, outsider(t, place), `DELETE FROM entries WHERE seq > 10`)
		execute(t, outsider(t, place), `UPDATE head SET checkpoint = $1`, string(old))
		verify(t, s)
		_, err = s.Verify(t.Context(), saved)
		wantFault(t, err, 11, "the saved checkpoint covers entries up to 15")
	})
}

func FuzzOpenCheckpoint(f *testing.F) {
	keys := open(f, f.TempDir()).keys
	signed, err := keys.sign(emptyTree())
	check(f, err)
	f.Add(signed)
	f.Fuzz(func(t *testing.T, text []byte) {
		if tree, err := keys.open(text); err == nil && tree != emptyTree() {
			t.Errorf("accepted %v, which was never signed", tree)
		}
	})
}

func TestPrune(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh maker) {
		place, c := fresh(t), &clock{}
		s := open(t, place, WithClock(c.now))
		const old = 2*pageSize + 10
		appendCalls(t, s, "old", old)
		c.advance(time.Hour)
		appendCalls(t, s, "new", 3)
		saved, err := s.Checkpoint(t.Context())
		check(t, err)

		for _, want := range []int{old, 0} {
			if removed, err := s.Prune(t.Context(), c.now(), "operator"); err != nil || removed != want {
				t.Fatalf("removed %d, want %d: %v", removed, want, err)
			}
		}
		if report, err := s.Verify(t.Context(), saved); err != nil || report.Pruned != old || report.Entries != old+4 {
			t.Errorf("got %+v, %v", report, err)
		}
		check(t, s.Compact(t.Context()))
		if onDisk(t, place, "body-of-old") || !onDisk(t, place, "body-of-new3.") {
			t.Error("the files should hold the new bodies and none of the old")
		}

		// A prune excuses neither newer bodies nor those recorded after it.
		c.advance(-time.Hour)
		appendCalls(t, s, "backdated", 1)
		for _, seq := range []int64{old + 5, old + 1} {
			execute(t, outsider(t, place), `UPDATE entries SET body = NULL WHERE seq = $1`, seq)
			_, err = s.Verify(t.Context(), nil)
			wantFault(t, err, seq, "no prune")
		}
	})
}

func TestReplicasThatPruneTogetherRemoveEachBodyOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh maker) {
		place := fresh(t)
		replicas := []*Store{open(t, place), open(t, place), open(t, place)}
		appendCalls(t, replicas[0], "c", 10)
		var removed atomic.Int64
		var pruning sync.WaitGroup
		for _, s := range replicas {
			pruning.Go(func() {
				n, err := s.Prune(t.Context(), time.Now().Add(time.Hour), "retention")
				if removed.Add(int64(n)); err != nil {
					t.Error(err)
				}
			})
		}
		pruning.Wait()
		if report := verify(t, replicas[0]); removed.Load() != 10 || report.Pruned != 10 || report.Entries != 11 {
			t.Errorf("removed %d, leaving %+v", removed.Load(), report)
		}
	})
}

func TestPruneOfNothingNeedsNoLock(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh maker) {
		place := fresh(t)
		s := open(t, place, impatient)
		appendCalls(t, s, "c", 3)
		defer lockOut(t, place)()
		if removed, err := s.Prune(t.Context(), time.Now().Add(-time.Hour), "retention"); removed != 0 || err != nil {
			t.Errorf("got %d, %v", removed, err)
		}
	})
}

func TestVerifyWhileOthersWriteAndPrune(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh maker) {
		place := fresh(t)
		reader, writer := open(t, place), open(t, place)
		done := make(chan error, 1)
		go func() {
			var err error
			for i := 0; i < 900 && err == nil; i++ {
				if err = tryAppend(t, writer, decision(fmt.Sprint(i))); err == nil && i%300 == 299 {
					_, err = writer.Prune(t.Context(), time.Now(), "operator")
					err = errors.Join(err, writer.Compact(t.Context()))
				}
			}
			done <- err
		}()
		for len(done) == 0 {
			verify(t, reader)
		}
		check(t, <-done)
	})
}

func TestEntriesQuery(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh maker) {
		s := open(t, fresh(t))
		for _, id := range []string{"a_b", "axb", "a_b", "a_b"} {
			check(t, tryAppend(t, s, decision(id)))
		}
		var got []int64
		for e, err := range s.Entries(t.Context(), Query{After: 1, Mentions: "A_b", Bodies: true}) {
			check(t, err)
			if !bytes.Equal(e.Body, decision("a_b").Body) || e.Kind != ledger.KindDecision || e.Time.IsZero() {
				t.Errorf("got %+v", e)
			}
			got = append(got, e.Seq)
		}
		if !slices.Equal(got, []int64{3, 4}) {
			t.Errorf("got %v", got)
		}
	})
}
