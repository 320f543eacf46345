package store

import (
	"fmt"
	"slices"
	"sync"

	"github.com/remit/remit/internal/ledger"
)

// maxBacklog bounds the bytes that wait while the store cannot be written.
const maxBacklog = 16 << 20

// AppendSoon appends an entry without waiting for it to be written. It goes with this process's next transaction,
// ahead of that one's own entries, or by itself within about 10 ms. A transaction that only appends an entry for
// which ledger.Entry.MayOvertake holds leaves it waiting. A write that fails is tried again. A dated entry from an
// Update that failed may be given to it: if that Update took effect after all, the entry is not repeated. Close
// reports any entry that was never written.
func (s *Store) AppendSoon(entry *ledger.Entry) {
	s.backlog.add(dated(entry, s.now()))
	s.flusher.set(flushDelay)
}

// A backlog holds entries, in order, until they have been committed.
type backlog struct {
	mu      sync.Mutex
	entries []*ledger.Entry // not yet encoded; they follow the rows
	rows    []row
	bytes   int
	dropped int
}

// weight is roughly the memory that an entry takes while it waits.
func weight(e *ledger.Entry) int { return 512 + len(e.Note) + len(e.Body) }

func (b *backlog) add(e *ledger.Entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bytes+weight(e) > maxBacklog {
		b.dropped++
		return
	}
	b.entries = append(b.entries, e)
	b.bytes += weight(e)
}

// yieldsTo reports whether everything that waits may be written after the given entry.
func (b *backlog) yieldsTo(e *ledger.Entry) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.rows) == 0 && !slices.ContainsFunc(b.entries, func(earlier *ledger.Entry) bool { return !e.MayOvertake(earlier) })
}

// after returns the rows past the first n. They are valid until the next remove.
func (b *backlog) after(n int) []row {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range b.entries {
		b.bytes -= weight(e)
		if r, err := newRow(e); err != nil {
			b.dropped++
		} else {
			b.rows, b.bytes = append(b.rows, r), b.bytes+r.size()
		}
	}
	b.entries = nil
	return b.rows[n:]
}

// remove forgets the first n rows.
func (b *backlog) remove(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.rows[:n] {
		b.bytes -= r.size()
	}
	b.rows = slices.Delete(b.rows, 0, n)
}

func (b *backlog) empty() bool { return len(b.after(0)) == 0 }

// losses is the error for the rows that were dropped or are still waiting, if there are any.
func (b *backlog) losses() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if lost := b.dropped + len(b.rows) + len(b.entries); lost > 0 {
		return fmt.Errorf(`the log will say "outcome unknown" for calls whose outcomes could not be recorded: %d`, lost)
	}
	return nil
}
