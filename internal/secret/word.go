package secret

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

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
		case c == '@' && startsWithHost(s[i+1:]):
			return i // this would change where a command connects
		case inert.has(c):
			i++
		case c == '\\' && at(s, i+1) == '/' && at(s, i+2) != '.':
			i += 2 // a slash, in JSON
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

// startsWithHost reports whether s starts like a domain name or an IP address.
func startsWithHost(s string) bool {
	end := (lower | digit | dash).skip(s, 0, 63)
	return end > 0 && at(s, end) == '.' && alnum.has(at(s, end+1))
}

// startsLine reports whether only a margin comes before s[i] on its line:
// indentation, a list's dash, a diff's plus or a line number.
func startsLine(s string, i int) bool {
	const margin = blank | dash | digit
	i = margin.skipBack(s, i, 64)
	before := strings.TrimSuffix(strings.TrimSuffix(s[:i], "+"), "→")
	i = margin.skipBack(s, len(before), 16)
	return oneOf(at(s, i-1), "\r\n") || escapedSpace(s, i-2) || s[:i] == "\ufeff"
}
