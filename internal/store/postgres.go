package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Each of these limits is longer than the one before, so that callers outlast a frozen process, and so that
// a database that is merely locked says so before it is taken for lost.
const (
	idleLimit        = 3 * time.Second // for a process to go on with its transaction
	postgresLockWait = 4 * time.Second
	answerLimit      = 5 * time.Second // for the database to answer
	scanLimit        = 10 * time.Minute
)

// A postgres is a PostgreSQL database. Writing has a pool of its own, so that it never waits behind readers.
type postgres struct {
	readers, writers *pool
	keyID            string
}

func (db *postgres) view(ctx context.Context, fn func(querier) error) error {
	s := db.readers.session(ctx, answerLimit)
	defer s.release()
	s.queue(`BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY`, nil, nil)
	s.queue(`SELECT (`+versionQuery+`), (SELECT key_id FROM head), set_config('idle_in_transaction_session_timeout', $1, true)`,
		[]any{milliseconds(idleLimit)}, func(row scanner) error { return db.checkCurrent(row, nil) })
	if err := fn(s); err != nil {
		return err
	}
	return s.query(`COMMIT`, nil, nil)
}

// checkCurrent scans a row that starts with the schema's version and the key's id, and fails if either has changed.
func (db *postgres) checkCurrent(row scanner, rest ...any) error {
	var version int64
	var keyID *string
	switch err := row.Scan(append([]any{&version, &keyID}, rest...)...); {
	case err != nil:
		return err
	case version != schemaVersion:
		return errUpgraded
	case keyID == nil:
		return errNoHead
	case *keyID != db.keyID:
		return errors.New("it was replaced while in use; restart this process")
	default:
		return nil
	}
}

func (db *postgres) longReads(ctx context.Context) querier { return longReader{db.readers, ctx} }

// A longReader runs each query in a session of its own.
type longReader struct {
	pool *pool
	ctx  context.Context
}

func (r longReader) query(query string, args []any, each func(scanner) error) error {
	s := r.pool.session(r.ctx, scanLimit)
	defer s.release()
	return s.query(query, args, each)
}

func (db *postgres) connect() (connection, error) { return &postgresConnection{db: db}, nil }

func (db *postgres) compact(ctx context.Context) error {
	return db.longReads(ctx).query(`VACUUM entries`, nil, nil)
}

func (db *postgres) close() error {
	db.readers.Close()
	db.writers.Close()
	return nil
}

// PostgreSQL's error codes.
const (
	lockNotAvailable      = "55P03"
	undefinedTable        = "42P01"
	insufficientPrivilege = "42501"
	noSchemaToCreateIn    = "3F000"
)

func errorCode(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

func (*postgres) explain(err error) error {
	switch errorCode(err) {
	case lockNotAvailable:
		return errLocked
	case undefinedTable:
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	case insufficientPrivilege, noSchemaToCreateIn:
		return fmt.Errorf("%w; give Remit's role a database or a schema of its own", err)
	}
	if errors.Is(err, ErrDamaged) {
		return fmt.Errorf("%w; restore it from a backup, or name an empty database to start an empty ledger", err)
	}
	return err
}

func milliseconds(d time.Duration) string { return fmt.Sprint(max(d.Milliseconds(), 1)) } // zero would mean no limit
