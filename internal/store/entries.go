package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/remit/remit/internal/ledger"
)

// pageSize is how many rows are read at once. No snapshot is held between pages, so a slow reader
// cannot make the write-ahead log grow.
const pageSize = 256

// A row is an entry as it is stored. Its position and hashes are given when it is written.
type row struct {
	seq                 int64
	hashes, entry, body []byte
}

// dated returns the store's own copy of an entry, with a time.
func dated(entry *ledger.Entry, now time.Time) *ledger.Entry {
	e := *entry
	if e.Time.IsZero() {
		e.Time = now
	}
	e.Time, e.Body, e.BodySHA256 = e.Time.UTC(), bytes.Clone(e.Body), ""
	return &e
}

// newRow encodes an entry that dated has returned.
func newRow(e *ledger.Entry) (r row, err error) {
	if len(e.Body) > 0 {
		r.body, e.BodySHA256 = e.Body, bodyDigest(e.Body)
	}
	r.entry, err = e.JSON()
	return r, err
}

func bodyDigest(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}

func (r row) size() int { return len(r.entry) + len(r.body) }

func (r row) decode() (*ledger.Entry, error) {
	entry := &ledger.Entry{Seq: r.seq, Body: r.body}
	if err := json.Unmarshal(r.entry, entry); err != nil {
		return nil, fmt.Errorf("entry %d is unreadable; run `remit log verify`: %w", r.seq, err)
	}
	return entry, nil
}

// A Query selects entries. The zero Query selects them all, without their bodies.
type Query struct {
	After  int64 // only entries past this position
	Bodies bool
	// Mentions skips, quickly, most entries whose JSON does not contain this text, in any letter case.
	Mentions string

	unpruned bool // only entries that have a body
}

// Entries yields, in order, the selected entries that were in the ledger when it began.
func (s *Store) Entries(ctx context.Context, q Query) iter.Seq2[*ledger.Entry, error] {
	return func(yield func(*ledger.Entry, error) bool) {
		for r, err := range s.rows(ctx, q) {
			var entry *ledger.Entry
			if err == nil {
				entry, err = r.decode()
			}
			if !yield(entry, s.failed("read", err)) || err != nil {
				return
			}
		}
	}
}

func (s *Store) rows(ctx context.Context, q Query) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		var size int64
		err := s.db.view(ctx, func(snapshot querier) error { return queryRow(snapshot, sizeQuery, nil, &size) })
		for err == nil && q.After < size {
			var page []row
			if page, err = s.readPage(ctx, q, size); err != nil || len(page) == 0 {
				break
			}
			for _, r := range page {
				if !yield(r, nil) {
					return
				}
				q.After = r.seq
			}
		}
		if err != nil {
			yield(row{}, err)
		}
	}
}

func (s *Store) readPage(ctx context.Context, q Query, through int64) (page []row, err error) {
	body, filter, args := "NULL", "", []any{q.After, through, pageSize}
	if q.Bodies {
		body = "body"
	}
	if q.Mentions != "" {
		filter = `AND lower(entry) LIKE lower($4) ESCAPE '!'`
		args = append(args, "%"+strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(q.Mentions)+"%")
	}
	if q.unpruned {
		filter += ` AND body IS NOT NULL`
	}
	query := `SELECT seq, hashes, entry, ` + body + ` FROM entries WHERE seq > $1 AND seq <= $2 ` + filter + ` ORDER BY seq LIMIT $3`
	err = s.db.longReads(ctx).query(query, args, func(found scanner) error {
		var r row
		err := found.Scan(&r.seq, &r.hashes, &r.entry, &r.body)
		page = append(page, r)
		return err
	})
	return page, err
}
