package store

import (
	"fmt"
	"slices"
	"sync"

	"github.com/remit/remit/internal/ledger"
)

// maxBacklog bounds the bytes that wait while the store cannot be written.
const maxBacklog = 16 << 20

// AppendSoon appends an entry without waiting for it to be written. It goes with this process's next
// transaction, ahead of that one's own entries, or by itself within about 10 ms. A write that fails is
// tried again. A dated entry from an Update that failed may be given to it: if that Update took effect after
// all, the entry is not repeated. Close reports any entry that was never written.
func (s *Store) AppendSoon(entry *ledger.Entry) {
	r, err := newRow(entry, s.now())
	if err != nil {
		s.backlog.drop()
		return
	}
	s.backlog.add(r)
	s.flusher.set(flushDelay)
}

// A backlog holds rows, in order, until they have been committed.
type backlog struct {
	mu      sync.Mutex
	rows    []row
	bytes   int
	dropped int
}

func (b *backlog) add(r row) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bytes+r.size() > maxBacklog {
		b.dropped++
		return
	}
	b.rows = append(b.rows, r)
	b.bytes += r.size()
}

func (b *backlog) drop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dropped++
}

// after returns the rows past the first n. They are valid until the next remove.
func (b *backlog) after(n int) []row {
	b.mu.Lock()
	defer b.mu.Unlock()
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
	if lost := b.dropped + len(b.rows); lost > 0 {
		return fmt.Errorf(`the log will say "outcome unknown" for calls whose outcomes could not be recorded: %d`, lost)
	}
	return nil
}
