package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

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

func TestSchemaVersionIsTheLastMigration(t *testing.T) {
	version, err := readVersion(open(t, t.TempDir()).db)
	if err != nil || version != schemaVersion {
		t.Errorf("got version %d, %v", version, err)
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
		"newer":            {migratePast, "upgrade Remit"},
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

func migratePast(t *testing.T, dir string) {
	execute(t, outsider(t, dir), `INSERT INTO goose_db_version (version_id, is_applied) VALUES ($1, true)`, schemaVersion+1)
}

func TestDigest(t *testing.T) {
	dir := t.TempDir()
	s, a, b := open(t, dir), []byte("a"), []byte("b")
	if s.Digest(a, b) != open(t, dir).Digest(a, b) {
		t.Error("one home gave two digests")
	}
	for _, other := range []string{s.Digest([]byte("ab")), s.Digest(a, b, nil), open(t, t.TempDir()).Digest(a, b)} {
		if other == s.Digest(a, b) {
			t.Error("different parts or homes share a digest")
		}
	}
}

func TestRecords(t *testing.T) {
	s := open(t, t.TempDir())
	for _, key := range []string{"a/2", "a/1", "a/\xff", "A/3", "a0", "a/gone"} {
		put(t, s, key, "was "+key, never)
	}
	list := func(r ledger.Reader) error {
		values, err := r.List("test", "a/")
		if got, want := string(bytes.Join(values, []byte(","))), "new,was a/1,changed,was a/\xff"; got != want {
			t.Errorf("%T listed %q, want %q", r, got, want)
		}
		if empty, _ := r.Get("other", "a/9"); empty == nil {
			t.Errorf("%T took an empty value for an absent one", r)
		}
		return err
	}
	check(t, s.Update(t.Context(), ledger.Synced, func(tx ledger.Tx) error {
		return errors.Join(tx.Put("test", "a/0", []byte("new"), never), tx.Put("test", "a/2", []byte("changed"), never),
			tx.Put("other", "a/9", nil, never), tx.Delete("test", "a/gone"), list(tx))
	}))
	check(t, s.View(t.Context(), list))
	wantValue(t, s, "a/gone", "")
}

func TestCacheSeesOtherWriters(t *testing.T) {
	dir := t.TempDir()
	one, two := open(t, dir), open(t, dir)
	wantValue(t, one, "k", "")
	for i := range 600 { // enough to wrap the write-ahead log
		put(t, two, "k", fmt.Sprint(i), never)
		appendCalls(t, two, "c", 1)
		wantValue(t, one, "k", fmt.Sprint(i))
		one, two = two, one
	}
	verify(t, one)
}

func TestRecordsExpireAndAreDeleted(t *testing.T) {
	dir, c := t.TempDir(), &clock{}
	s := open(t, dir, WithClock(c.now))
	put(t, s, "brief", "x", c.now().Add(time.Minute))
	put(t, s, "lasting", "y", never)
	c.advance(time.Minute - time.Millisecond)
	wantValue(t, s, "brief", "x")
	c.advance(time.Millisecond)
	wantValue(t, s, "brief", "")
	check(t, s.Close())

	c.advance(-time.Hour)
	s = open(t, dir, WithClock(c.now))
	wantValue(t, s, "brief", "")
	wantValue(t, s, "lasting", "y")
}

func TestRecordsAreSealed(t *testing.T) {
	for name, tamper := range map[string]string{
		"moved":     `UPDATE records SET value = (SELECT value FROM records WHERE key = CAST('b' AS BLOB))`,
		"prolonged": `UPDATE records SET expires = expires - 1`,
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := open(t, dir)
			put(t, s, "a", "a plain secret", never)
			put(t, s, "b", "another", never)
			check(t, s.Close())
			if onDisk(t, dir, "a plain secret") {
				t.Error("a record is stored in the clear")
			}
			execute(t, outsider(t, dir), tamper)
			wantError(t, open(t, dir).View(t.Context(), func(r ledger.Reader) error {
				_, err := r.Get("test", "a")
				return err
			}), "has been altered")
		})
	}
}

func onDisk(t *testing.T, dir, text string) bool {
	files, err := os.ReadDir(dir)
	check(t, err)
	return slices.ContainsFunc(files, func(file fs.DirEntry) bool {
		if filepath.Ext(file.Name()) == ".db-shm" {
			return false // only an index, and locked on Windows
		}
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		check(t, err)
		return bytes.Contains(data, []byte(text))
	})
}

func TestCallersThatShareACommitFailAlone(t *testing.T) {
	s, refusal := open(t, t.TempDir()), errors.New("no")
	var callers sync.WaitGroup
	for i := range 300 {
		callers.Go(func() {
			defer func() {
				if panicked := recover() != nil; panicked != (i%3 == 2) {
					t.Errorf("caller %d: panicked is %v", i, panicked)
				}
			}()
			want := []error{nil, refusal, nil}[i%3]
			got := s.Update(t.Context(), i%7 == 0, func(tx ledger.Tx) error {
				if err := errors.Join(increment(tx, "n"), tx.Append(decision("c"))); err != nil {
					return err
				}
				runtime.Gosched()
				if i%3 == 2 {
					panic("bug")
				}
				return want
			})
			if got != want { //nolint:errorlint // the error must come back unwrapped
				t.Errorf("caller %d: got %v, want %v", i, got, want)
			}
		})
	}
	callers.Wait()
	wantValue(t, s, "n", "100")
	if n := verify(t, s).Entries; n != 100 {
		t.Errorf("got %d entries, want 100", n)
	}
}

func TestSyncedCommitsSync(t *testing.T) {
	s := open(t, t.TempDir())
	const normal, full = 1, 2
	for _, d := range []ledger.Durability{ledger.Committed, ledger.Synced, ledger.Committed, ledger.Synced} {
		check(t, s.Update(t.Context(), d, func(ledger.Tx) error {
			var level int
			err := s.writer.conn.QueryRowContext(t.Context(), `PRAGMA synchronous`).Scan(&level)
			if want := map[ledger.Durability]int{ledger.Committed: normal, ledger.Synced: full}[d]; level != want {
				t.Errorf("synchronous is %d, want %d", level, want)
			}
			return err
		}))
	}
}

func TestAppendSoonKeepsOrder(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	s.AppendSoon(output("1"))
	s.AppendSoon(output("2"))
	check(t, tryAppend(t, s, decision("3")))
	s.AppendSoon(output("4"))
	eventually(t, "the entry is flushed and signed", func() bool { return verify(t, s).Signed == 4 })
	s.AppendSoon(output("5"))
	check(t, s.Close())
	wantError(t, tryAppend(t, s, decision("6")), "closed")

	s = open(t, dir)
	if got := callIDs(t, s); !slices.Equal(got, []string{"1", "2", "3", "4", "5"}) || verify(t, s).Signed != 5 {
		t.Errorf("got %v and %+v", got, verify(t, s))
	}
}

func TestUpdateHonoursCancellation(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	execute(t, outsider(t, dir), `BEGIN IMMEDIATE`)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := s.Update(ctx, ledger.Committed, func(ledger.Tx) error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
