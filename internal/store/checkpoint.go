package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/remit/remit/internal/ledger"
)

// ErrNotCheckpoint is returned for text that does not have a checkpoint's form.
var ErrNotCheckpoint = errors.New("it is not a checkpoint; save one with `remit log checkpoint`")

var (
	errOtherLedger  = errors.New("it was signed for another ledger, or this one has been replaced")
	errBadSignature = errors.New("its signature does not match its text")
	errDiverged     = errors.New("the ledger no longer matches its last checkpoint; run `remit log verify`")
)

// Checkpoint signs the ledger as it stands. Kept elsewhere, the result lets Verify prove that nothing up
// to this point has changed.
func (s *Store) Checkpoint(ctx context.Context) (signed []byte, err error) {
	if err := s.flush(); err != nil {
		return nil, err
	}
	err = s.alone(ctx, ledger.Synced, func(w *writer) error {
		if signed, err = w.checkpoint(); err != nil {
			return err
		}
		// A commit syncs only if it changes something, and a power cut must not take back what is vouched for.
		return w.exec(`UPDATE head SET exports = exports + 1`)
	})
	return signed, err
}

// signIfIntact is checkpoint for upkeep, which leaves it to Verify to report a ledger that has diverged.
func signIfIntact(w *writer) error {
	if _, err := w.checkpoint(); !errors.Is(err, errDiverged) {
		return err
	}
	return nil
}

// checkpoint replaces the stored checkpoint with a current one, but only if the ledger still extends it.
// Otherwise signing would wipe out the evidence of a cut or rewritten ledger.
func (w *writer) checkpoint() ([]byte, error) {
	var signed []byte
	if err := readHead(w, "checkpoint", &signed); err != nil {
		return nil, err
	}
	last, err := w.keys.open(signed)
	if err != nil || last.N > w.size {
		return nil, errDiverged
	}
	tree, err := extension(last, w.size, storedHashes{w})
	if errors.Is(err, errHashMissing) {
		return nil, errDiverged
	} else if err != nil || tree == last {
		return signed, err
	}
	if signed, err = w.keys.sign(tree); err != nil {
		return nil, err
	}
	return signed, w.exec(`UPDATE head SET checkpoint = $1`, string(signed))
}

// extension returns the tree of the given size, having proved that it starts with old.
func extension(old tlog.Tree, size int64, hashes tlog.HashReader) (tlog.Tree, error) {
	hash, err := tlog.TreeHash(size, hashes)
	if err != nil || old.N == 0 {
		return tlog.Tree{N: size, Hash: hash}, err
	}
	proof, err := tlog.ProveTree(size, old.N, hashes)
	if err != nil {
		return tlog.Tree{}, err
	}
	if tlog.CheckTree(proof, size, hash, old.N, old.Hash) != nil {
		return tlog.Tree{}, errDiverged
	}
	return tlog.Tree{N: size, Hash: hash}, nil
}

// sign makes a signed note of three lines: the ledger's name, its size and its root hash.
func (k *keys) sign(tree tlog.Tree) ([]byte, error) {
	notary, err := k.notary()
	if err != nil {
		return nil, err
	}
	return note.Sign(&note.Note{Text: fmt.Sprintf("%s\n%d\n%s\n", k.origin(), tree.N, tree.Hash)}, notary.signer)
}

// open checks a checkpoint's signature and returns the tree that it vouches for.
func (k *keys) open(signed []byte) (tlog.Tree, error) {
	notary, err := k.notary()
	if err != nil {
		return tlog.Tree{}, err
	}
	signed = bytes.TrimSpace(bytes.ReplaceAll(signed, []byte("\r\n"), []byte("\n")))
	opened, err := note.Open(append(signed, '\n'), note.VerifierList(notary.verifier))
	if _, ok := errors.AsType[*note.UnverifiedNoteError](err); ok {
		return tlog.Tree{}, errOtherLedger
	} else if _, ok := errors.AsType[*note.InvalidSignatureError](err); ok {
		return tlog.Tree{}, errBadSignature
	} else if err != nil {
		return tlog.Tree{}, ErrNotCheckpoint
	}
	lines := strings.Split(opened.Text, "\n")
	if len(lines) != 4 {
		return tlog.Tree{}, ErrNotCheckpoint
	}
	size, sizeErr := strconv.ParseInt(lines[1], 10, 64)
	hash, hashErr := tlog.ParseHash(lines[2])
	if sizeErr != nil || hashErr != nil {
		return tlog.Tree{}, ErrNotCheckpoint
	}
	return tlog.Tree{N: size, Hash: hash}, nil
}
