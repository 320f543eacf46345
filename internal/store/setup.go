package store

import (
	"context"
	"database/sql"
	"embed"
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

// schemaVersion is the number of the last migration.
const schemaVersion = 1

//go:embed migrations/*.sql
var migrations embed.FS

func (s *Store) path(name string) string { return filepath.Join(s.dir, name) }

// connect opens the key, the database and the writer. Only a new or outdated home takes the setup lock.
func (s *Store) connect(ctx context.Context) (err error) {
	if !exists(s.path(databaseFile)) {
		if err := s.withSetupLock(ctx, s.create); err != nil {
			return err
		}
	}
	if s.keys, err = readKeys(s.path(keyFile)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing; restore it from a backup, or move %s away to start an empty ledger", keyFile, databaseFile)
	} else if err != nil {
		return err
	}
	if s.db, err = openDatabase(s.path(databaseFile)); err != nil {
		return err
	}
	if err = s.prepare(ctx); err == nil {
		s.writer, err = newWriter(s.db, s.keys)
	}
	if err != nil {
		s.db.Close()
	}
	return err
}

// prepare brings the schema up to date and checks that the key is the database's own.
func (s *Store) prepare(ctx context.Context) error {
	version, err := readVersion(s.db)
	switch {
	case err != nil:
		return err
	case version > schemaVersion:
		return fmt.Errorf("a newer release of Remit wrote it (format %d; this release reads %d); upgrade Remit", version, schemaVersion)
	case version < schemaVersion:
		if err := s.withSetupLock(ctx, func(ctx context.Context) error { return migrate(ctx, s.db.DB) }); err != nil {
			return err
		}
	}
	var keyID string
	if err := readHead(s.db, "key_id", &keyID); err != nil {
		return err
	}
	if keyID != s.keys.id {
		return fmt.Errorf("%s is not the key of this database; restore the right one, or move %s away to start an empty ledger", keyFile, databaseFile)
	}
	return nil
}

func (s *Store) withSetupLock(ctx context.Context, fn func(context.Context) error) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return fmt.Errorf("%w: %w", errUnwritable, err)
	}
	waiting, cancel := context.WithTimeoutCause(ctx, s.lockWait, errLocked)
	defer cancel()
	lock := flock.New(s.path(lockFile), flock.SetPermissions(0o600))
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
func (s *Store) create(ctx context.Context) error {
	if exists(s.path(databaseFile)) {
		return nil
	}
	if !exists(s.path(keyFile)) {
		if err := publish(s.path(keyFile), writeNewKey); err != nil {
			return err
		}
	}
	keys, err := readKeys(s.path(keyFile))
	if err != nil {
		return err
	}
	checkpoint, err := keys.sign(emptyTree())
	if err != nil {
		return err
	}
	return createDatabase(s.path(databaseFile), func(db *sql.DB) error {
		if err := migrate(ctx, db); err != nil {
			return err
		}
		_, err := db.Exec(`INSERT INTO head (key_id, checkpoint) VALUES ($1, $2)`, keys.id, string(checkpoint))
		return err
	})
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

func readVersion(q querier) (version int64, err error) {
	err = queryRow(q, `SELECT COALESCE(MAX(version_id), 0) FROM goose_db_version`, nil, &version)
	return version, err
}

// checkVersion fails once another process has migrated the store past this one.
func checkVersion(q querier) error {
	version, err := readVersion(q)
	if err == nil && version != schemaVersion {
		return errors.New("a newer release of Remit has upgraded it; restart this process")
	}
	return err
}

func readHead(q querier, column string, dest any) error {
	err := queryRow(q, `SELECT `+column+` FROM head`, nil, dest)
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%w: its checkpoint is gone", ErrDamaged)
	}
	return err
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
