package grpc

import (
	"context"
	"sync"
	"time"
)

const (
	// askInterval bounds how often an upstream is asked to describe itself, whatever callers send.
	askInterval = 2 * time.Second
	// maxAge is when a catalog is renewed, in the background, though nothing has been found missing from it.
	maxAge       = 5 * time.Minute
	fetchTimeout = 15 * time.Second

	routingTimeout  = 3 * time.Second
	routingInterval = 10 * time.Second
)

// A source keeps an upstream's catalog. One with no fetch never changes.
type source struct {
	fetch func(context.Context) (*catalog, error)

	mu       sync.Mutex
	catalog  *catalog // the last good one
	err      error    // of the last fetch
	asked    time.Time
	fetching chan struct{} // nil between fetches
}

// current returns the catalog, and waits only if there is none yet.
func (s *source) current(ctx context.Context) (*catalog, error) {
	if known, _ := s.renewAfter(maxAge); known != nil {
		return known, nil
	}
	return s.latest(ctx)
}

// latest is for a caller that has found the catalog wanting. It asks the upstream again, unless it just has.
func (s *source) latest(ctx context.Context) (*catalog, error) {
	if _, fetching := s.renewAfter(askInterval); fetching != nil {
		select {
		case <-fetching:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.catalog == nil {
		return nil, s.err
	}
	return s.catalog, nil
}

// renewAfter starts a fetch if the last ended that long ago. Callers share it, so none of them can cancel it.
func (s *source) renewAfter(age time.Duration) (known *catalog, fetching <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetch != nil && s.fetching == nil && time.Since(s.asked) >= age {
		s.fetching = make(chan struct{})
		go s.renew()
	}
	return s.catalog, s.fetching
}

func (s *source) renew() {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	fetched, err := s.fetch(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err = err; err == nil {
		s.catalog = fetched
	}
	close(s.fetching)
	s.fetching, s.asked = nil, time.Now()
}

// find returns the method at a path, or nil if there is none.
func (s *source) find(ctx context.Context, path string) (*method, error) {
	c, err := s.current(ctx)
	if err == nil && c.methods[path] == nil {
		c, err = s.latest(ctx)
	}
	if err != nil {
		return nil, err
	}
	return c.methods[path], nil
}

// has is find for routing. A path that this upstream lacks is most likely another's, whose calls should not wait on
// this one: so it renews in the background, and waits, briefly, only for the first fetch of all.
func (s *source) has(ctx context.Context, path string) (found, described bool) {
	s.mu.Lock()
	c, first := s.catalog, s.catalog == nil && s.err == nil
	s.mu.Unlock()
	if first {
		ctx, cancel := context.WithTimeout(ctx, routingTimeout)
		defer cancel()
		c, _ = s.latest(ctx)
	}
	found = c != nil && c.methods[path] != nil
	if !found {
		s.renewAfter(routingInterval)
	}
	return found, c != nil
}
