package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/remit/remit/internal/ledger"
)

// A Fault is the first sign that a ledger is not as it was written.
type Fault struct {
	Position int64 // the entry at fault, or 0 if no one entry can be blamed
	Problem  string
}

func (f *Fault) Error() string { return "the ledger does not verify: " + f.Problem }

// Unwrap makes every fault an ErrDamaged.
func (f *Fault) Unwrap() error { return ErrDamaged }

func faultAt(position int64, problem string) *Fault {
	return &Fault{position, fmt.Sprintf("entry %d %s", position, problem)}
}

// A Report describes a ledger that verifies.
type Report struct {
	Entries int64 `json:"entries"`
	Signed  int64 `json:"signed"`          // entries that the ledger's own checkpoint covers
	Saved   int64 `json:"saved,omitempty"` // entries that the saved checkpoint covers
	Pruned  int64 `json:"pruned"`          // entries whose bodies have been pruned
}

// Verify hashes the whole ledger again, and compares it with its own checkpoint and, unless saved is nil,
// with that one from Checkpoint. The error is a *Fault if they differ. Others may write meanwhile.
func (s *Store) Verify(ctx context.Context, saved []byte) (Report, error) {
	v := &verifier{store: s}
	err := v.run(ctx, saved)
	if _, isFault := errors.AsType[*Fault](err); isFault || errors.Is(err, ErrNotCheckpoint) {
		return Report{}, err
	}
	return v.Report, s.failed("read", err)
}

type verifier struct {
	Report
	store  *Store
	edge   edge // made of hashes computed here; the stored ones are never trusted
	claims []claim
	prunes []*ledger.Entry
}

// A claim is what a checkpoint says of the ledger.
type claim struct {
	source string
	tlog.Tree
}

func (v *verifier) run(ctx context.Context, saved []byte) error {
	// The checkpoint is read before the entries, so that it cannot be ahead of them.
	if err := v.readClaims(ctx, saved); err != nil {
		return err
	}
	for r, err := range v.store.rows(ctx, Query{After: math.MinInt64, Bodies: true}) {
		if err != nil {
			return err
		}
		if err := v.checkRow(ctx, r); err != nil {
			return err
		}
		if err := v.checkClaims(); err != nil {
			return err
		}
	}
	for _, c := range v.claims {
		if c.N > v.Entries {
			return faultAt(v.Entries+1, fmt.Sprintf("is missing: the end has been cut off, for %s covers entries up to %d", c.source, c.N))
		}
	}
	return nil
}

func (v *verifier) readClaims(ctx context.Context, saved []byte) (err error) {
	if saved != nil {
		if v.Saved, err = v.addClaim("the saved checkpoint", saved); errors.Is(err, ErrNotCheckpoint) {
			return err
		} else if err != nil {
			return &Fault{Problem: "the saved checkpoint does not apply: " + err.Error()}
		}
	}
	var own []byte
	if err := v.store.db.view(ctx, func(q querier) error { return readHead(q, "checkpoint", &own) }); err != nil {
		return err
	}
	if v.Signed, err = v.addClaim("its own checkpoint", own); err != nil {
		return &Fault{Problem: "its own checkpoint has been altered"}
	}
	return nil
}

func (v *verifier) addClaim(source string, signed []byte) (size int64, err error) {
	tree, err := v.store.keys.open(signed)
	v.claims = append(v.claims, claim{source, tree})
	return tree.N, err
}

func (v *verifier) checkRow(ctx context.Context, r row) error {
	position := v.Entries + 1
	if r.seq > position {
		return faultAt(position, "is missing")
	} else if r.seq < position {
		return faultAt(r.seq, "was inserted before the first")
	}
	hashes, err := v.edge.extend(v.Entries, tlog.RecordHash(r.entry))
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(r.hashes, hashes[:tlog.HashSize]) {
		return faultAt(position, "has been edited")
	}
	const displaced = "is out of place: an entry has been inserted, removed, moved or replaced"
	if len(r.hashes) != len(hashes) {
		return faultAt(position, displaced)
	}
	if !bytes.Equal(r.hashes, hashes) { // a row is first bound to its neighbours by the hash of their pair
		return faultAt(position-1, fmt.Sprintf("or %d %s", position, displaced))
	}
	v.Entries++
	return v.checkBody(ctx, r)
}

func (v *verifier) checkBody(ctx context.Context, r row) error {
	entry, err := r.decode()
	if err != nil {
		return faultAt(r.seq, "is unreadable")
	}
	if r.body != nil {
		if bodyDigest(r.body) != entry.BodySHA256 {
			return faultAt(r.seq, "has had its body edited")
		}
		return nil
	}
	if entry.BodySHA256 == "" {
		return nil
	}
	if !v.pruned(entry) {
		if err := v.readPrunes(ctx); err != nil {
			return err
		}
		if !v.pruned(entry) {
			return faultAt(r.seq, "has lost its body, and no prune accounts for that")
		}
	}
	v.Pruned++
	return nil
}

func (v *verifier) pruned(entry *ledger.Entry) bool {
	return slices.ContainsFunc(v.prunes, func(prune *ledger.Entry) bool { return covers(prune, entry) })
}

// readPrunes looks ahead for prunes that it has not yet seen, including any made since Verify began.
func (v *verifier) readPrunes(ctx context.Context) error {
	q := Query{After: v.Entries, Mentions: `"kind":"prune"`}
	if len(v.prunes) > 0 {
		q.After = v.prunes[len(v.prunes)-1].Seq
	}
	for r, err := range v.store.rows(ctx, q) {
		if err != nil {
			return err
		}
		if entry, err := r.decode(); err == nil && entry.Kind == ledger.KindPrune {
			v.prunes = append(v.prunes, entry)
		}
	}
	return nil
}

// checkClaims compares the tree so far with each checkpoint of its size.
func (v *verifier) checkClaims() error {
	for _, c := range v.claims {
		if c.N != v.Entries {
			continue
		}
		hash, err := tlog.TreeHash(c.N, &v.edge)
		if err != nil {
			return err
		}
		if hash != c.Hash {
			return &Fault{Problem: fmt.Sprintf("entries 1 to %d are not those that %s covers: the ledger has been rewritten", c.N, c.source)}
		}
	}
	return nil
}
