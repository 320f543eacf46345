package sql

import (
	"bufio"
	"context"
	cryptorand "crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	_ "modernc.org/sqlite"
)

const rows = `
	CREATE TABLE books (id int PRIMARY KEY, title text);
	CREATE TABLE jobs (id int, finished boolean);
	INSERT INTO books VALUES (1, 'Emma'), (2, 'Kim');
	INSERT INTO jobs VALUES (1, true), (2, false);`

// A server is a scratch database.
type server struct {
	run   func(text string) error
	state func() string // its data, schema and sequences
}

// generate builds a query, and a change that the quotes and comments around it hide from some dialects.
func generate(r *rand.Rand) string {
	noise := func() (s string) {
		for range r.IntN(3) {
			s += pick(r, "'", `"`, `\`, `\'`, "`", "[", "]", "$$", "/*", "*/", "--", "#", "\r", "\n", " ", "a", ")", "''", ";")
		}
		return s
	}
	piece := func() string {
		format := pick(r, ", '%s'", ", E'%s'", ", E'a'\n'%s'", ", U&'%s'", `, 1 AS "a%s"`, ", 1 AS `a%s`", ", 1 AS [a%s]", ", $$%s$$", ", $t$%s$t$",
			" /*%s*/", " /*/*%s*/*/", " --%s\n", " --%s\r", ", 1 # 1 %s", ", @abs(%s)", ", 1 AS a%s", ", ARRAY['%s']", " %s")
		return fmt.Sprintf(format, noise())
	}
	change := pick(r, "; DELETE FROM books;", "; UPDATE jobs SET id = id + 1;", "; CREATE TABLE made (i int);", "; PRAGMA user_version = 7;",
		", nextval('tickets')", ", tidy()", " INTO made", " FROM books", "; SELECT 2", "")
	return pick(r, "SELECT 1", "select count(*)", "WITH c AS (SELECT 1) SELECT 2", "EXPLAIN ANALYZE SELECT 1") +
		piece() + pick(r, "", piece()) + change + pick(r, "", " --", " /*", piece()) + noise()
}

// candidates are the texts that a server runs if Remit calls them reads.
func candidates(t *testing.T) []string {
	texts, r := slices.Concat(examples[read], examples[write], examples[destroys], disguises), rand.New(rand.NewPCG(5, 6))
	for range 12000 {
		texts = append(texts, generate(r))
	}
	if dir := os.Getenv("REMIT_CORPUS"); dir != "" {
		file := must(os.Open(filepath.Join(dir, "commands", "sql.jsonl")))(t)
		defer file.Close()
		for lines := bufio.NewScanner(file); lines.Scan(); {
			var row struct{ SQL, Class string }
			if err := json.Unmarshal(lines.Bytes(), &row); err != nil {
				t.Fatal(err)
			}
			if row.Class == "read" { // the corpus test checks the others, which may run programs or write files
				texts = append(texts, row.SQL)
			}
		}
	}
	return texts
}

// differ checks that reads leave a server as it was, and then that each of the changes would have been noticed.
func differ(t *testing.T, s server, changes ...string) {
	before, reads, ran := s.state(), 0, 0
	for _, text := range slices.DeleteFunc(candidates(t), func(text string) bool { return classify(text) != read }) {
		if reads++; s.run(text) == nil {
			ran++
		}
		if after := s.state(); after != before {
			t.Fatalf("%q is called a read, but changed\n%s\nto\n%s", text, before, after)
		}
	}
	t.Logf("%d reads, of which %d ran without error", reads, ran)
	if ran < 500 {
		t.Errorf("only %d reads ran, which shows too little", ran)
	}
	for _, change := range changes {
		err := s.run(change)
		after := s.state()
		if err != nil || after == before || classify(change) == read {
			t.Errorf("%q went unnoticed (error: %v)", change, err)
		}
		before = after
	}
}

func TestReadsChangeNothingInSQLite(t *testing.T) {
	db := must(sql.Open("sqlite", ":memory:"))(t)
	defer db.Close()
	db.SetMaxOpenConns(1)
	must(db.Exec(rows + "CREATE TABLE tickets (id INTEGER PRIMARY KEY AUTOINCREMENT)"))(t)
	differ(t, server{
		run: func(text string) error {
			_, err := db.Exec(text)
			_, _ = db.Exec("COMMIT") // fails unless the text left a transaction open
			return err
		},
		state: func() (state string) {
			err := db.QueryRow(`SELECT json_array(
				(SELECT group_concat(sql) FROM sqlite_schema), (SELECT group_concat(sql) FROM sqlite_temp_schema),
				(SELECT group_concat(id || title) FROM books), (SELECT group_concat(id || finished) FROM jobs),
				(SELECT group_concat(seq) FROM sqlite_sequence), (SELECT * FROM pragma_user_version), total_changes())`).Scan(&state)
			if err != nil {
				return err.Error()
			}
			return state
		},
	}, "UPDATE jobs SET id = 5", "PRAGMA user_version = 1", "CREATE INDEX i ON jobs (id)", "INSERT INTO tickets DEFAULT VALUES",
		"SELECT 1 AS [']; DELETE FROM books; --']")
}

func TestReadsChangeNothingInPostgres(t *testing.T) {
	for _, conforming := range []string{"on", "off"} {
		t.Run("standard_conforming_strings="+conforming, func(t *testing.T) {
			conn := scratchPostgres(t, conforming).PgConn()
			exec := func(text string) (firstValue string, err error) {
				results, err := conn.Exec(t.Context(), text).ReadAll()
				if err == nil && len(results) > 0 && len(results[0].Rows) > 0 && len(results[0].Rows[0]) > 0 {
					firstValue = string(results[0].Rows[0][0])
				}
				return firstValue, err
			}
			must(exec(rows + `CREATE SEQUENCE tickets;
				CREATE FUNCTION tidy() RETURNS int LANGUAGE sql AS 'UPDATE jobs SET id = id + 1; SELECT 1'`))(t)
			differ(t, server{
				run: func(text string) error {
					_, err := exec(text)
					must(exec("COMMIT; RESET ALL"))(t) // so that one text cannot make the session read-only for the next
					return err
				},
				state: func() string { return must(exec(postgresState))(t) },
			}, "SELECT tidy()", "SELECT ('tickets'::regclass).nextval", "SELECT 1 AS from INTO made", "ALTER TABLE jobs ADD n int",
				"SELECT $$'$$; DELETE FROM books; --'")
		})
	}
}

// postgresState has the version of each row, so that it differs even after an update to the same values.
const postgresState = `SELECT ROW(
	ARRAY(SELECT (xmin, xmax, b.*) FROM books b), ARRAY(SELECT (xmin, xmax, j.*) FROM jobs j), (SELECT (last_value, is_called) FROM tickets),
	ARRAY(SELECT (relname, relnatts, relacl, relfilenode) FROM pg_class WHERE oid >= 16384 ORDER BY oid),
	ARRAY(SELECT proname FROM pg_proc WHERE oid >= 16384 ORDER BY oid), (SELECT count(*) FROM pg_namespace))`

// scratchPostgres connects to a new database as a new role that owns it and has no other rights.
func scratchPostgres(t *testing.T, conforming string) *pgx.Conn {
	url := os.Getenv("REMIT_TEST_POSTGRES")
	if url == "" {
		t.Skip("REMIT_TEST_POSTGRES is not set; source .ci/postgres")
	}
	ctx := context.Background() // the test's own ends before its cleanups run
	connect := func(config *pgx.ConnConfig) *pgx.Conn {
		conn := must(pgx.ConnectConfig(ctx, config))(t)
		t.Cleanup(func() { conn.Close(ctx) })
		return conn
	}
	config := must(pgx.ParseConfig(url))(t)
	admin, name, password := connect(config.Copy()), "remit_sql_"+strings.ToLower(cryptorand.Text()), cryptorand.Text()
	must(admin.Exec(ctx, fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", name, password)))(t)
	t.Cleanup(func() { must(admin.Exec(ctx, "DROP ROLE "+name))(t) })
	must(admin.Exec(ctx, fmt.Sprintf("CREATE DATABASE %s OWNER %[1]s", name)))(t)
	t.Cleanup(func() { must(admin.Exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)"))(t) })

	config.User, config.Password, config.Database = name, password, name
	config.RuntimeParams["standard_conforming_strings"], config.RuntimeParams["statement_timeout"] = conforming, "5s"
	return connect(config)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
