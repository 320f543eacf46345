package gate

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/remit/remit/internal/ledger"
)

// The kinds of record that the gate keeps in the store.
const (
	kindApproval   = "approval"   // an Approval, under its principal and what it binds
	kindProposal   = "proposal"   // a waiting request's R3 proposal, under the request's id
	kindGrant      = "grant"      // a Grant, under its principal and id
	kindRate       = "rate"       // a tally of recent calls, under the caller and tool
	kindUnfinished = "unfinished" // a forwarded change with no known outcome, under its identity and id
	kindSuspended  = "suspended"  // a call that waits for more input, under its token
)

const (
	callIDLength  = 16
	shortIDLength = 8 // for ids that people type; they grant nothing, and only live ones must differ
)

func newID(length int) string { return strings.ToLower(rand.Text()[:length]) }

// load returns a record, or nil if there is none.
func load[T any](r ledger.Reader, kind, key string) (*T, error) {
	data, err := r.Get(kind, key)
	if data == nil || err != nil {
		return nil, err
	}
	return decode[T](kind, data)
}

func loadAll[T any](r ledger.Reader, kind, prefix string) ([]*T, error) {
	values, err := r.List(kind, prefix)
	if err != nil {
		return nil, err
	}
	records := make([]*T, len(values))
	for i, data := range values {
		if records[i], err = decode[T](kind, data); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func decode[T any](kind string, data []byte) (*T, error) {
	record := new(T)
	if err := json.Unmarshal(data, record); err != nil {
		return nil, fmt.Errorf("reading a stored %s: %w", kind, err)
	}
	return record, nil
}

func save(tx ledger.Tx, kind, key string, record any, expires time.Time) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return tx.Put(kind, key, data, expires)
}
