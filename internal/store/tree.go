package store

import (
	"fmt"
	"strings"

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
	for _, hash := range hashes {
		stored = append(stored, hash[:]...)
	}
	e.learn(size+1, stored)
	return stored, nil
}

// learn takes in the hashes that are stored with the entry at seq.
func (e *edge) learn(seq int64, stored []byte) {
	for level := range min(len(stored)/tlog.HashSize, len(e.levels)) {
		e.levels[level].count, e.levels[level].hash = seq>>level, tlog.Hash(stored[level*tlog.HashSize:])
	}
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
	if len(indexes) == 0 {
		return nil, nil
	}
	levels, positions, places := make([]int, len(indexes)), make([]any, len(indexes)), make([]string, len(indexes))
	for i, index := range indexes {
		level, n := tlog.SplitStoredHashIndex(index)
		levels[i], positions[i], places[i] = level, (n+1)<<level, fmt.Sprint("$", i+1)
	}
	rows := map[any][]byte{}
	err := s.source.query(`SELECT seq, hashes FROM entries WHERE seq IN (`+strings.Join(places, ", ")+`)`, positions,
		func(found scanner) error {
			var r row
			err := found.Scan(&r.seq, &r.hashes)
			rows[r.seq] = r.hashes
			return err
		})
	if err != nil {
		return nil, err
	}
	hashes := make([]tlog.Hash, len(indexes))
	for i, level := range levels {
		stored := rows[positions[i]]
		if len(stored) < (level+1)*tlog.HashSize {
			return nil, errHashMissing
		}
		hashes[i] = tlog.Hash(stored[level*tlog.HashSize:])
	}
	return hashes, nil
}

const sizeQuery = `SELECT COALESCE(MAX(seq), 0) FROM entries`

func emptyTree() tlog.Tree {
	hash, _ := tlog.TreeHash(0, nil) // reads nothing, so it cannot fail
	return tlog.Tree{Hash: hash}
}
