package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/secret"
	"github.com/remit/remit/internal/trail"
)

const (
	// maxWatched is how many fingerprints one principal may have. None is dropped to make room, or an agent
	// could flush out the one that it wants to send.
	maxWatched = 20000
)

var errTooManySecrets = fmt.Errorf("it would take the secrets that Remit watches for past the limit of %d; "+
	"`remit trail forget --all` makes room", maxWatched)

// A watchlist is the secrets that tools have returned to one principal.
type watchlist struct {
	Secrets []watchedSecret `json:"secrets"`

	once     sync.Once
	index    *secret.Index
	byDigest map[string]*watchedSecret
}

type watchedSecret struct {
	trail.Secret
	Prints []secret.Print `json:"prints"` // one, or one for each line of a private key
	// Withheld is set until some agent has been given the secret.
	Withheld bool `json:"withheld,omitempty"`
}

// find visits each stretch of text that holds a secret on the list. A tight one holds nothing else.
func (w *watchlist) find(printer secret.Printer, text string, now time.Time, visit func(s *watchedSecret, stretch string, tight bool)) {
	if len(w.Secrets) == 0 {
		return
	}
	w.once.Do(func() {
		var prints []secret.Print
		w.byDigest = map[string]*watchedSecret{}
		for i := range w.Secrets {
			for _, one := range w.Secrets[i].Prints {
				prints, w.byDigest[one.Digest] = append(prints, one), &w.Secrets[i]
			}
		}
		w.index = printer.Index(prints)
	})
	for _, hit := range w.index.Find(text) {
		if s := w.byDigest[hit.Digest]; now.Before(s.Expires) {
			visit(s, text[hit.Start:hit.End], hit.Tight)
		}
	}
}

// findCarried looks for watched secrets in the call's arguments, keys and numbers included, and in the words and
// targets that they come to. It keeps them out of the call's record and its request.
func (a *attempt) findCarried() {
	if len(a.watched.Secrets) == 0 {
		return
	}
	seen, hit := map[*watchedSecret]bool{}, false
	a.carried = nil
	a.eachText(func(text string) {
		a.watched.find(a.gate.printer, text, a.now, func(s *watchedSecret, stretch string, tight bool) {
			if a.secrets.Add(stretch); tight {
				a.unshown.Add(stretch)
			}
			for part := range strings.SplitSeq(stretch, "@") { // analysis may take what follows for a host or a file
				if tight && len(part) >= minMaskedAnywhere {
					a.secrets.Add(part)
				}
			}
			hit = true
			if !seen[s] && a.withheld == nil {
				seen[s], a.carried = true, append(a.carried, s.Secret)
			}
		})
	})
	if hit {
		slices.SortFunc(a.carried, func(x, y trail.Secret) int { return strings.Compare(x.ID, y.ID) })
		a.body = a.decisionBody()
	}
}

// eachText visits each distinct text of the call's arguments and profile.
func (a *attempt) eachText(visit func(string)) {
	seen := map[string]bool{}
	once := func(text string) {
		if !seen[text] {
			seen[text] = true
			visit(text)
		}
	}
	call.EachText(map[string]any(a.call.Args), once)
	for _, action := range a.Analysed.Actions {
		t := action.Targets
		for _, text := range slices.Concat(action.Argv, t.Tables, t.URLs, t.Hosts, t.Recipients, t.Mentions) {
			once(text)
		}
	}
}

// watch adds the secrets of a result to the list. One that is there already keeps its source and its ties.
func (a *attempt) watch(tx ledger.Tx, found []watchedSecret) error {
	secrets := slices.DeleteFunc(slices.Clone(a.watched.Secrets), func(s watchedSecret) bool { return !a.now.Before(s.Expires) })
	position, count := map[string]int{}, 0
	for i, s := range secrets {
		position[s.digest()], count = i, count+len(s.Prints)
	}
	for _, s := range found {
		if i, known := position[s.digest()]; known {
			secrets[i].Expires, secrets[i].Withheld = s.Expires, secrets[i].Withheld && s.Withheld
			continue
		}
		if count += len(s.Prints); count > maxWatched {
			return errTooManySecrets
		}
		position[s.digest()], secrets = len(secrets), append(secrets, s)
	}
	a.watched = &watchlist{Secrets: secrets}
	return a.gate.saveWatchlist(tx, a.call.Principal, a.watched)
}

// digest names the secret. Of a private key's lines, the last differs from every other key's.
func (s *watchedSecret) digest() string { return s.Prints[len(s.Prints)-1].Digest }

func (d *Desk) saveWatchlist(tx ledger.Tx, principal string, w *watchlist) error {
	return d.watchlists.save(tx, d.principalPrefix(principal), w, d.now().Add(trail.SecretLifetime))
}

// Secrets lists the secrets that are being watched for in the principal's calls.
func (d *Desk) Secrets(ctx context.Context, principal string) (secrets []trail.Secret, err error) {
	err = d.store.View(ctx, func(r ledger.Reader) error {
		w, err := d.watchlists.load(r, d.principalPrefix(principal))
		if err != nil {
			return err
		}
		for _, s := range w.Secrets {
			if d.now().Before(s.Expires) {
				secrets = append(secrets, s.Secret)
			}
		}
		return nil
	})
	return secrets, err
}

// Tie lets a secret go to a host, a recipient or an upstream, on a person's word. The call is still decided.
func (d *Desk) Tie(ctx context.Context, principal, id, destination, by string) error {
	note := fmt.Sprintf("secret %s may go to %s", id, destination)
	return d.editWatchlist(ctx, principal, by, note, func(secrets []watchedSecret) ([]watchedSecret, error) {
		i := slices.IndexFunc(secrets, func(s watchedSecret) bool { return s.ID == id })
		if i < 0 {
			return nil, fmt.Errorf("no secret %.40q is being watched for", id)
		}
		secrets[i].Ties = append(slices.Clip(secrets[i].Ties), strings.ToLower(destination))
		return secrets, nil
	})
}

// Forget stops watching for some secrets, on a person's word.
func (d *Desk) Forget(ctx context.Context, principal string, ids []string, by string) error {
	note := "forgot the secrets " + strings.Join(ids[:min(len(ids), 100)], " ")
	forgotten := map[string]bool{}
	for _, id := range ids {
		forgotten[id] = true
	}
	return d.editWatchlist(ctx, principal, by, note, func(secrets []watchedSecret) ([]watchedSecret, error) {
		return slices.DeleteFunc(secrets, func(s watchedSecret) bool { return forgotten[s.ID] }), nil
	})
}

func (d *Desk) editWatchlist(ctx context.Context, principal, by, note string, edit func([]watchedSecret) ([]watchedSecret, error)) error {
	return d.store.Update(ctx, ledger.Synced, func(tx ledger.Tx) error {
		w, err := d.watchlists.load(tx, d.principalPrefix(principal))
		if err != nil {
			return err
		}
		secrets, err := edit(slices.Clone(w.Secrets))
		if err != nil {
			return err
		}
		if err := d.saveWatchlist(tx, principal, &watchlist{Secrets: secrets}); err != nil {
			return err
		}
		return tx.Append(&ledger.Entry{Kind: ledger.KindSecret, Time: d.now(), Principal: principal, By: by, Note: note})
	})
}
