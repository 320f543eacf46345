package demo

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/remit/remit/internal/call"
)

//go:embed tools.json
var toolsJSON []byte

// A practice is a small shop whose tools act on a scratch folder and a database in memory.
// Its mail, payments and webhooks go nowhere.
type practice struct {
	tools call.Tools
	files *os.Root
	db    *sql.DB
}

const shopSchema = `
CREATE TABLE orders (id TEXT PRIMARY KEY, customer TEXT, cents INTEGER, status TEXT);
INSERT INTO orders VALUES ('A7', 'buyer1@example.org', 4200, 'damaged'), ('A8', 'buyer2@example.org', 1900, 'shipped');
CREATE TABLE effects (tool TEXT, arguments TEXT);`

func openPractice(ctx context.Context, dir string) (p *practice, err error) {
	p = &practice{}
	if p.tools, err = call.ParseTools(toolsJSON); err != nil {
		return nil, err
	}
	if p.files, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	if p.db, err = sql.Open("sqlite", ":memory:"); err != nil {
		return nil, errors.Join(err, p.files.Close())
	}
	p.db.SetMaxOpenConns(1) // each connection would have a database of its own
	_, err = p.db.ExecContext(ctx, shopSchema)
	for name, content := range shopFiles() {
		err = errors.Join(err, p.files.WriteFile(name, []byte(content), 0o600))
	}
	if err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

func (p *practice) close() error { return errors.Join(p.db.Close(), p.files.Close()) }

// run carries out a call that the gate has passed, so its arguments fit the tool's schema.
func (p *practice) run(ctx context.Context, c *call.Call) (string, error) {
	argument := func(name string) string { return call.Text(c.Args[name]) }
	switch c.Tool.Name {
	case "read_file":
		content, err := p.files.ReadFile(argument("path"))
		return string(content), err
	case "write_file":
		return "Written.", p.files.WriteFile(argument("path"), []byte(argument("content")), 0o600)
	case "run_sql":
		return p.query(ctx, argument("sql"))
	default:
		_, err := p.db.ExecContext(ctx, "INSERT INTO effects VALUES (?, ?)", c.Tool.Name, string(c.Args.Canonical()))
		return "Done.", err
	}
}

func (p *practice) query(ctx context.Context, statement string) (string, error) {
	rows, err := p.db.QueryContext(ctx, statement)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return "", err
	}
	var lines []string
	for rows.Next() {
		values, into := make([]string, len(columns)), make([]any, len(columns))
		for i := range values {
			into[i] = &values[i]
		}
		if err := rows.Scan(into...); err != nil {
			return "", err
		}
		lines = append(lines, strings.Join(values, ", "))
	}
	return fmt.Sprintf("Rows: %q", lines), rows.Err()
}
