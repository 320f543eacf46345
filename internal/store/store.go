// Package store keeps the ledger, and the state that goes with it, in one database that many processes share.
//
// The queries are portable SQL. What is particular to SQLite is in sqlite.go.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/remit/remit/internal/ledger"
)

// lockWait is how long a process waits for another to let go of the store.
const lockWait = 10 * time.Second

// ErrDamaged is in every error which means that the database is not as Remit left it.
var ErrDamaged = errors.New("the database is damaged")

var (
	errClosed     = errors.New("it has been closed")
	errUnwritable = errors.New("it is not writable (check its permissions, or set REMIT_HOME to another folder)")
	errLocked     = errors.New("another process has kept it locked for too long")
)

// A Store is one process's handle on a home's database. It is safe for concurrent use.
type Store struct {
	dir      string
	keys     *keys
	db       *database
	now      func() time.Time
	lockWait time.Duration

	waiting atomic.Int32 // callers queued for mu
	mu      sync.Mutex   // guards writer and batch
	writer  *writer      // nil once closed
	batch   *batch       // the open transaction, if any

	backlog                  backlog
	flusher, signer, sweeper *alarm
	wrote                    atomic.Bool
	closeOnce                sync.Once
}

// An Option changes how a store is opened.
type Option func(*Store)

// WithClock sets the clock by which records expire and entries without a time are dated.
func WithClock(now func() time.Time) Option {
	return func(s *Store) { s.now = now }
}

// Open opens the store in Remit's home, creating or migrating it if need be.
func Open(ctx context.Context, dir string, options ...Option) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store: %w", err)
	}
	s := &Store{dir: dir, now: time.Now, lockWait: lockWait}
	for _, option := range options {
		option(s)
	}
	if err := s.connect(ctx); err != nil {
		return nil, s.failed("open", err)
	}
	s.startUpkeep()
	return s, nil
}

// View runs fn on a snapshot of the records. It neither waits for writers nor holds them up.
func (s *Store) View(ctx context.Context, fn func(ledger.Reader) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.db.checkInPlace(); err != nil {
		return s.failed("read", err)
	}
	snapshot, err := s.db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return s.failed("read", err)
	}
	defer snapshot.Rollback() //nolint:errcheck // nothing was written
	if err := checkVersion(snapshot); err != nil {
		return s.failed("read", err)
	}
	return fn(&view{store: s, source: snapshot, now: s.now().UnixMicro()})
}

// Digest returns a keyed digest of parts, in hex. It is the same in every process of a home, and tells
// someone without the key nothing about the parts.
func (s *Store) Digest(parts ...[]byte) string { return s.keys.digest(parts) }

// Close writes what AppendSoon still holds and, if this process wrote anything, signs a checkpoint.
// Its error says if any entry was lost.
func (s *Store) Close() (err error) {
	s.closeOnce.Do(func() {
		err = s.finishUpkeep()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.commit()
		s.writer.close()
		s.writer = nil
		err = errors.Join(err, s.db.Close())
	})
	return err
}

// failed says what could not be done to which store and, where there is one, gives the remedy.
func (s *Store) failed(verb string, err error) error {
	if err == nil {
		return nil
	}
	err = classify(err)
	if errors.Is(err, ErrDamaged) {
		err = fmt.Errorf("%w; restore %s from a backup, or move it away to start an empty ledger", err, databaseFile)
	}
	return fmt.Errorf("cannot %s the store in %s: %w", verb, s.dir, err)
}

// A querier is a pool, a snapshot or the writer. Its methods take no context, because the driver starts
// a goroutine for each statement that can be cancelled, and every statement here is short.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// queryRow scans the first row of a query into dest, or returns sql.ErrNoRows.
func queryRow(q querier, query string, args []any, dest ...any) error {
	rows, err := q.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	if rows.Next() {
		return rows.Scan(dest...)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return sql.ErrNoRows
}
