package secret

import "strings"

// A charset is a set of ASCII bytes, as a union of the classes below.
type charset uint16

const (
	digit charset = 1 << iota
	hexLetter
	lower
	upper
	dash
	underscore
	dot
	plusSlash
	equals
	symbol // other punctuation that means nothing to a shell inside a word
	blank

	letter     = lower | upper
	alnum      = letter | digit
	hex        = digit | hexLetter
	identifier = alnum | underscore
	urlSafe    = identifier | dash
	dotted     = urlSafe | dot
	base64Text = alnum | plusSlash | equals
	inert      = dotted | base64Text | symbol
)

var classes = [256]charset{
	'0': digit, digit, digit, digit, digit, digit, digit, digit, digit, digit,
	'A': upper | hexLetter, upper | hexLetter, upper | hexLetter, upper | hexLetter, upper | hexLetter, upper | hexLetter,
	'G': upper, upper, upper, upper, upper, upper, upper, upper, upper, upper,
	'Q': upper, upper, upper, upper, upper, upper, upper, upper, upper, upper,
	'a': lower | hexLetter, lower | hexLetter, lower | hexLetter, lower | hexLetter, lower | hexLetter, lower | hexLetter,
	'g': lower, lower, lower, lower, lower, lower, lower, lower, lower, lower,
	'q': lower, lower, lower, lower, lower, lower, lower, lower, lower, lower,
	'-': dash, '_': underscore, '.': dot, '+': plusSlash, '/': plusSlash, '=': equals,
	'!': symbol, '@': symbol, '#': symbol, '%': symbol, '^': symbol, '*': symbol, '?': symbol, ':': symbol, '~': symbol,
	' ': blank, '\t': blank,
}

func (set charset) has(c byte) bool { return classes[c]&set != 0 }

// all reports whether every byte of s is in the set.
func (set charset) all(s string) bool { return set.skip(s, 0, len(s)) == len(s) }

// skip returns the end of the run that starts at s[i], of at most limit bytes.
func (set charset) skip(s string, i, limit int) int {
	for end := min(len(s), i+limit); i < end && set.has(s[i]); {
		i++
	}
	return i
}

// skipBack returns the start of the run that ends before s[i], of at most limit bytes.
func (set charset) skipBack(s string, i, limit int) int {
	for start := max(0, i-limit); i > start && set.has(s[i-1]); {
		i--
	}
	return i
}

// classesOf returns the classes that occur in s.
func classesOf(s string) (set charset) {
	for i := range len(s) {
		set |= classes[s[i]]
	}
	return set
}

// at returns s[i], or a newline outside s: a text starts and ends as a line does.
func at(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return '\n'
	}
	return s[i]
}

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

func toLower(c byte) byte {
	if upper.has(c) {
		return c | 0x20
	}
	return c
}

// hasPrefixFold reports whether s starts with a lower-case prefix, in any case.
func hasPrefixFold(s, prefix string) bool {
	if len(s) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if toLower(s[i]) != prefix[i] {
			return false
		}
	}
	return true
}

func containsFold(s, lowered string) bool {
	for i := range len(s) {
		if hasPrefixFold(s[i:], lowered) {
			return true
		}
	}
	return false
}
