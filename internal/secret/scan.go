package secret

import (
	"cmp"
	"slices"
	"sync"
)

// A scanner makes one pass over a text. It looks for anchors, short strings
// that are part of every secret or of its context, and reads closely only there.
//
// The cost is linear because a reader either looks at a bounded stretch, or
// reports a match that the scan then skips, or records how far it has read.
type scanner struct {
	text     string
	matches  []Match
	furthest Match // the first of those that end last

	keyEnd, jwtEnd, commandEnd int // how far each reader has read
}

// A reader is a way to read the text around an anchor.
type reader uint8

const (
	readShape reader = iota
	readKey
	readURL
	readDataSource
	readKeyBlock
	readJWT
	readScheme
	readCommand
	readIdentified
	readSignature
)

type anchor struct {
	text   string // at least three bytes
	reader reader
	shape  *shape // for readShape
	next   uint8  // the next anchor with the same hash, or 0
}

// An index finds anchors by a hash of their first three bytes, in any case.
type index struct {
	first   [1 << hashBits]uint8
	anchors []anchor // from 1
}

const hashBits = 14

// hash maps the low three of four little-endian bytes to a slot: the shift in
// the multiplier drops the top one. Callers first set the bits of letter case.
func hash(four uint32) uint32 {
	return four * (0x9e3779 << 8) >> (32 - hashBits)
}

func hashAt(s string, i int) uint32 {
	return hash(uint32(s[i]) | uint32(s[i+1])<<8 | uint32(s[i+2])<<16 | 0x202020)
}

var anchorIndex = sync.OnceValue(func() *index {
	x := &index{anchors: make([]anchor, 1, 256)}
	for i := range shapes {
		x.add(anchor{text: shapes[i].prefix, shape: &shapes[i]})
	}
	for r, texts := range [][]string{
		readKey:        {"pass", "pwd", "_pw", "secret", "token", "key", "auth", "cookie", "credential"},
		readURL:        {"://", `:\/\/`},
		readDataSource: {"@tcp(", "@unix("},
		readKeyBlock:   {"private key"},
		readJWT:        {"eyj"},
		readScheme:     {"bearer ", "basic "},
		readCommand:    {"curl ", "mysql", "mariadb", "sshpass ", "redis-cli ", "docker login ", "podman login ", "mongo", "sqlcmd "},
		readIdentified: {"identified "},
		readSignature:  {"sig=", "signature="},
	} {
		for _, text := range texts {
			x.add(anchor{text: text, reader: reader(r)})
		}
	}
	return x
})

func (x *index) add(a anchor) {
	first := &x.first[hashAt(a.text, 0)]
	a.next, *first = *first, uint8(len(x.anchors))
	x.anchors = append(x.anchors, a)
}

// skip returns the first place from i on where an anchor may start, or the
// length of the text. Nearly all of a scan's time is spent here.
func (x *index) skip(text string, i int) int {
	first := &x.first
	for ; i+8 <= len(text); i += 6 {
		b := text[i : i+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		w |= 0x2020202020202020
		if first[hash(uint32(w))]|first[hash(uint32(w>>8))]|first[hash(uint32(w>>16))]|
			first[hash(uint32(w>>24))]|first[hash(uint32(w>>32))]|first[hash(uint32(w>>40))] != 0 {
			break
		}
	}
	for ; i+3 <= len(text); i++ {
		if first[hashAt(text, i)] != 0 {
			return i
		}
	}
	return len(text)
}

func (s *scanner) scan() {
	x := anchorIndex()
	for i := x.skip(s.text, 0); i < len(s.text); i = x.skip(s.text, i+1) {
		last := s.furthest
		inMatch := last.Start <= i && i < last.End
		for n := x.first[hashAt(s.text, i)]; n != 0; n = x.anchors[n].next {
			// Inside a match, only a shape at its start can add anything: its kind.
			a := &x.anchors[n]
			if !inMatch || i == last.Start && (a.reader == readShape || a.reader == readJWT) {
				s.read(a, i)
			}
		}
		if inMatch {
			i = last.End - 1
		}
	}
}

func (s *scanner) read(a *anchor, i int) {
	if a.reader == readShape {
		s.shaped(a.shape, i)
		return
	}
	if !hasPrefixFold(s.text[i:], a.text) {
		return
	}
	end := i + len(a.text)
	switch a.reader {
	case readKey:
		s.keyed(i)
	case readURL:
		s.userinfo(end)
	case readDataSource:
		s.dataSource(i)
	case readKeyBlock:
		s.keyBlock(end)
	case readJWT:
		s.jwt(i)
	case readScheme:
		s.schemeToken(i, end)
	case readCommand:
		s.command(a.text, i)
	case readIdentified:
		s.identified(end)
	case readSignature:
		s.signature(i, end)
	}
}

func (s *scanner) add(start, end int, kind string) {
	if start >= end {
		return
	}
	m := Match{start, end, kind}
	s.matches = append(s.matches, m)
	if end > s.furthest.End {
		s.furthest = m
	}
}

// merge orders matches and joins those that overlap. Of two that start
// together the later names the kind: a key is read before its value's shape.
func merge(matches []Match) []Match {
	if len(matches) < 2 {
		return matches
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	merged := matches[:1]
	for _, m := range matches[1:] {
		last := &merged[len(merged)-1]
		if m.Start >= last.End {
			merged = append(merged, m)
			continue
		}
		if m.Start == last.Start {
			last.Kind = m.Kind
		}
		last.End = max(last.End, m.End)
	}
	return merged
}
