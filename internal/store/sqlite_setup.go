package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
)

// The store's files in Remit's home.
const (
	databaseFile = "remit.db"
	keyFile      = "remit.key"
	lockFile     = "remit.lock"
)

const sqliteLockWait = 10 * time.Second

var errUnwritable = errors.New("it is not writable (check its permissions, or set REMIT_HOME to another folder)")

// Open opens the SQLite store in Remit's home, creating or migrating it if need be.
func Open(ctx context.Context, dir string, options ...Option) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store: %w", err)
	}
	s := newStore(dir, sqliteLockWait, options)
	db := &sqliteFile{dir: dir, lockWait: s.lockWait}
	s.db = db
	s.keys, err = db.prepare(ctx)
	return s.start(err)
}

// Absent reports whether Open would have to create the store.
func Absent(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, databaseFile))
	return errors.Is(err, fs.ErrNotExist)
}

func (db *sqliteFile) path(name string) string { return filepath.Join(db.dir, name) }

// prepare opens the database, brings its schema up to date and returns its keys. Only a new or outdated home
// takes the setup lock.
func (db *sqliteFile) prepare(ctx context.Context) (*keys, error) {
	if !exists(db.path(databaseFile)) {
		if err := db.withSetupLock(ctx, db.create); err != nil {
			return nil, err
		}
	}
	keys, err := db.readKeys()
	if err != nil {
		return nil, err
	}
	if err := db.open(); err != nil {
		return nil, err
	}
	q := sqlQuerier(db.pool.Query)
	version, err := readVersion(q)
	if err == nil && version < schemaVersion {
		err = db.withSetupLock(ctx, func(ctx context.Context) error { return migrateSQLite(ctx, db.pool) })
	}
	if err != nil {
		return nil, err
	}
	var keyID string
	if err = readHead(q, "key_id", &keyID); err == nil && keyID != keys.id {
		err = fmt.Errorf("%s is not the key of this database; restore the right one, or move %s away to start an empty ledger", keyFile, databaseFile)
	}
	return keys, err
}

func (db *sqliteFile) readKeys() (*keys, error) {
	text, err := os.ReadFile(db.path(keyFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing; restore it from a backup, or move %s away to start an empty ledger", keyFile, databaseFile)
	} else if err != nil {
		return nil, err
	}
	keys, err := parseKeys(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; restore it from a backup", keyFile, err)
	}
	return keys, nil
}

func writeNewKey(path string) error { return os.WriteFile(path, []byte(newKey()+"\n"), 0o600) }

func (db *sqliteFile) withSetupLock(ctx context.Context, fn func(context.Context) error) error {
	if err := os.MkdirAll(db.dir, 0o700); err != nil {
		return fmt.Errorf("%w: %w", errUnwritable, err)
	}
	waiting, cancel := context.WithTimeoutCause(ctx, db.lockWait, errLocked)
	defer cancel()
	lock := flock.New(db.path(lockFile), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(waiting, 5*time.Millisecond); err != nil {
		if waiting.Err() != nil {
			return context.Cause(waiting)
		}
		return fmt.Errorf("%w: %w", errUnwritable, err)
	}
	defer lock.Close()
	return fn(ctx)
}

// create makes the key and then the database. Each appears whole or not at all, so a process that finds
// the database needs no lock, and a crash leaves nothing to clean up.
func (db *sqliteFile) create(ctx context.Context) error {
	if exists(db.path(databaseFile)) {
		return nil
	}
	if !exists(db.path(keyFile)) {
		if err := publish(db.path(keyFile), writeNewKey); err != nil {
			return err
		}
	}
	keys, err := db.readKeys()
	if err != nil {
		return err
	}
	checkpoint, err := keys.sign(emptyTree())
	if err != nil {
		return err
	}
	return createDatabase(db.path(databaseFile), func(pool *sql.DB) error {
		if err := migrateSQLite(ctx, pool); err != nil {
			return err
		}
		_, err := pool.Exec(`INSERT INTO head (key_id, checkpoint) VALUES ($1, $2)`, keys.id, string(checkpoint))
		return err
	})
}

func migrateSQLite(ctx context.Context, pool *sql.DB) error {
	return migrate(ctx, pool, goose.DialectSQLite3, "migrations/sqlite")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// publish has fill write a private draft, then syncs it and gives it its name. The caller holds the setup lock.
func publish(path string, fill func(draft string) error) error {
	draft := path + ".new"
	file, err := os.OpenFile(draft, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return fmt.Errorf("%w: %w", errUnwritable, err)
	}
	defer os.Remove(draft)
	if err := errors.Join(fill(draft), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync() // not every system can sync a folder
		folder.Close()
	}
	return nil
}
