package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/remit/remit/internal/ledger"
)

// A database is SQLite or PostgreSQL. The queries that are put to it are portable SQL.
type database interface {
	// view runs fn on a snapshot. It fails if the database is no longer the one that was opened.
	view(ctx context.Context, fn func(querier) error) error
	// longReads is for queries that may have to read the whole ledger.
	longReads(ctx context.Context) querier
	// connect returns the connection through which this process writes.
	connect() (connection, error)
	// compact gives up the space of what has been deleted.
	compact(ctx context.Context) error
	// explain puts an error in the store's terms, with its remedy if it has one.
	explain(err error) error
	close() error
}

// A connection carries out write transactions, one at a time.
type connection interface {
	querier
	// lock starts a transaction, in series with those of every process, and brings the cache up to date.
	lock(ctx context.Context, d ledger.Durability, deadline time.Time, known *cache) error
	// synced reports whether the open transaction will survive the loss of power.
	synced() bool
	// exec may put its statement off, and so its error, until the next query or the commit.
	exec(statement string, args ...any) error
	// commit may have taken effect even if it fails.
	commit(changed map[recordID]record) error
	// rollback ends the transaction, if there is one. The next lock empties the cache.
	rollback()
	close()
}

// A querier runs a query and calls each for every row.
type querier interface {
	query(query string, args []any, each func(scanner) error) error
}

type scanner interface{ Scan(dest ...any) error }

// queryRow scans the only row of a query into dest, or returns sql.ErrNoRows.
func queryRow(q querier, query string, args []any, dest ...any) error {
	found := false
	err := q.query(query, args, func(row scanner) error {
		found = true
		return row.Scan(dest...)
	})
	if err == nil && !found {
		return sql.ErrNoRows
	}
	return err
}

var errNoHead = fmt.Errorf("%w: its checkpoint is gone", ErrDamaged)

func readHead(q querier, columns string, dest ...any) error {
	err := queryRow(q, `SELECT `+columns+` FROM head`, nil, dest...)
	if errors.Is(err, sql.ErrNoRows) {
		return errNoHead
	}
	return err
}

// schemaVersion is the number of the last migration, of both databases.
const schemaVersion = 1

const versionQuery = `SELECT COALESCE(MAX(version_id), 0) FROM goose_db_version`

// errUpgraded means that another process has migrated the store past this one.
var errUpgraded = errors.New("a newer release of Remit has upgraded it; restart this process")

//go:embed migrations
var migrations embed.FS

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder string) error {
	files, err := fs.Sub(migrations, folder)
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

// readVersion returns the version of the schema, and fails if that is too new to open.
func readVersion(q querier) (version int64, err error) {
	if err = queryRow(q, versionQuery, nil, &version); err == nil && version > schemaVersion {
		err = fmt.Errorf("a newer release of Remit wrote it (format %d; this release reads %d); upgrade Remit", version, schemaVersion)
	}
	return version, err
}
