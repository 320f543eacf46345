package store

import (
	"context"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/remit/remit/internal/ledger"
)

// Bounds on the cache of records.
const (
	maxCached      = 256
	maxCachedValue = 16 << 10
)

// A writer carries out transactions. It remembers the end of the ledger and the records that it has used
// until another process writes, so that a usual transaction reads nothing from the database.
type writer struct {
	*connection
	keys *keys

	size  int64 // of the ledger
	edge  edge
	cache map[recordID]record

	// What the open transaction has yet to write.
	changes map[recordID]record
	rows    []row
}

func newWriter(db *database, keys *keys) (*writer, error) {
	conn, err := db.connect()
	if err != nil {
		return nil, err
	}
	return &writer{connection: conn, keys: keys, cache: map[recordID]record{}, changes: map[recordID]record{}}, nil
}

func (w *writer) begin(ctx context.Context, d ledger.Durability, deadline time.Time) error {
	changed, err := w.lock(ctx, d, deadline)
	if err == nil && changed {
		err = w.reload()
	}
	if err != nil {
		w.rollback()
	}
	return err
}

func (w *writer) reload() (err error) {
	clear(w.cache)
	w.edge = edge{rest: storedHashes{w}}
	if err := checkVersion(w); err != nil {
		return err
	}
	w.size, err = readSize(w)
	return err
}

// end writes and commits the open transaction, or else rolls it back.
func (w *writer) end() error {
	err := w.write()
	if err == nil {
		err = w.commit()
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
	for _, r := range w.rows {
		if err := w.writeRow(r); err != nil {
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

func (w *writer) writeRow(r row) error {
	hashes, err := w.edge.extend(w.size, tlog.RecordHash(r.entry))
	if err != nil {
		return err
	}
	w.size++
	return w.exec(`INSERT INTO entries (seq, hashes, entry, body) VALUES ($1, $2, $3, $4)`, w.size, hashes, string(r.entry), r.body)
}

func (w *writer) record(id recordID) (record, error) {
	if r, ok := w.changes[id]; ok {
		return r, nil
	}
	if r, ok := w.cache[id]; ok {
		return r, nil
	}
	r, err := readRecord(w, w.keys, id)
	if err == nil {
		w.remember(id, r)
	}
	return r, err
}

func (w *writer) remember(id recordID, r record) {
	if len(r.value) > maxCachedValue {
		delete(w.cache, id)
		return
	}
	if len(w.cache) >= maxCached {
		clear(w.cache)
	}
	w.cache[id] = r
}
