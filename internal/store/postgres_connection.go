package store

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/remit/remit/internal/ledger"
)

// The write lock is an advisory one, since those are granted in turn and do not hinder vacuuming. Its two
// numbers are "remi" in ASCII and the id of the table head, which tells one store from another.
const (
	lockClass = `1919249769`
	writeLock = lockClass + `, 'head'::regclass::oid::int`
	setupLock = lockClass + `, 0`
)

// setLimits bounds the wait for a lock, and the time for which a silent process keeps one. It also makes the
// commit durable on a server that would not, and leaves any stronger setting alone.
const setLimits = `SELECT set_config('lock_timeout', $1, true), set_config('idle_in_transaction_session_timeout', $2, true),
	CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`

// readEdge selects, of the entries past $1, those that hold the right edge of the Merkle tree.
const readEdge = `SELECT seq, hashes FROM entries WHERE seq = ANY (ARRAY(
	SELECT size >> level << level FROM (SELECT MAX(seq) FROM entries) AS ledger (size), generate_series(0, 40) AS level
	WHERE size >> level & 1 = 1 AND size >> level << level > $1)) ORDER BY seq`

// evictHolder ends the session of a process that holds the write lock and has stalled in the middle of a
// message, where none of the server's own time limits applies.
const evictHolder = `SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
	WHERE locktype = 'advisory' AND granted AND (classid::int, objid::int) = (` + writeLock + `) AND datname = current_database()
	AND wait_event_type = 'Client' AND state_change < clock_timestamp() - $1::interval`

// maxChanges keeps the row of head small enough to be stored in line.
const maxChanges = 128

// A postgresConnection takes one round trip to lock, one for each record that is not cached, and one to commit.
//
// To keep caches true, a commit adds to head.changes the tags of the records that it changes, and then a random mark.
// A writer forgets the records that are named after the last mark it saw, or all of them if that mark has gone.
type postgresConnection struct {
	db *postgres
	*session
	changes []int64 // as this process last saw them; nil if its cache is not to be trusted
}

func (c *postgresConnection) lock(ctx context.Context, _ ledger.Durability, deadline time.Time, known *cache) error {
	if c.changes == nil {
		known.size = 0 // so that the whole edge is read
	}
	var changes []int64
	var size int64
	c.session = c.db.writers.session(ctx, answerLimit)
	c.queue(`BEGIN ISOLATION LEVEL READ COMMITTED`, nil, nil) // so that what follows the lock sees all that came before it
	c.queue(setLimits, []any{milliseconds(time.Until(deadline)), milliseconds(idleLimit)}, nil)
	c.queue(`SELECT pg_advisory_xact_lock(`+writeLock+`)`, nil, nil)
	c.queue(`SELECT (`+versionQuery+`), (SELECT key_id FROM head), (SELECT changes FROM head), (`+sizeQuery+`)`, nil,
		func(row scanner) error {
			err := c.db.checkCurrent(row, &changes, &size)
			if err == nil {
				c.catchUp(known, changes, size)
			}
			return err
		})
	err := c.query(readEdge, []any{known.size}, func(edge scanner) error {
		var r row
		err := edge.Scan(&r.seq, &r.hashes)
		known.edge.learn(r.seq, r.hashes)
		return err
	})
	if errorCode(err) == lockNotAvailable {
		c.evict()
	}
	c.ctx = context.Background() // other callers share the transaction from here on
	return err
}

func (c *postgresConnection) catchUp(known *cache, changes []int64, size int64) {
	seen := -1
	if len(c.changes) > 0 && size >= known.size {
		seen = slices.Index(changes, c.changes[len(c.changes)-1])
	}
	if seen < 0 {
		known.forgetAll()
	}
	for _, tag := range changes[seen+1:] {
		known.forget(tag)
	}
	c.changes, known.size = changes, size
}

// evict follows a wait for the lock that ran out. If it fails, so does the next caller, who tries again.
func (c *postgresConnection) evict() {
	c.failure = nil
	_ = c.query(`ROLLBACK`, nil, nil) // by itself, since nothing else can be prepared until it has run
	_ = c.query(evictHolder, []any{idleLimit}, nil)
}

func (*postgresConnection) synced() bool { return true }

func (c *postgresConnection) exec(statement string, args ...any) error {
	c.queue(statement, args, nil)
	return c.failure
}

func (c *postgresConnection) commit(changed map[recordID]record) error {
	if len(c.queued) > 0 {
		for id := range changed {
			c.changes = append(c.changes, id.tag())
		}
		c.changes = append(c.changes, rand.Int64())
		c.changes = c.changes[max(0, len(c.changes)-maxChanges):]
		c.queue(`UPDATE head SET changes = $1`, []any{c.changes}, nil)
	}
	defer c.release()
	return c.query(`COMMIT`, nil, nil)
}

func (c *postgresConnection) rollback() {
	c.release()
	c.changes = nil
}

func (*postgresConnection) close() {}
