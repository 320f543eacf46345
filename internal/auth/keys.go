package auth

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/time/rate"
)

const (
	// keysFresh is the age at which keys are fetched again, so that a withdrawn key stops working.
	keysFresh = 5 * time.Minute
	// keysUsable is how long keys serve while the issuer cannot be reached.
	keysUsable = time.Hour

	// However many tokens come with unknown keys, the issuer is asked no more often than this.
	fetchInterval = 5 * time.Second
	fetchBurst    = 3
	fetchTimeout  = 10 * time.Second
)

// A keySet is an issuer's signing keys at one time.
type keySet struct {
	issuer  string // as the server spells it
	keys    []jose.JSONWebKey
	fetched time.Time
}

func (s *keySet) verify(signed *jose.JSONWebSignature) (payload []byte, ok bool) {
	header := signed.Signatures[0].Protected
	for _, key := range s.keys {
		if header.KeyID != "" && header.KeyID != key.KeyID || key.Algorithm != "" && key.Algorithm != header.Algorithm {
			continue
		}
		if payload, err := signed.Verify(key.Key); err == nil {
			return payload, true
		}
	}
	return nil, false
}

// A keyCache keeps an issuer's keys. Requests that need new ones share one fetch.
type keyCache struct {
	source discovery
	pace   *rate.Limiter

	mu       sync.Mutex
	set      *keySet       // nil until a fetch has succeeded
	err      error         // of the latest fetch
	fetching chan struct{} // closed when the running fetch ends; nil if there is none
}

func newKeyCache(issuer *url.URL) *keyCache {
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &keyCache{source: discovery{issuer, client}, pace: rate.NewLimiter(rate.Every(fetchInterval), fetchBurst)}
}

// current returns keys that can be used. It waits for the issuer only if there are none.
func (c *keyCache) current(ctx context.Context, now time.Time) (*keySet, error) {
	c.mu.Lock()
	set := c.set
	usable := set != nil && now.Sub(set.fetched) < keysUsable
	if usable && now.Sub(set.fetched) >= keysFresh {
		c.startFetch(now)
	}
	c.mu.Unlock()
	if usable {
		return set, nil
	}
	return c.after(ctx, set, now)
}

// after returns keys that are newer than old or, if it is too soon to ask, the outcome of the latest fetch.
func (c *keyCache) after(ctx context.Context, old *keySet, now time.Time) (*keySet, error) {
	c.mu.Lock()
	if c.set == old {
		c.startFetch(now)
	}
	fetching := c.fetching
	c.mu.Unlock()
	if fetching != nil {
		select {
		case <-fetching:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return nil, fmt.Errorf("fetching the issuer's keys: %w", c.err)
	}
	return c.set, nil
}

// startFetch needs the lock. The fetch outlives the request that started it, since others may wait for it.
func (c *keyCache) startFetch(now time.Time) {
	if c.fetching != nil || !c.pace.AllowN(now, 1) {
		return
	}
	c.fetching = make(chan struct{})
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
		defer cancel()
		set, err := c.source.keys(ctx)
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.err = err; err == nil {
			set.fetched, c.set = now, set
		}
		close(c.fetching)
		c.fetching = nil
	}()
}
