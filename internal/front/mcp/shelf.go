package mcp

import (
	"sync"
	"time"
)

// maxShelved is how many tool lists are kept for one upstream.
const maxShelved = 1024

// A shelf keeps an upstream's tool lists for a short while, so that most calls need no list of their own.
type shelf struct {
	mu      sync.Mutex
	lists   map[shelfKey]shelved
	latest  toolSet // whose definitions a new list shares, where they are the same
	changes int     // how often the server has said that its tools changed
}

// A shelfKey is all that a list may depend on.
type shelfKey struct {
	owner
	session, version, capabilities string
}

type shelved struct {
	tools    toolSet
	listedAt time.Time
}

// lend starts a catalog off. It returns what keep needs in order to tell that a list is already out of date.
func (s *shelf) lend(key shelfKey, c *catalog) (changes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.tools = s.latest
	if list, ok := s.lists[key]; ok && time.Since(list.listedAt) < listLifetime {
		c.tools, c.listed, c.listedAt = list.tools, c.epoch, list.listedAt
	}
	return s.changes
}

func (s *shelf) keep(key shelfKey, c *catalog, changes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if changes != s.changes {
		return
	}
	if s.lists == nil || len(s.lists) >= maxShelved {
		s.lists = map[shelfKey]shelved{}
	}
	s.lists[key], s.latest = shelved{c.tools, c.listedAt}, c.tools
}

func (s *shelf) outdate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lists = nil
	s.changes++
}
