package replay

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/internal/ledger"
)

// A memory is the gate's store, and its clock, for one scenario. Only one goroutine uses it.
type memory struct {
	now     time.Time
	records map[string]map[string]record // by kind, then key
	entries []*ledger.Entry              // since they were last taken
	err     error                        // of the last transaction that failed
}

type record struct {
	value   []byte
	expires time.Time
}

func newMemory(now time.Time) *memory {
	return &memory{now: now, records: map[string]map[string]record{}}
}

// Update does not roll back: a failure ends the scenario.
func (m *memory) Update(_ context.Context, _ ledger.Durability, fn func(ledger.Tx) error) error {
	err := fn(m)
	if err != nil {
		m.err = err
	}
	return err
}

func (m *memory) View(_ context.Context, fn func(ledger.Reader) error) error { return fn(m) }

// Digest needs no key, since nothing here is ever written down.
func (*memory) Digest(parts ...[]byte) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(binary.AppendUvarint(nil, uint64(len(part))))
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func (m *memory) Get(kind, key string) ([]byte, error) {
	r := m.records[kind][key]
	if !r.expires.IsZero() && !m.now.Before(r.expires) {
		return nil, nil
	}
	return r.value, nil
}

func (m *memory) List(kind, prefix string) (values [][]byte, _ error) {
	for _, key := range slices.Sorted(maps.Keys(m.records[kind])) {
		if value, _ := m.Get(kind, key); value != nil && strings.HasPrefix(key, prefix) {
			values = append(values, value)
		}
	}
	return values, nil
}

func (m *memory) Put(kind, key string, value []byte, expires time.Time) error {
	if m.records[kind] == nil {
		m.records[kind] = map[string]record{}
	}
	m.records[kind][key] = record{value, expires}
	return nil
}

func (m *memory) Delete(kind, key string) error {
	delete(m.records[kind], key)
	return nil
}

func (m *memory) Append(entry *ledger.Entry) error {
	m.AppendSoon(entry)
	return nil
}

func (m *memory) AppendSoon(entry *ledger.Entry) { m.entries = append(m.entries, entry) }

func (m *memory) takeEntries() []*ledger.Entry {
	entries := m.entries
	m.entries = nil
	return entries
}
