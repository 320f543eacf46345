package store

import (
	"context"
	"fmt"
	"time"

	"github.com/remit/remit/internal/ledger"
)

// Prune removes the bodies of the entries older than before, and returns how many it removed. The entries
// stay, so the ledger still verifies. by says who asked. Writers wait while the file is compacted.
func (s *Store) Prune(ctx context.Context, before time.Time, by string) (removed int, err error) {
	// The prune goes on record first, so that no body is ever missing without a reason.
	prune := &ledger.Entry{Kind: ledger.KindPrune, By: by, PrunedBefore: before.UTC()}
	r, err := newRow(prune, s.now())
	if err != nil {
		return 0, err
	}
	err = s.alone(ctx, ledger.Synced, func(w *writer) error {
		prune.Seq = w.size + 1
		if err := w.writeRow(r); err != nil {
			return err
		}
		return signIfIntact(w)
	})
	if err != nil {
		return 0, err
	}
	if removed, err = s.removeBodies(ctx, prune); err != nil {
		return removed, err
	}
	if err := s.db.compact(ctx, s.lockWait); err != nil {
		return removed, fmt.Errorf("%w; pruned bytes may remain in its files until you prune again", s.failed("compact", err))
	}
	return removed, nil
}

// covers reports whether a prune accounts for the loss of an entry's body.
func covers(prune, entry *ledger.Entry) bool {
	return entry.Seq < prune.Seq && entry.Time.Before(prune.PrunedBefore)
}

// removeBodies works a page at a time, so that calls are not held up.
func (s *Store) removeBodies(ctx context.Context, prune *ledger.Entry) (removed int, err error) {
	var page []int64
	removePage := func() error {
		err := s.alone(ctx, ledger.Committed, func(w *writer) error {
			for _, seq := range page {
				if err := w.exec(`UPDATE entries SET body = NULL WHERE seq = $1`, seq); err != nil {
					return err
				}
			}
			return nil
		})
		if err == nil {
			removed, page = removed+len(page), page[:0]
		}
		return err
	}
	for entry, err := range s.Entries(ctx, Query{Bodies: true}) {
		if err != nil {
			return removed, err
		}
		if entry.Body != nil && covers(prune, entry) {
			page = append(page, entry.Seq)
		}
		if len(page) == pageSize {
			if err := removePage(); err != nil {
				return removed, err
			}
		}
	}
	err = removePage()
	return removed, err
}
