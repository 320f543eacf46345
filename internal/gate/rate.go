package gate

import (
	"encoding/binary"
	"time"

	"github.com/remit/remit/internal/ledger"
)

// countCall counts the call against its tool's rate limit. Past the limit it counts nothing, and returns how
// long to wait.
func (a *attempt) countCall(tx ledger.Tx) (time.Duration, error) {
	c := a.call
	key := a.gate.store.Digest([]byte(c.Principal), []byte(c.Upstream), []byte(c.Tool.Name))
	stored, err := tx.Get(kindRate, key)
	if err != nil {
		return 0, err
	}
	recent := decodeMinute(stored, a.now.Unix())
	if wait := recent.wait(uint64(a.policy.CallsPerMinute())); wait > 0 {
		return wait, nil
	}
	recent[0]++
	return 0, tx.Put(kindRate, key, recent.encode(a.now.Unix()), a.now.Add(2*time.Minute))
}

// A minute counts the calls in this second and in each of the sixty before it, newest first.
type minute [61]uint64

func decodeMinute(data []byte, now int64) (m minute) {
	then, size := binary.Varint(data)
	for age := max(now-then, 0); size > 0 && age < int64(len(m)); age++ { // a clock set back frees nothing
		data = data[size:]
		m[age], size = binary.Uvarint(data)
	}
	return m
}

func (m *minute) encode(now int64) []byte {
	data := binary.AppendVarint(make([]byte, 0, 2*len(m)), now)
	for _, count := range m {
		data = binary.AppendUvarint(data, count)
	}
	return data
}

// wait returns how long it will be until fewer than limit calls lie in the last minute.
func (m *minute) wait(limit uint64) time.Duration {
	var total uint64
	for age, count := range m {
		if total += count; total >= limit {
			return time.Duration(len(m)-age) * time.Second
		}
	}
	return 0
}
