package ledger

import "time"

// A Tx is one atomic step against the store: entries for the ledger, together with changes to the state that
// they describe. Transactions of all processes are serial. A Tx is valid only inside the function given it.
//
// State is a set of records, each a value under a kind and a key. The store encrypts values, treats a record
// past its expiry as absent, and deletes it soon after.
type Tx interface {
	Reader
	// Put adds or replaces a record. A zero expiry means never.
	Put(kind, key string, value []byte, expires time.Time) error
	Delete(kind, key string) error
	Append(entry *Entry) error
}

// A Reader reads state. Callers must not change the values that it returns.
type Reader interface {
	// Get returns nil if there is no such record.
	Get(kind, key string) ([]byte, error)
	// List returns the values of the records whose keys start with prefix, in the order of their keys.
	List(kind, prefix string) ([][]byte, error)
}

// Durability is what a transaction must survive once it has been committed.
type Durability bool

const (
	// Committed survives the death of the process.
	Committed Durability = false
	// Synced also survives the loss of power.
	Synced Durability = true
)
