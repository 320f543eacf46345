package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// outagePause is how long callers are refused without a try once the database has been found unreachable.
	// It empties the line that formed during the try.
	outagePause = 250 * time.Millisecond
	// cancelGrace lets a statement finish after its caller has given up, which spares the connection.
	cancelGrace = 250 * time.Millisecond
)

var errNoAnswer = errors.New("the database does not answer")

// A pool holds connections to PostgreSQL, and makes new ones as they break.
type pool struct {
	*pgxpool.Pool
	outage atomic.Pointer[outage]
}

type outage struct {
	cause error
	until time.Time
}

func newPool(config *pgxpool.Config) (*pool, error) {
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false } // send tries again instead
	config.ConnConfig.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.DeadlineContextWatcherHandler{Conn: conn.Conn(), DeadlineDelay: cancelGrace}
	}
	connections, err := pgxpool.NewWithConfig(context.Background(), config)
	return &pool{Pool: connections}, err
}

// A session is one use of a connection. It sends its statements together, in as few round trips as it can.
// Once one has failed, so does all that follows.
type session struct {
	pool  *pool
	ctx   context.Context
	limit time.Duration // for each round trip

	conn     *pgxpool.Conn // nil until the first round trip
	queued   []statement
	answered bool
	failure  error
}

type statement struct {
	text string
	args []any
	each func(scanner) error // nil if the rows do not matter
}

func (p *pool) session(ctx context.Context, limit time.Duration) *session {
	return &session{pool: p, ctx: ctx, limit: limit}
}

func (s *session) queue(text string, args []any, each func(scanner) error) {
	s.queued = append(s.queued, statement{text, args, each})
}

func (s *session) query(query string, args []any, each func(scanner) error) error {
	s.queue(query, args, each)
	return s.send()
}

// send runs the queued statements.
func (s *session) send() error {
	if s.failure == nil {
		s.failure = s.sendInTime()
	}
	s.queued = nil
	return s.failure
}

func (s *session) sendInTime() error {
	if outage := s.pool.outage.Load(); outage != nil && s.conn == nil && time.Now().Before(outage.until) {
		return outage.cause
	}
	ctx, cancel := context.WithTimeout(s.ctx, s.limit)
	defer cancel()
	err := s.roundTrip(ctx)
	// A connection may have died while it was idle. No first round trip commits a write, so it can be repeated.
	if err != nil && !s.answered && s.conn != nil && s.conn.Conn().IsClosed() && ctx.Err() == nil {
		s.release()
		s.pool.Reset()
		err = s.roundTrip(ctx)
	}
	switch {
	case err == nil:
		s.answered = true
		return nil
	case s.ctx.Err() != nil:
		return s.ctx.Err()
	case ctx.Err() != nil:
		err = errNoAnswer
		s.pool.Reset()
	case s.conn != nil:
		return err
	}
	s.pool.outage.Store(&outage{err, time.Now().Add(outagePause)})
	return err
}

func (s *session) roundTrip(ctx context.Context) (err error) {
	if s.conn == nil {
		if s.conn, err = s.pool.Acquire(ctx); err != nil {
			return connectFailure(err)
		}
	}
	var batch pgx.Batch
	for _, statement := range s.queued {
		queued := batch.Queue(statement.text, statement.args...)
		if statement.each != nil {
			queued.Query(func(rows pgx.Rows) error { return s.read(rows, statement.each) })
		}
	}
	return s.conn.SendBatch(ctx, &batch).Close()
}

func (s *session) read(rows pgx.Rows, each func(scanner) error) error {
	for rows.Next() {
		s.answered = true
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// connectFailure keeps the last of the driver's tries, which are as many as there are addresses and TLS modes.
func connectFailure(err error) error {
	if tries, ok := errors.AsType[interface {
		error
		Unwrap() []error
	}](err); ok {
		err = tries.Unwrap()[len(tries.Unwrap())-1]
	}
	return fmt.Errorf("no connection could be made: %w", err)
}

// release gives the connection back or, if anything is amiss, hangs up, which rolls back what is open.
func (s *session) release() {
	if s.conn == nil {
		return
	}
	if conn := s.conn.Conn().PgConn(); s.failure == nil && !conn.IsClosed() && conn.TxStatus() == 'I' {
		s.conn.Release()
	} else {
		// The pool would keep the connection's place for as long as a polite goodbye takes.
		_ = s.conn.Hijack().PgConn().Conn().Close()
	}
	s.conn = nil
}
