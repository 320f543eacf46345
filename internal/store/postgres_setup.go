package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	maxReaders = 8
	// setupLimit is how long a process waits for another to create or migrate the tables, and may take to do it.
	setupLimit = time.Minute
)

// OpenPostgres opens the store in the PostgreSQL database at url, creating or migrating it if need be. The key
// is hex text. If it is empty, the database keeps its own.
func OpenPostgres(ctx context.Context, url, key string, options ...Option) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("REMIT_STORE %w", err)
	}
	server := config.ConnConfig
	s := newStore(fmt.Sprintf("PostgreSQL at %s:%d/%s", server.Host, server.Port, server.Database), postgresLockWait, options)
	db, err := newPostgres(config)
	if err != nil {
		return nil, err
	}
	s.db = db
	s.keys, err = db.prepare(ctx, key)
	return s.start(err)
}

// parseURL quotes nothing of the URL in its errors, since any part of one that is malformed may be the password.
func parseURL(url string) (*pgxpool.Config, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(url), "://")
	if scheme = strings.ToLower(scheme); scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("must be a URL such as postgres://remit:PASSWORD@db.example.com/remit; unset it to use SQLite")
	}
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && strings.ContainsAny(rest[:at], "@/?") {
		return nil, errors.New("is ambiguous: in a password or another value, write @ as %40, / as %2F and ? as %3F")
	}
	config, err := pgxpool.ParseConfig(scheme + "://" + rest)
	if failure, ok := errors.AsType[*pgconn.ParseConfigError](err); ok && strings.Contains(err.Error(), "failed to configure TLS") {
		return nil, fmt.Errorf("has TLS settings that cannot be used: %w", failure.Unwrap())
	} else if err != nil {
		return nil, errors.New("is not a valid URL: check its host, port and settings, and in a password write % as %25")
	}
	return config, nil
}

func newPostgres(config *pgxpool.Config) (db *postgres, err error) {
	server := config.ConnConfig
	server.ConnectTimeout = cmp.Or(server.ConnectTimeout, postgresLockWait)
	server.RuntimeParams["application_name"] = cmp.Or(server.RuntimeParams["application_name"], "remit")
	if server.ValidateConnect == nil { // a standby would give stale answers, and could record nothing
		server.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	writing := config.Copy()
	config.MaxConns, writing.MaxConns = maxReaders, 1

	db = &postgres{}
	if db.readers, err = newPool(config); err != nil {
		return nil, err
	}
	if db.writers, err = newPool(writing); err != nil {
		db.readers.Close()
	}
	return db, err
}

// prepare brings the schema up to date and returns the keys. Only a new or outdated database takes the setup lock.
func (db *postgres) prepare(ctx context.Context, key string) (*keys, error) {
	if key != "" {
		if _, err := parseKeys(key); err != nil {
			return nil, fmt.Errorf("the key in REMIT_KEY or REMIT_KEY_FILE is not valid: %w, as from `openssl rand -hex 32`", err)
		}
	}
	var stored *string
	load := func() error {
		s := db.readers.session(ctx, answerLimit)
		defer s.release()
		if version, err := readVersion(s); err != nil || version < schemaVersion {
			return cmp.Or(err, errNoHead)
		}
		return readHead(s, "key_id, secret", &db.keyID, &stored)
	}
	err := load()
	if errors.Is(err, errNoHead) || errorCode(err) == undefinedTable {
		if err = db.setUp(ctx, key); err == nil {
			err = load()
		}
	}
	if err != nil {
		return nil, err
	}
	return db.chooseKeys(key, stored)
}

func (db *postgres) chooseKeys(given string, stored *string) (*keys, error) {
	switch {
	case given == "" && stored == nil:
		return nil, errors.New("its key is kept outside the database; set REMIT_KEY or REMIT_KEY_FILE to the one that it was made with")
	case given == "":
		if keys, err := parseKeys(*stored); err == nil && keys.id == db.keyID {
			return keys, nil
		}
		return nil, fmt.Errorf("%w: its key has been altered", ErrDamaged)
	}
	keys, err := parseKeys(given)
	switch {
	case err != nil || keys.id == db.keyID:
		return keys, err
	case stored != nil:
		return nil, errors.New("the key in REMIT_KEY or REMIT_KEY_FILE is not the key of this database, which keeps its own; unset it")
	default:
		return nil, errors.New("the key in REMIT_KEY or REMIT_KEY_FILE is not the key of this database; set the one that it was made with")
	}
}

// setUp migrates the schema and, if the store is empty, gives it its key. Processes that start together take turns.
func (db *postgres) setUp(ctx context.Context, given string) error {
	key, stored := given, (*string)(nil)
	if given == "" {
		key = newKey()
		stored = &key
	}
	keys, err := parseKeys(key)
	if err != nil {
		return err
	}
	checkpoint, err := keys.sign(emptyTree())
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, 2*setupLimit)
	defer cancel()
	s := db.writers.session(ctx, 2*setupLimit)
	defer s.release()
	s.queue(`BEGIN ISOLATION LEVEL READ COMMITTED`, nil, nil)
	s.queue(setLimits, []any{milliseconds(setupLimit), milliseconds(setupLimit)}, nil)
	if err := s.query(`SELECT pg_advisory_xact_lock(`+setupLock+`)`, nil, nil); err != nil {
		return err
	}
	migrator := stdlib.OpenDBFromPool(db.readers.Pool)
	defer migrator.Close()
	if err := migrate(ctx, migrator, goose.DialectPostgres, "migrations/postgres"); err != nil {
		return err
	}
	s.queue(`INSERT INTO head (key_id, checkpoint, secret, changes) SELECT $1, $2, $3, $4
		WHERE NOT EXISTS (SELECT FROM head) AND NOT EXISTS (SELECT FROM entries)`,
		[]any{keys.id, string(checkpoint), stored, []int64{rand.Int64()}}, nil)
	return s.query(`COMMIT`, nil, nil)
}
