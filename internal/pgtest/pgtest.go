// Package pgtest gives tests a scratch PostgreSQL database, and a way to lose touch with it.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// URL returns the address of an empty schema, as a new role that owns it and has no other rights. Both go when
// the test ends. It skips the test unless REMIT_TEST_POSTGRES is a superuser's URL.
func URL(t testing.TB) string {
	t.Helper()
	admin := os.Getenv("REMIT_TEST_POSTGRES")
	if admin == "" {
		t.Skip("REMIT_TEST_POSTGRES is not set; source .ci/postgres")
	}
	name, password := "remit_"+strings.ToLower(rand.Text()), rand.Text()
	execute(t, admin, fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD '%s'; CREATE SCHEMA AUTHORIZATION %[1]s`, name, password))
	t.Cleanup(func() {
		execute(t, admin, fmt.Sprintf(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '%s';
			DROP SCHEMA %[1]s CASCADE; DROP ROLE %[1]s`, name))
	})
	address := parse(t, admin)
	address.User = url.UserPassword(name, password) // a role's search path starts with the schema of its name
	return address.String()
}

func execute(t testing.TB, address, statements string) {
	t.Helper()
	ctx := context.Background() // the test's own ends before its cleanups run
	conn, err := pgx.Connect(ctx, address)
	check(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statements)
	check(t, err)
}

func parse(t testing.TB, address string) *url.URL {
	t.Helper()
	parsed, err := url.Parse(address)
	check(t, err)
	return parsed
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
