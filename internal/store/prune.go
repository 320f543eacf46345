package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/remit/remit/internal/ledger"
)

// Prune removes the bodies of the entries older than before, and returns how many it removed. The entries
// stay, so the ledger still verifies. by says who asked. It works a page at a time, so that calls are not held
// up, and writes nothing if there is nothing to remove.
func (s *Store) Prune(ctx context.Context, before time.Time, by string) (removed int, err error) {
	p := &pruning{store: s, entry: &ledger.Entry{Kind: ledger.KindPrune, By: by, PrunedBefore: before.UTC()}}
	for entry, err := range s.Entries(ctx, Query{unpruned: true}) {
		if err == nil && entry.Time.Before(before) {
			err = p.add(ctx, entry.Seq)
		}
		if err != nil {
			return p.removed, err
		}
	}
	err = p.removePage(ctx)
	return p.removed, err
}

// Compact gives up the space of pruned bodies. SQLite rewrites its files, so that they hold no trace of them,
// and writers wait meanwhile.
func (s *Store) Compact(ctx context.Context) error {
	if err := s.db.compact(ctx); err != nil {
		return fmt.Errorf("%w; pruned bytes may remain in its files until you prune again", s.failed("compact", err))
	}
	return nil
}

// covers reports whether a prune accounts for the loss of an entry's body.
func covers(prune, entry *ledger.Entry) bool {
	return entry.Seq < prune.Seq && entry.Time.Before(prune.PrunedBefore)
}

// A pruning is a prune under way.
type pruning struct {
	store   *Store
	entry   *ledger.Entry
	page    []int64 // the positions whose bodies go next, in order
	removed int
}

func (p *pruning) add(ctx context.Context, seq int64) error {
	if p.page = append(p.page, seq); len(p.page) < pageSize {
		return nil
	}
	start := time.Now()
	err := p.removePage(ctx)
	if err == nil {
		time.Sleep(time.Since(start)) // other processes get the store for at least half of the time
	}
	return err
}

func (p *pruning) removePage(ctx context.Context) error {
	if len(p.page) == 0 {
		return nil
	}
	var left []int64
	first := p.removed == 0
	err := p.store.alone(ctx, ledger.Durability(first), func(w *writer) (err error) {
		if left, err = stillWithBodies(w, p.page); err != nil || len(left) == 0 {
			return err
		}
		for _, seq := range left {
			if err := w.exec(`UPDATE entries SET body = NULL WHERE seq = $1`, seq); err != nil {
				return err
			}
		}
		if first { // so that no body is ever missing without a reason
			return p.record(w)
		}
		return nil
	})
	if err == nil {
		p.removed, p.page = p.removed+len(left), p.page[:0]
	}
	return err
}

func (p *pruning) record(w *writer) error {
	r, err := newRow(dated(p.entry, p.store.now()))
	if err != nil {
		return err
	}
	if err := w.writeRow(&r); err != nil {
		return err
	}
	return signIfIntact(w)
}

// stillWithBodies leaves out of a page the entries that another process has pruned since it was read.
func stillWithBodies(q querier, page []int64) (left []int64, err error) {
	err = q.query(`SELECT seq FROM entries WHERE seq BETWEEN $1 AND $2 AND body IS NOT NULL`, []any{page[0], page[len(page)-1]},
		func(row scanner) error {
			var seq int64
			err := row.Scan(&seq)
			if _, found := slices.BinarySearch(page, seq); found {
				left = append(left, seq)
			}
			return err
		})
	return left, err
}
