package store

import (
	"hash/fnv"
)

// Bounds on the cache of records, in bytes.
const (
	maxCached      = 4 << 20
	maxCachedValue = 16 << 10
	cachedOverhead = 256 // for each record, besides its value
)

// A cache is what a writer knows of the database, so that a usual transaction reads nothing from it.
type cache struct {
	size    int64 // of the ledger
	edge    edge
	records map[int64]cachedRecord // by tag
	bytes   int
}

type cachedRecord struct {
	id recordID
	record
}

// tag is a short name for a record, the same in every process. Two records may share one.
func (id recordID) tag() int64 {
	hash := fnv.New64a()
	hash.Write([]byte(id.kind))
	hash.Write([]byte(id.key))
	return int64(hash.Sum64())
}

func (c *cache) recall(id recordID) (record, bool) {
	known, ok := c.records[id.tag()]
	return known.record, ok && known.id == id
}

func (c *cache) remember(id recordID, r record) {
	tag := id.tag()
	if c.forget(tag); len(r.value) > maxCachedValue {
		return
	}
	if c.bytes >= maxCached {
		c.forgetRecords()
	}
	c.records[tag] = cachedRecord{id, r}
	c.bytes += cachedOverhead + len(r.value)
}

func (c *cache) forget(tag int64) {
	if known, ok := c.records[tag]; ok {
		c.bytes -= cachedOverhead + len(known.value)
		delete(c.records, tag)
	}
}

func (c *cache) forgetRecords() { c.records, c.bytes = map[int64]cachedRecord{}, 0 }

func (c *cache) forgetAll() {
	c.forgetRecords()
	c.edge = edge{rest: c.edge.rest}
}
