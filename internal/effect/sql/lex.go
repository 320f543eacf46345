package sql

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A lexer cuts a text into statements as one dialect would.
type lexer struct {
	dialect dialect
	rest    string
	doubt   string // why the text may mean something other than its tokens
	// lastStatement is how many bytes follow the last semicolon that has anything after it.
	lastStatement int

	tokens     tokens // of the current statement
	open       []int  // its unclosed parentheses
	broken     bool   // it is plainly a syntax error, so that none of it runs
	routine    bool   // it defines or runs a body of code
	glued      bool
	midLine    bool
	escaping   bool // the last token was E'…', which a further string continues
	executable bool // inside /*! */
}

func newLexer(text string, d dialect) *lexer {
	last := strings.LastIndexByte(strings.TrimRight(text, "; \t\r\n"), ';')
	return &lexer{dialect: d, rest: text, lastStatement: len(text) - last - 1, tokens: make(tokens, 0, min(len(text)/3, 256))}
}

// statement reads up to the next semicolon. Its tokens are valid until the next call.
func (l *lexer) statement() (ts tokens, wellFormed bool) {
	l.tokens, l.open, l.broken, l.routine = l.tokens[:0], l.open[:0], false, false
	for l.rest != "" && !l.terminator() {
		if n := l.blank(); n > 0 {
			l.midLine = l.midLine && l.rest[0] != '\n'
			l.rest, l.glued = l.rest[n:], false
		} else if !l.quote() {
			l.plain()
		}
	}
	return l.tokens, !l.broken && len(l.open) == 0
}

// terminator consumes a semicolon, or what a client takes for one.
func (l *lexer) terminator() bool {
	switch s := l.rest; {
	case s[0] == ';':
		l.rest = s[1:]
	case strings.HasPrefix(s, `\G`) && endsLine(s[2:]),
		!l.midLine && l.dialect.has(transact) && len(s) > 1 && strings.EqualFold(s[:2], "go") && endsLine(s[2:]):
		l.rest = s[2:]
	default:
		return false
	}
	return true
}

func endsLine(s string) bool {
	s = strings.TrimLeft(strings.TrimPrefix(s, ";"), " \t\r")
	return s == "" || s[0] == '\n'
}

// blank returns the length of the space or comment that comes next.
func (l *lexer) blank() int {
	switch s, d := l.rest, l.dialect; {
	case isSpace(s[0]):
		return 1
	case strings.HasPrefix(s, "--") && (!d.has(spacedDashes) || len(s) == 2 || s[2] <= ' ' || s[2] == 0x7f || len(l.tokens) == 0),
		s[0] == '#' && d.has(hashComments),
		strings.HasPrefix(s, "//") && d.has(slashComments):
		ends := "\n"
		if d.has(returnEndsComment) {
			ends = "\r\n"
		}
		if n := strings.IndexAny(s, ends); n >= 0 {
			return n
		}
		return len(s)
	case strings.HasPrefix(s, "/*"):
		return l.blockComment()
	case l.executable && strings.HasPrefix(s, "*/"):
		l.executable = false
		return 2
	}
	return 0
}

func (l *lexer) blockComment() int {
	s := l.rest
	if code, ok := strings.CutPrefix(strings.TrimPrefix(s[2:], "M"), "!"); ok && l.dialect.has(executableComments) {
		code = strings.TrimLeft(code, digits)
		// Whether each such comment runs depends on the server's version, so there are too many readings to try.
		if body, _, _ := strings.Cut(code[:min(len(code), 40)], "*/"); !known()["hints"][lower(strings.TrimSpace(body))] {
			l.doubt = "MySQL runs what is in a /*! */ comment"
		}
		l.executable = true
		return len(s) - len(code)
	}
	for i, depth := 2, 1; i+1 < len(s); i++ {
		switch pair := s[i : i+2]; {
		case pair == "*/":
			if depth--; depth == 0 {
				return i + 2
			}
			i++
		case pair == "/*" && l.dialect.has(nestedComments):
			depth++
			i++
		}
	}
	return len(s) // SQLite lets a comment run to the end
}

// emit adds a token that takes up the next n bytes.
func (l *lexer) emit(k kind, text, key string, n int) {
	l.tokens = append(l.tokens, token{kind: k, text: text, key: key, glued: l.glued})
	l.rest, l.glued, l.midLine, l.escaping = l.rest[n:], true, true, false
}

func (l *lexer) last() token { return l.tokens.at(len(l.tokens) - 1) }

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
		l.broken = l.broken || l.dialect.has(transact) && tail[0] == '$'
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
	l.broken = l.broken || !named
	l.emit(word, s[:n], "", n)
}

func (l *lexer) symbol() {
	s := l.rest
	switch c := s[0]; {
	case c == '(':
		l.open = append(l.open, len(l.tokens))
	case c == ')' && len(l.open) > 0:
		start := l.open[len(l.open)-1]
		l.open, l.tokens[start].inner = l.open[:len(l.open)-1], int32(len(l.tokens)-start-1)
	case c == ')', c == '`',
		c == '[' && l.last().is("from", "into", "update", "table", "."),
		c == '[' && l.last().key == "join" && l.tokens.at(len(l.tokens)-2).key != "array",
		(c == '#' || c == '/') && len(l.tokens) == 0,
		strings.HasPrefix(s, "*/") && !strings.HasPrefix(s, "*/*") && !strings.HasPrefix(s, "*//"):
		l.broken = true
	case c == '\\':
		l.backslash()
	case c < ' ', c == 0x7f:
		l.doubt = "it has a control character"
	}
	l.emit(symbol, s[:1], s[:1], 1)
}

// backslash judges one outside quotes. Another dialect's \' is an error, but a client may skip the rest of that line
// and find further statements below it.
func (l *lexer) backslash() {
	escapesQuote := strings.HasPrefix(l.rest, `\'`) || strings.HasPrefix(l.rest, `\"`)
	if escapesQuote && len(l.rest) <= l.lastStatement {
		l.broken = true
	} else {
		l.doubt = "a backslash starts one of the client's own commands"
	}
}

const digits = "0123456789"

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isLetter(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= utf8.RuneSelf
}
