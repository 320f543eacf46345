package store

import (
	"database/sql"
	"errors"
	"fmt"

	"golang.org/x/mod/sumdb/tlog"
)

// An edge holds the newest hash at each level of the Merkle tree, which is all that an append needs.
type edge struct {
	levels [64]struct {
		count int64 // of the nodes at this level; zero if none is held
		hash  tlog.Hash
	}
	rest tlog.HashReader // for hashes that it does not hold
}

// extend adds a leaf to a tree of the given size, and returns the hashes to store with it.
func (e *edge) extend(size int64, leaf tlog.Hash) ([]byte, error) {
	hashes, err := tlog.StoredHashesForRecordHash(size, leaf, e)
	if err != nil {
		return nil, err
	}
	stored := make([]byte, 0, len(hashes)*tlog.HashSize)
	for level, hash := range hashes {
		e.levels[level].count, e.levels[level].hash = size>>level+1, hash
		stored = append(stored, hash[:]...)
	}
	return stored, nil
}

func (e *edge) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		level, n := tlog.SplitStoredHashIndex(index)
		if e.levels[level].count != n+1 {
			return e.rest.ReadHashes(indexes)
		}
		hashes[i] = e.levels[level].hash
	}
	return hashes, nil
}

// errHashMissing means that an entry has been removed or mangled.
var errHashMissing = fmt.Errorf("%w: `remit log verify` shows where", ErrDamaged)

// storedHashes reads the tree's hashes from the database. Each is in the row that completed its subtree.
type storedHashes struct{ source querier }

func (s storedHashes) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		level, n := tlog.SplitStoredHashIndex(index)
		var stored []byte
		err := queryRow(s.source, `SELECT hashes FROM entries WHERE seq = $1`, []any{(n + 1) << level}, &stored)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return nil, err
		}
		if len(stored) < (level+1)*tlog.HashSize {
			return nil, errHashMissing
		}
		hashes[i] = tlog.Hash(stored[level*tlog.HashSize:])
	}
	return hashes, nil
}

func readSize(q querier) (size int64, err error) {
	err = queryRow(q, `SELECT COALESCE(MAX(seq), 0) FROM entries`, nil, &size)
	return size, err
}

func emptyTree() tlog.Tree {
	hash, _ := tlog.TreeHash(0, nil) // reads nothing, so it cannot fail
	return tlog.Tree{Hash: hash}
}
