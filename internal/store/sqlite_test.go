package store

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/remit/remit/internal/ledger"
)

func TestOpenMakesPrivateFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither these modes nor these file names")
	}
	dir := filepath.Join(t.TempDir(), "a home?mode=ro #1 100%41 é", "remit")
	appendCalls(t, open(t, dir), "c", 1)
	check(t, filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		check(t, err)
		info, err := file.Info()
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
	if !exists(filepath.Join(dir, databaseFile+"-wal")) {
		t.Error("the database has no write-ahead log in the home")
	}
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	write := func(name, content string) func(*testing.T, string) {
		return func(t *testing.T, dir string) {
			check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
	}
	readOnly := func(name string, mode fs.FileMode) func(*testing.T, string) {
		return func(t *testing.T, dir string) {
			if os.Geteuid() <= 0 {
				t.Skip("modes do not bind this user")
			}
			check(t, os.Chmod(filepath.Join(dir, name), mode))
			t.Cleanup(func() { check(t, os.Chmod(filepath.Join(dir, name), 0o700)) })
		}
	}
	for name, c := range map[string]struct {
		spoil func(t *testing.T, dir string)
		want  string
	}{
		"garbage":          {write(databaseFile, string(bytes.Repeat([]byte("junk"), 2000))), "database is damaged"},
		"emptied":          {write(databaseFile, ""), "database is damaged"},
		"damaged key":      {write(keyFile, "junk"), "remit.key is damaged"},
		"another key":      {write(keyFile, fmt.Sprintf("%064d", 1)), "not the key of this database"},
		"read-only folder": {readOnly(".", 0o500), "not writable"},
		"read-only file":   {readOnly(databaseFile, 0o400), "not writable"},
		"no key":           {func(t *testing.T, dir string) { check(t, os.Remove(filepath.Join(dir, keyFile))) }, "remit.key is missing"},
		"a file as the home": {func(t *testing.T, dir string) {
			check(t, os.RemoveAll(dir))
			check(t, os.WriteFile(dir, nil, 0o600))
		}, "not writable"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "home")
			check(t, open(t, dir).Close())
			c.spoil(t, dir)
			_, err := Open(t.Context(), dir)
			wantError(t, err, c.want)
			wantError(t, err, dir)
		})
	}
}

func TestSyncedCommitsSync(t *testing.T) {
	s := open(t, t.TempDir())
	const normal, full = 1, 2
	for _, d := range []ledger.Durability{ledger.Committed, ledger.Synced, ledger.Committed, ledger.Synced} {
		check(t, s.Update(t.Context(), d, func(ledger.Tx) error {
			var level int
			err := s.writer.connection.(*sqliteConnection).conn.QueryRowContext(t.Context(), `PRAGMA synchronous`).Scan(&level)
			if want := map[ledger.Durability]int{ledger.Committed: normal, ledger.Synced: full}[d]; level != want {
				t.Errorf("synchronous is %d, want %d", level, want)
			}
			return err
		}))
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	s := open(t, t.TempDir())
	limitPages := func(n int) {
		check(t, s.maintain(func(w *writer) error {
			return w.connection.(*sqliteConnection).pragma(fmt.Sprint("max_page_count = ", n))
		}))
	}
	appendCalls(t, s, "c", 3)
	put(t, s, "n", "7", never)
	limitPages(1)

	s.AppendSoon(output("soon"))
	big := decision("big")
	big.Body = make([]byte, ledger.MaxBody)
	wantError(t, s.Update(t.Context(), ledger.Synced, func(tx ledger.Tx) error {
		check(t, increment(tx, "n"))
		return tx.Append(big)
	}), "disk is full")

	limitPages(1 << 20)
	wantValue(t, s, "n", "7")
	check(t, tryAppend(t, s, big))
	if got := callIDs(t, s); !slices.Equal(got, []string{"c1", "c2", "c3", "soon", "big"}) {
		t.Errorf("got %v", got)
	}
	verify(t, s)
}
