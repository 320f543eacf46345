package store

import (
	"context"
	"maps"
	"runtime"
	"time"

	"github.com/remit/remit/internal/ledger"
)

// How many callers may share a commit, and for how long they may gather. Other processes wait meanwhile.
const (
	maxBatch    = 64
	maxBatchAge = 50 * time.Millisecond
)

// A batch is one database transaction. Callers take turns to add to it, and the last in line commits it.
type batch struct {
	began   time.Time
	callers int
	carried int // rows taken from the backlog
	done    chan struct{}
	err     error // set before done is closed
}

// Update runs fn as one transaction, in series with those of every process. If fn fails, nothing that it
// did is written and its error is returned as it is. fn must be safe to run again, and must not call Update.
func (s *Store) Update(ctx context.Context, d ledger.Durability, fn func(ledger.Tx) error) error {
	var fnErr error
	err := s.write(ctx, d, func(w *writer) error {
		t := &tx{store: s, now: s.now(), changes: map[recordID]record{}}
		if fnErr = fn(t); fnErr != nil {
			return nil //nolint:nilerr // the batch goes on without it
		}
		// A transaction of one row would cost half as much again with an output, so it leaves those to the flusher.
		if !t.overtakes || len(t.changes) > 0 || d == ledger.Synced {
			s.carryBacklog()
		}
		maps.Copy(w.changes, t.changes)
		w.rows = append(w.rows, t.rows...)
		return nil
	})
	if err != nil {
		return err // even if fn failed, since it may have seen changes that were then lost
	}
	return fnErr
}

// write runs step inside a batch, and waits until that has been committed.
func (s *Store) write(ctx context.Context, d ledger.Durability, step func(*writer) error) error {
	b, err := s.takeTurn(ctx, d, step)
	if err == nil {
		<-b.done
		err = b.err
	}
	return s.failed("write to", err)
}

func (s *Store) takeTurn(ctx context.Context, d ledger.Durability, step func(*writer) error) (*batch, error) {
	deadline := time.Now().Add(s.lockWait)
	s.waiting.Add(1)
	s.mu.Lock()
	s.waiting.Add(-1)
	defer s.endTurn()

	if err := s.join(ctx, d, deadline); err != nil {
		return nil, err
	}
	return s.batch, step(s.writer)
}

// endTurn leaves the batch open if someone is in line, who is then certain to end a turn too.
func (s *Store) endTurn() {
	defer s.mu.Unlock()
	if s.batch != nil && s.crowded && s.waiting.Load() == 0 {
		runtime.Gosched() // callers that are about to join the line would each cost a commit of their own
	}
	if s.batch != nil && (s.waiting.Load() == 0 || s.batch.callers >= maxBatch || time.Since(s.batch.began) > maxBatchAge) {
		s.commit()
	}
}

// join makes sure that a batch is open which is durable enough.
func (s *Store) join(ctx context.Context, d ledger.Durability, deadline time.Time) error {
	if s.writer == nil {
		return errClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.batch != nil && d == ledger.Synced && !s.writer.synced() {
		s.commit()
	}
	if s.batch == nil {
		if err := s.writer.begin(ctx, d, deadline); err != nil {
			return err
		}
		s.batch = &batch{began: time.Now(), done: make(chan struct{})}
	}
	s.batch.callers++
	return nil
}

// carryBacklog adds to the open batch what it does not yet hold of the backlog.
func (s *Store) carryBacklog() {
	rows := s.backlog.after(s.batch.carried)
	s.writer.carry(rows)
	s.batch.carried += len(rows)
}

// commit ends the open batch, if there is one, and wakes its callers.
func (s *Store) commit() {
	b := s.batch
	if b == nil {
		return
	}
	s.batch, s.crowded = nil, b.callers > 1 || s.waiting.Load() > 0
	appends, changes := len(s.writer.rows) > 0, len(s.writer.changes) > 0
	if b.err = s.writer.end(); b.err == nil {
		s.backlog.remove(b.carried)
		if appends || changes {
			s.wrote.Store(true)
		}
		if appends {
			s.signer.set(signDelay)
		}
	}
	close(b.done)
}
