package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/remit/remit/internal/ledger"
)

// maxLanded bounds the entries that a writer remembers from commits that only seemed to fail.
const maxLanded = 1 << 16

// A writer carries out transactions.
type writer struct {
	connection
	cache
	keys *keys

	// What the open transaction has yet to write.
	changes map[recordID]record
	rows    []row

	// A commit whose answer is lost may still take effect, and its entries must then not be appended again.
	doubtful []row
	landed   map[tlog.Hash]bool
}

func newWriter(db database, keys *keys) (*writer, error) {
	conn, err := db.connect()
	if err != nil {
		return nil, err
	}
	w := &writer{connection: conn, keys: keys, changes: map[recordID]record{}, landed: map[tlog.Hash]bool{}}
	w.edge.rest = storedHashes{w}
	w.forgetAll()
	return w, nil
}

func (w *writer) begin(ctx context.Context, d ledger.Durability, deadline time.Time) error {
	err := w.lock(ctx, d, deadline, &w.cache)
	if err == nil {
		err = w.settleDoubt()
	}
	if err != nil {
		w.rollback()
	}
	return err
}

// settleDoubt finds out whether the commit that last failed took effect. Under the lock, it has or it never will.
func (w *writer) settleDoubt() error {
	if len(w.doubtful) == 0 {
		return nil
	}
	last := w.doubtful[len(w.doubtful)-1]
	var stored []byte
	err := queryRow(w, `SELECT hashes FROM entries WHERE seq = $1`, []any{last.seq}, &stored)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if bytes.Equal(stored, last.hashes) {
		if len(w.landed) > maxLanded {
			clear(w.landed)
		}
		for _, r := range w.doubtful {
			w.landed[tlog.RecordHash(r.entry)] = true
		}
	}
	w.doubtful = nil
	return nil
}

// carry adds rows of the backlog to the transaction, but for those that are in the ledger already.
func (w *writer) carry(rows []row) {
	for _, r := range rows {
		if len(w.landed) == 0 || !w.landed[tlog.RecordHash(r.entry)] {
			w.rows = append(w.rows, r)
		}
	}
}

// end writes and commits the open transaction, or else rolls it back.
func (w *writer) end() error {
	err := w.write()
	if err == nil {
		if err = w.commit(w.changes); err != nil {
			w.doubtful = w.rows
		}
	}
	if err != nil {
		w.rollback()
	}
	clear(w.changes)
	w.rows = nil
	return err
}

func (w *writer) write() error {
	for id, r := range w.changes {
		if err := w.writeRecord(id, r); err != nil {
			return err
		}
		w.remember(id, r)
	}
	for i := range w.rows {
		if err := w.writeRow(&w.rows[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) writeRecord(id recordID, r record) error {
	if r.value == nil {
		return w.exec(`DELETE FROM records WHERE kind = $1 AND key = $2`, id.kind, []byte(id.key))
	}
	return w.exec(`INSERT INTO records (kind, key, expires, value) VALUES ($1, $2, $3, $4)
		ON CONFLICT (kind, key) DO UPDATE SET expires = excluded.expires, value = excluded.value`,
		id.kind, []byte(id.key), r.expires, w.keys.encrypt(id, r))
}

// writeRow gives a row its position and hashes, and inserts it.
func (w *writer) writeRow(r *row) (err error) {
	if r.hashes, err = w.edge.extend(w.size, tlog.RecordHash(r.entry)); err != nil {
		return err
	}
	w.size++
	r.seq = w.size
	return w.exec(`INSERT INTO entries (seq, hashes, entry, body) VALUES ($1, $2, $3, $4)`, r.seq, r.hashes, string(r.entry), r.body)
}

func (w *writer) record(id recordID) (record, error) {
	if r, ok := w.changes[id]; ok {
		return r, nil
	}
	if r, ok := w.recall(id); ok {
		return r, nil
	}
	r, err := readRecord(w, w.keys, id)
	if err == nil {
		w.remember(id, r)
	}
	return r, err
}
