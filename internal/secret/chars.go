package secret

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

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
	base64     = alnum | plusSlash | equals
	inert      = dotted | base64 | symbol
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

func skipBlanks(s string, i int) int { return blank.skip(s, i, 64) }

// skipQuote steps over a quote at s[i], with the backslashes that nested JSON
// puts before it. It returns i and 0 if there is none.
func skipQuote(s string, i int) (next int, quote byte) {
	j := i
	for j < i+7 && at(s, j) == '\\' {
		j++
	}
	if c := at(s, j); c == '"' || c == '\'' {
		return j + 1, c
	}
	return i, 0
}

// escapedSpace reports whether s[i:] starts with \n, \r or \t, spelled out.
func escapedSpace(s string, i int) bool { return at(s, i) == '\\' && oneOf(at(s, i+1), "nrt") }

// startsWord reports whether no letter or digit comes before s[i], other than
// as the end of an escape such as \n or %3D.
func startsWord(s string, i int) bool {
	return !alnum.has(at(s, i-1)) || escapedSpace(s, i-2) || at(s, i-3) == '%' ||
		i >= 6 && strings.HasPrefix(s[i-6:], `\u00`)
}

// endsLine reports whether only blanks or a comment follow s[:i] on its line.
func endsLine(s string, i int) bool {
	j := skipBlanks(s, i)
	return oneOf(at(s, j), "\r\n") || j > i && at(s, j) == '#' || escapedSpace(s, j) || at(s, j) == '\\' && escapedSpace(s, j+1)
}

// wordEnd returns the end of the inert word at s[i], of about limit bytes at most.
func wordEnd(s string, i, limit int) int {
	for end := min(len(s), i+limit); i < end; {
		switch c := s[i]; {
		case c == '/' && strings.HasPrefix(s[i:], "/.."):
			return i // this would change which file a path names
		case inert.has(c):
			i++
		case c == '$' && at(s, i+1) == '$' && !oneOf(at(s, i+2), "({["):
			i += 2 // as in pa$$word; it expands to a process id at worst
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(s[i:])
			if !unicode.IsLetter(r) {
				return i
			}
			i += size
		default:
			return i
		}
	}
	return i
}
