package sql

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// plain reads a token that has no quotes.
func (l *lexer) plain() {
	switch c := l.rest[0]; {
	case l.dialect.has(tclVariables) && strings.IndexByte("$@:#", c) >= 0:
		l.tclVariable()
	case isDigit(c), c == '$':
		l.number()
	case l.inWord(c):
		l.word(l.wordEnd(0))
	default:
		l.symbol()
	}
}

func (l *lexer) inWord(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '$' || (c == '#' || c == '@') && l.dialect.has(transact)
}

func (l *lexer) wordEnd(i int) int {
	for i < len(l.rest) && l.inWord(l.rest[i]) {
		i++
	}
	return i
}

func (l *lexer) word(n int) {
	text := l.rest[:n]
	for _, r := range text {
		if r >= utf8.RuneSelf && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			l.doubt = "it has a character that some servers take for a space"
		}
	}
	key := lower(text)
	switch first := l.tokens.at(0); {
	case key == "do" && len(l.tokens) == 0, (key == "function" || key == "procedure") && first.key == "create" && len(l.tokens) < 4:
		l.routine = true
	case l.glued && l.last().key == "." && l.last().glued:
		key = "" // part of a name, as in t.from
	}
	l.emit(word, text, key, n)
}

// number reads a number, a parameter such as $1, or a name that starts like one of them.
func (l *lexer) number() {
	s := l.rest
	n := len(s) - len(strings.TrimLeft(strings.TrimPrefix(s, "$"), digits))
	if strings.HasPrefix(s[n:], ".") {
		n++
	}
	end := l.wordEnd(n)
	tail := lower(strings.TrimLeft(s[n:end], digits))
	switch {
	case tail == "" && s[0] != '$':
		l.emit(number, s[:end], "", end)
		return
	case s[:n] == "$" && strings.Contains(tail, "$") && !isDigit(s[1]): // another dialect's dollar quote
		l.broken = l.broken || len(l.tokens) == 0 || l.dialect.has(transact) && tail[0] == '$'
	case strings.Contains(tail, "$"), tail != "" && strings.HasPrefix(s[end:], "'"), endsInKeyword(tail):
		l.doubt = "servers disagree on where a number in it ends"
	}
	l.word(end)
}

// endsInKeyword reports whether a server that reads 1into as two tokens would find a keyword that matters.
func endsInKeyword(s string) bool {
	for i := max(0, len(s)-12); i < len(s); i++ {
		if t := (token{key: s[i:]}); (i == 0 || s[i-1] != '_') && (t.in("run on") || t.in("clauses")) {
			return true
		}
	}
	return false
}

// tclVariable reads one of SQLite's parameters, whose parenthesis hides quotes and semicolons.
func (l *lexer) tclVariable() {
	s, n := l.rest, l.wordEnd(1)
	for strings.HasPrefix(s[n:], "::") {
		n = l.wordEnd(n + 2)
	}
	named := strings.Trim(s[1:n], ":") != ""
	if named && strings.HasPrefix(s[n:], "(") {
		for n < len(s) && s[n] != ')' && !isSpace(s[n]) {
			n++
		}
		if named = strings.HasPrefix(s[n:], ")"); named {
			n++
		}
	}
	l.broken = l.broken || !named || len(l.tokens) == 0 && s[0] != ':'
	l.emit(word, s[:n], "", n)
}
