package sql

import "strings"

// quote reads a string or a quoted name, if one comes next.
func (l *lexer) quote() bool {
	switch s, d := l.rest, l.dialect; {
	case d.has(tripleQuotes) && (strings.HasPrefix(s, "'''") || strings.HasPrefix(s, `"""`)):
		l.enclosed(literal, 3, s[:3], escapes)
	case s[0] == '\'':
		continued := l.escaping
		l.enclosed(literal, 1, "'", doubles|escapesIf(continued || d.has(stringEscapes)))
		l.escaping = continued
	case s[0] == '"':
		l.enclosed(quotedName, 1, `"`, doubles|escapesIf(d.has(doubleEscapes)))
	case s[0] == '`' && d.has(backticks):
		l.enclosed(quotedName, 1, "`", doubles|escapesIf(d.has(backtickEscapes)))
	case s[0] == '[' && d.has(brackets) && d.has(transact):
		l.enclosed(quotedName, 1, "]", doubles)
	case s[0] == '[' && d.has(brackets):
		l.enclosed(quotedName, 1, "]", 0)
	case s[0] == '$':
		return l.dollarQuote()
	case s[0]|0x20 == 'e' && d.has(prefixEscapes) && strings.HasPrefix(s[1:], "'"):
		l.enclosed(literal, 2, "'", doubles|escapes)
		l.escaping = true
	case s[0]|0x20 == 'u' && strings.HasPrefix(s[1:], `&"`):
		l.doubt = `a name is spelt with U&"" escapes`
		return false
	default:
		return d.has(alternativeQuotes) && l.alternativeQuote()
	}
	return true
}

// A quoting says how the closing quote can be written inside.
type quoting uint8

const (
	doubles quoting = 1 << iota
	escapes
)

func escapesIf(on bool) quoting {
	if on {
		return escapes
	}
	return 0
}

// enclosed reads a token whose contents run from start to the closing quote.
func (l *lexer) enclosed(k kind, start int, closing string, q quoting) {
	s := l.rest
	for i := start; i < len(s); i++ {
		switch {
		case s[i] == '\\' && q&escapes != 0:
			if k == quotedName && l.dialect.has(backtickEscapes) && i+1 < len(s) && strings.IndexByte("xXuU01", s[i+1]) >= 0 {
				l.doubt = "a name may be spelt with escapes"
			}
			i++
		case s[i] != closing[0] || !strings.HasPrefix(s[i:], closing):
		case q&doubles != 0 && strings.HasPrefix(s[i+1:], closing):
			i++
		default:
			text := s[start:i]
			if q&doubles != 0 {
				text = strings.ReplaceAll(text, closing+closing, closing)
			}
			l.emit(k, text, "", i+len(closing))
			return
		}
	}
	l.broken = true
	l.emit(k, "", "", len(s))
}

func (l *lexer) dollarQuote() bool {
	s, n := l.rest, 1
	for n < len(s) && (isLetter(s[n]) || n > 1 && isDigit(s[n])) {
		n++
	}
	// A routine's body in dollar quotes can only be meant as one, whatever the dialect.
	allowed := l.dialect.has(taggedDollars) || n == 1 && l.dialect.has(dollarQuotes) || l.routine && l.last().is("as", "do", "plpgsql")
	if !allowed || !strings.HasPrefix(s[n:], "$") {
		return false
	}
	l.enclosed(literal, n+1, s[:n+1], 0)
	return true
}

// alternativeQuote reads Oracle's q'[…]', in which any character can stand for the brackets.
func (l *lexer) alternativeQuote() bool {
	s, n := l.rest, 0
	if s[0]|0x20 == 'n' {
		n++
	}
	if len(s) < n+3 || s[n]|0x20 != 'q' || s[n+1] != '\'' {
		return false
	}
	closing := s[n+2 : n+3]
	if i := strings.Index("[({<", closing); i >= 0 {
		closing = "])}>"[i : i+1]
	}
	l.enclosed(literal, n+3, closing+"'", 0)
	return true
}
