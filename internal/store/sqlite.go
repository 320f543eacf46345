package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/remit/remit/internal/ledger"
)

const dialect = goose.DialectSQLite3

// A database is a pool of connections to one SQLite file.
//
// Nothing else in the process may open that file: closing any descriptor of it would drop SQLite's locks.
type database struct {
	*sql.DB
	path string
	file fs.FileInfo
}

func openDatabase(path string) (*database, error) {
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	pool, err := openPool(path,
		fmt.Sprintf("busy_timeout(%d)", lockWait.Milliseconds()),
		"fullfsync(on)", // a plain fsync on macOS stops at the drive's cache
		"secure_delete(on)",
		"journal_size_limit(8388608)",
	)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(8)
	return &database{DB: pool, path: path, file: file}, nil
}

func openPool(path string, pragmas ...string) (*sql.DB, error) {
	uri := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"mode": {"rw"}, "_pragma": pragmas}.Encode(),
	}
	return sql.Open("sqlite", uri.String())
}

// createDatabase makes the file, which appears only once fill has succeeded.
func createDatabase(path string, fill func(*sql.DB) error) error {
	// A log left by a deleted database must not be played into the new one.
	for _, suffix := range []string{"-wal", "-shm"} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return publish(path, func(draft string) error {
		pool, err := openPool(draft, "journal_mode(memory)", "synchronous(off)")
		if err != nil {
			return err
		}
		if err = fill(pool); err == nil {
			_, err = pool.Exec(`PRAGMA journal_mode = wal`)
		}
		return errors.Join(err, pool.Close())
	})
}

// checkInPlace fails if the open file has lost its name. SQLite would go on writing where nobody can read.
func (db *database) checkInPlace() error {
	file, err := os.Stat(db.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(file, db.file) {
		return fmt.Errorf("%s was deleted or replaced while in use; restart this process", databaseFile)
	}
	return err
}

// A connection is the one through which a process writes. It keeps its statements prepared.
type connection struct {
	db         *database
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	durability ledger.Durability
	version    uint32 // SQLite's data version when this connection last committed
}

func (db *database) connect() (*connection, error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	c := &connection{db: db, conn: conn, statements: map[string]*sql.Stmt{}}
	// SQLite opens a file that it may not write without complaint.
	err = conn.Raw(func(raw any) error {
		readOnly, err := raw.(interface{ IsReadOnly(string) (bool, error) }).IsReadOnly("main")
		if readOnly {
			return errUnwritable
		}
		return err
	})
	if err == nil {
		err = c.pragma(`busy_timeout = 0; PRAGMA synchronous = normal`) // retryWhileBusy does the waiting
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// pragma changes a setting. That happens as the statement is compiled, so it cannot be kept prepared.
func (c *connection) pragma(setting string) error {
	_, err := c.conn.ExecContext(context.Background(), `PRAGMA `+setting)
	return err
}

func (c *connection) prepared(query string) (*sql.Stmt, error) {
	if statement, ok := c.statements[query]; ok {
		return statement, nil
	}
	statement, err := c.conn.PrepareContext(context.Background(), query)
	if err == nil {
		c.statements[query] = statement
	}
	return statement, err
}

func (c *connection) Query(query string, args ...any) (*sql.Rows, error) {
	statement, err := c.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.Query(args...)
}

func (c *connection) exec(query string, args ...any) error {
	statement, err := c.prepared(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

// lock starts a write transaction, and reports whether anyone else may have written since the last one.
func (c *connection) lock(ctx context.Context, d ledger.Durability, deadline time.Time) (changed bool, err error) {
	if err := c.setDurability(d); err != nil {
		return false, err
	}
	if err := retryWhileBusy(ctx, deadline, func() error { return c.exec(`BEGIN IMMEDIATE`) }); err != nil {
		return false, err
	}
	if err := c.db.checkInPlace(); err != nil {
		return false, err
	}
	version, err := c.dataVersion()
	return version != c.version, err
}

func (c *connection) setDurability(d ledger.Durability) error {
	if d == c.durability {
		return nil
	}
	setting := `synchronous = normal`
	if d == ledger.Synced {
		setting = `synchronous = full`
	}
	err := c.pragma(setting)
	if err == nil {
		c.durability = d
	}
	return err
}

func (c *connection) commit() error {
	if err := c.exec(`COMMIT`); err != nil {
		return err
	}
	c.version, _ = c.dataVersion() // zero on failure, which only costs a reload
	return nil
}

func (c *connection) rollback() {
	_ = c.exec(`ROLLBACK`) // fails only if there is nothing to roll back
	c.version = 0
}

// dataVersion counts the changes that this connection has noticed. Unlike the pragma, it runs no statement.
func (c *connection) dataVersion() (version uint32, err error) {
	err = c.conn.Raw(func(raw any) (err error) {
		version, err = raw.(sqlite.FileControl).FileControlDataVersion("main")
		return err
	})
	return version, err
}

func (c *connection) close() {
	for _, statement := range c.statements {
		statement.Close()
	}
	c.conn.Close()
}

// compact rewrites the file and empties its write-ahead log, so that neither holds anything deleted.
func (db *database) compact(ctx context.Context, wait time.Duration) error {
	if _, err := db.ExecContext(ctx, `VACUUM`); err != nil {
		return err
	}
	// Writers are shut out while this waits for readers, so it waits in short spells.
	pool, err := openPool(db.path, "busy_timeout(100)", "fullfsync(on)")
	if err != nil {
		return err
	}
	defer pool.Close()
	return retryWhileBusy(ctx, time.Now().Add(wait), func() error {
		var busy, frames, moved int
		if err := queryRow(pool, `PRAGMA wal_checkpoint(truncate)`, nil, &busy, &frames, &moved); err != nil || busy == 0 {
			return err
		}
		return errLocked
	})
}

// retryWhileBusy polls in short random steps. SQLite's own steps grow to 100 ms, which lets busy
// processes starve one that has waited long.
func retryWhileBusy(ctx context.Context, deadline time.Time, try func() error) error {
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 4*time.Millisecond) {
		err := try()
		if err == nil || !errors.Is(classify(err), errLocked) || time.Now().After(deadline) {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		time.Sleep(rand.N(pause))
	}
}

// classify puts SQLite's errors in the store's terms.
func classify(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch code := failure.Code() & 0xff; {
	case code == sqlite3.SQLITE_BUSY:
		return errLocked
	case code == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB, strings.Contains(failure.Error(), "no such table"):
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	case code == sqlite3.SQLITE_READONLY, code == sqlite3.SQLITE_CANTOPEN, code == sqlite3.SQLITE_PERM:
		return fmt.Errorf("%w: %w", errUnwritable, err)
	default:
		return err
	}
}
