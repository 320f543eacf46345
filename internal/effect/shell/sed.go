package shell

import (
	"slices"
	"strings"
)

// readSed finds the files that a sed script reads and writes, and whether it runs commands.
func readSed(c *command) {
	scripts, files := c.values("-e"), c.operands
	if c.has("-i") && len(files) > 0 && files[0] == literal("") { // BSD's empty suffix
		files = files[1:]
	}
	if len(scripts) == 0 && !c.has("-f") && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	switch script, p := join(scripts), (sedParser{c, strings.Join(texts(scripts), "\n")}); {
	case script.around != "" && strings.Trim(script.around, "0123456789,+$;pqd") == "": // only line numbers are unknown
	case script.open:
		c.doubt("its script cannot be known before it runs")
	case !p.parse():
		c.doubt("its script runs a command, or is not one that Remit can follow")
	}
	for _, suffix := range c.values("-i") {
		if !slices.Contains([]string{"", "~", ".bak", ".backup", ".old", ".orig", ".tmp"}, suffix.text) {
			c.doubt("the suffix of its backups could name any file")
		}
	}
	r := role("read")
	if c.has("-i") {
		r = "edit"
	}
	for _, file := range files {
		c.assign(r, file)
	}
}

type sedParser struct {
	*command
	rest string
}

func (p *sedParser) skip(chars string) { p.rest = strings.TrimLeft(p.rest, chars) }

func (p *sedParser) line() (line string) {
	line, p.rest, _ = strings.Cut(p.rest, "\n")
	return strings.TrimLeft(line, " \t")
}

func (p *sedParser) parse() bool {
	// Programs differ on where a label or appended text ends, which matters only if a line is continued.
	if strings.Contains(p.rest, "\\\n") && strings.Contains(p.rest, ";") {
		return false
	}
	for {
		if p.skip(" \t\n;"); p.rest == "" {
			return true
		}
		if !p.addresses() || p.rest == "" || !p.instruction() {
			return false
		}
	}
}

func (p *sedParser) addresses() bool {
	for {
		p.skip("0123456789$,~+! \t")
		switch {
		case strings.HasPrefix(p.rest, "/"):
		case strings.HasPrefix(p.rest, `\`):
			p.rest = p.rest[1:]
		default:
			return true
		}
		if _, ok := p.expression(true); !ok {
			return false
		}
		p.skip("IM")
	}
}

func (p *sedParser) instruction() bool {
	letter := p.rest[0]
	p.rest = p.rest[1:]
	switch letter {
	case '{', '}', '=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z':
	case 'l', 'q', 'Q':
		p.skip(" 0123456789")
	case '#':
		p.line()
	case ':', 'b', 't', 'T':
		p.skip(" \t")
		p.rest = strings.TrimLeftFunc(p.rest, func(r rune) bool { return !strings.ContainsRune(" \t\n;}#", r) })
	case 'a', 'i', 'c':
		for line := p.line(); (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1; {
			line = p.line()
		}
	case 'r', 'R':
		p.assign("read", literal(p.line()))
	case 'w', 'W':
		p.assign("write", literal(p.line()))
	case 's':
		delimiter, ok := p.expression(true)
		if ok = ok && p.until(delimiter, false); ok {
			p.skip("gpiImM0123456789") // what is left, such as w or e, reads as the instruction of that name
		}
		return ok
	case 'y':
		delimiter, ok := p.expression(false)
		return ok && p.until(delimiter, false)
	default:
		return false
	}
	return true
}

// expression passes over a delimiter, a regular expression or a list of characters, and the delimiter again.
func (p *sedParser) expression(brackets bool) (delimiter byte, ok bool) {
	if p.rest == "" || strings.IndexByte("\\\n[]", p.rest[0]) >= 0 || p.rest[0] >= 0x80 {
		return 0, false
	}
	delimiter, p.rest = p.rest[0], p.rest[1:]
	return delimiter, p.until(delimiter, brackets)
}

func (p *sedParser) until(delimiter byte, brackets bool) bool {
	for i := 0; i < len(p.rest) && p.rest[i] != '\n'; i++ {
		switch char := p.rest[i]; {
		case char == delimiter:
			p.rest = p.rest[i+1:]
			return true
		case char == '\\':
			i++
		case char == '[' && brackets:
			n := bracketLength(p.rest[i:])
			if n == 0 {
				return false
			}
			i += n - 1
		}
	}
	return false
}

// bracketLength measures the bracket expression that starts some text, or returns 0 if it does not end.
func bracketLength(text string) int {
	i := len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[1:], "^"), "]"))
	for ; i < len(text) && text[i] != '\n'; i++ {
		switch rest := text[i:]; {
		case rest[0] == ']':
			return i + 1
		case len(rest) > 1 && rest[0] == '[' && strings.IndexByte(":.=", rest[1]) >= 0:
			end := strings.Index(rest[2:], rest[1:2]+"]")
			if end < 0 {
				return 0
			}
			i += end + 3
		}
	}
	return 0
}
