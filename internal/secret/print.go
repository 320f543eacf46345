package secret

import (
	"encoding/binary"
	"slices"
	"strings"
)

// A fingerprint covers at least minPrinted bytes of a secret and at most maxPrinted.
const (
	minPrinted = 6
	maxPrinted = 256
)

// A Print is a keyed fingerprint. It finds a secret inside other text, and cannot give the secret back.
// Prints are stored, so their JSON form lasts.
type Print struct {
	Digest string `json:"digest"`
	Start  uint32 `json:"start"` // a hash of the first bytes, which rules out nearly every position at once
	Length int    `json:"length"`
	// Word is set for a secret of only letters or only digits, which counts only where it stands alone.
	Word bool `json:"word,omitempty"`
}

// A Printer makes fingerprints under one key.
type Printer struct {
	digest     func(parts ...[]byte) string
	multiplier uint64
}

// NewPrinter returns a printer for a keyed hash function, whose digests are at least 32 characters long.
func NewPrinter(digest func(parts ...[]byte) string) Printer {
	seed := []byte(digest([]byte("fingerprint start")))
	return Printer{digest: digest, multiplier: binary.BigEndian.Uint64(seed)*binary.BigEndian.Uint64(seed[8:]) | 1}
}

// Print fingerprints a secret, unless it is so short or so common that it would turn up in innocent text.
func (p Printer) Print(value string) (Print, bool) {
	if len(value) < minPrinted || isStock(value) {
		return Print{}, false
	}
	value = value[:min(len(value), maxPrinted)]
	return Print{Digest: p.digestOf(value), Start: p.start(value), Length: len(value), Word: letter.all(value) || digit.all(value)}, true
}

func (p Printer) digestOf(value string) string {
	return p.digest([]byte("fingerprint"), []byte(value))[:32]
}

func (p Printer) start(text string) uint32 {
	var first uint64
	for i := range minPrinted {
		first = first<<8 | uint64(text[i])
	}
	return uint32(first * p.multiplier >> 32)
}

// isStock reports whether a password is one that development set-ups ship with, and that is also an everyday word.
func isStock(value string) bool {
	switch strings.ToLower(value) {
	case "password", "secret", "postgres", "postgresql", "mariadb", "mongodb", "rabbitmq", "elastic", "grafana", "keycloak",
		"wordpress", "laravel", "django", "docker", "ubuntu", "vagrant", "airflow", "development", "developer", "testing",
		"staging", "production", "localhost", "default", "database", "administrator", "123456", "12345678":
		return true
	}
	return false
}

// An Index finds fingerprinted secrets. It is safe for concurrent use.
type Index struct {
	printer  Printer
	filter   [1 << 10]uint64  // a bit for the top half of each Start
	lengths  map[uint32][]int // by Start
	prints   map[string]Print // by Digest
	shortest int
}

// A Hit is a stretch of text that holds a fingerprinted secret, plainly or encoded.
type Hit struct {
	Digest     string
	Start, End int
	// Tight is set where the stretch holds nothing legible but the secret, so that masking it hides nothing else.
	Tight bool
}

// Index prepares to search for prints that this printer made.
func (p Printer) Index(prints []Print) *Index {
	x := &Index{printer: p, lengths: map[uint32][]int{}, prints: map[string]Print{}, shortest: maxPrinted}
	for _, one := range prints {
		x.filter[one.Start>>22] |= 1 << (one.Start >> 16 & 63)
		x.prints[one.Digest], x.shortest = one, min(x.shortest, one.Length)
		if !slices.Contains(x.lengths[one.Start], one.Length) {
			x.lengths[one.Start] = append(x.lengths[one.Start], one.Length)
		}
	}
	return x
}

// Find returns the secrets in text: as they are, quoted or escaped, or under up to two layers of base64, hex and URL encoding.
func (x *Index) Find(text string) []Hit {
	const layers = 2
	if len(x.prints) == 0 {
		return nil
	}
	hits, seen := x.find(text, layers), map[Hit]bool{}
	for _, hit := range hits {
		seen[hit] = true
	}
	eachSpelling(text, func(s spelling) {
		for _, hit := range x.find(s.text, layers-1) {
			if hit.Start, hit.End = s.starts[hit.Start], s.ends[hit.End-1]; !seen[hit] {
				seen[hit], hits = true, append(hits, hit)
			}
		}
	})
	return hits
}

func (x *Index) find(text string, layers int) []Hit {
	hits := x.findPlain(text)
	if layers == 0 {
		return hits
	}
	eachDecoding(text, x.shortest, func(start, end int, decoded string) {
		for _, hit := range x.find(decoded, layers-1) {
			hits = append(hits, Hit{Digest: hit.Digest, Start: start, End: end, Tight: alnum.all(text[start:end])})
		}
	})
	return hits
}

func (x *Index) findPlain(text string) (hits []Hit) {
	for i := 0; i+minPrinted <= len(text); i++ {
		start := x.printer.start(text[i:])
		if x.filter[start>>22]&(1<<(start>>16&63)) == 0 {
			continue
		}
		for _, length := range x.lengths[start] {
			end := i + length
			if end > len(text) {
				continue
			}
			found, ok := x.prints[x.printer.digestOf(text[i:end])]
			if !ok || found.Word && (!startsWord(text, i) || alnum.has(at(text, end))) {
				continue
			}
			if length == maxPrinted { // the secret may go on
				end = inert.skip(text, end, 16*maxPrinted)
			}
			hits = append(hits, Hit{Digest: found.Digest, Start: i, End: end, Tight: true})
		}
	}
	return hits
}
