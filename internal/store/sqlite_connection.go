package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"time"

	"modernc.org/sqlite"

	"github.com/remit/remit/internal/ledger"
)

// A sqliteConnection keeps its statements prepared.
type sqliteConnection struct {
	db         *sqliteFile
	conn       *sql.Conn
	statements map[string]*sql.Stmt   // for query
	commands   map[string]driver.Stmt // for exec
	durability ledger.Durability
	version    uint32 // SQLite's data version when this connection last committed
}

func (db *sqliteFile) connect() (connection, error) {
	conn, err := db.pool.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	c := &sqliteConnection{db: db, conn: conn, statements: map[string]*sql.Stmt{}, commands: map[string]driver.Stmt{}}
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
func (c *sqliteConnection) pragma(setting string) error {
	_, err := c.conn.ExecContext(context.Background(), `PRAGMA `+setting)
	return err
}

func (c *sqliteConnection) prepared(query string) (*sql.Stmt, error) {
	if statement, ok := c.statements[query]; ok {
		return statement, nil
	}
	statement, err := c.conn.PrepareContext(context.Background(), query)
	if err == nil {
		c.statements[query] = statement
	}
	return statement, err
}

func (c *sqliteConnection) query(query string, args []any, each func(scanner) error) error {
	statement, err := c.prepared(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	return eachRow(rows, each)
}

// exec goes straight to the driver, since every call waits for it. An argument is an int64, a string or a []byte.
func (c *sqliteConnection) exec(query string, args ...any) error {
	values := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		values[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return c.conn.Raw(func(raw any) (err error) {
		statement, ok := c.commands[query]
		if !ok {
			if statement, err = raw.(driver.Conn).Prepare(query); err != nil {
				return err
			}
			c.commands[query] = statement
		}
		_, err = statement.(driver.StmtExecContext).ExecContext(context.Background(), values)
		return err
	})
}

func (c *sqliteConnection) lock(ctx context.Context, d ledger.Durability, deadline time.Time, known *cache) error {
	if err := c.setDurability(d); err != nil {
		return err
	}
	if err := retryWhileBusy(ctx, deadline, func() error { return c.exec(`BEGIN IMMEDIATE`) }); err != nil {
		return err
	}
	if err := c.db.checkInPlace(); err != nil {
		return err
	}
	if version, err := c.dataVersion(); err != nil || version == c.version {
		return err
	}
	known.forgetAll() // someone else may have written
	if err := checkVersion(c); err != nil {
		return err
	}
	return queryRow(c, sizeQuery, nil, &known.size)
}

func (c *sqliteConnection) synced() bool { return c.durability == ledger.Synced }

func (c *sqliteConnection) setDurability(d ledger.Durability) error {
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

func (c *sqliteConnection) commit(map[recordID]record) error {
	if err := c.exec(`COMMIT`); err != nil {
		return err
	}
	c.version, _ = c.dataVersion() // zero on failure, which only costs a reload
	return nil
}

func (c *sqliteConnection) rollback() {
	_ = c.exec(`ROLLBACK`) // fails only if there is nothing to roll back
	c.version = 0
}

// dataVersion counts the changes that this connection has noticed. Unlike the pragma, it runs no statement.
func (c *sqliteConnection) dataVersion() (version uint32, err error) {
	err = c.conn.Raw(func(raw any) (err error) {
		version, err = raw.(sqlite.FileControl).FileControlDataVersion("main")
		return err
	})
	return version, err
}

func (c *sqliteConnection) close() {
	for _, statement := range c.statements {
		statement.Close()
	}
	for _, statement := range c.commands {
		statement.Close()
	}
	c.conn.Close()
}
