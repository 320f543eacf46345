package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
)

// printed describes the command's output from its entry.
func (c *command) printed() stream {
	out := stream{present: true}
	switch c.prints {
	case "paths":
		out.origin = c.foundFiles()
	case "lines":
		if len(c.used("read", "search")) == 0 {
			out.origin, out.shape = c.input.origin, c.input.shape
		}
	case "number":
		out.shape = number
	case "word":
		// Some commands repeat an operand that they do not understand.
		if !slices.ContainsFunc(c.operands, func(w word) bool { return w.open || w.isFlag() || strings.ContainsAny(w.text, " \t\n*?[") }) {
			out.shape = plain
		}
	case "repository":
		if root, ok := c.repository(); ok {
			return knownStream(root)
		}
	}
	return out
}

func readEcho(c *command) {
	words := c.operands
	for len(words) > 0 && words[0].isFlag() && strings.Trim(words[0].text, "-neE") == "" {
		words = words[1:]
	}
	line := join(words)
	c.output = stream{present: true, text: line.text + "\n", origin: line.origin}
	// Shells differ on options and backslashes.
	c.output.known = !line.open && len(words) == len(c.operands) && !strings.Contains(line.text, `\`) && !strings.HasPrefix(line.text, "-")
}

func readPrintf(c *command) {
	if len(c.operands) == 0 {
		return
	}
	format, line := c.operands[0], join(c.operands[1:])
	c.checkConversions(format.text, c.operands[1:])
	switch {
	case format.open && len(c.operands) > 1:
		c.doubt("the format cannot be known before it runs, and could set a variable")
	case len(c.operands) == 2 && (format.text == "%s" || format.text == `%s\n`):
		c.output = stream{present: true, known: !line.open, text: line.text + strings.Repeat("\n", len(format.text)/4)}
	default:
		text := strings.ReplaceAll(format.text, `\n`, "\n")
		c.output = stream{present: true, known: !format.open && !strings.ContainsAny(text, `%\`), text: text}
		if !c.output.known {
			c.output.text += " " + line.text
		}
	}
}

func (c *command) checkConversions(format string, arguments []word) {
	var letters []byte
	for _, conversion := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
		letter := (strings.TrimLeft(conversion, "0123456789.-+ #'hlLjzt") + "s")[0]
		if letters = append(letters, letter); letter == 'n' || letter == '*' || letter == '$' {
			c.doubt("its format can set or evaluate a variable")
		}
	}
	numeric := func(letter byte) bool { return strings.IndexByte("sbcq", letter) < 0 }
	if !slices.ContainsFunc(letters, numeric) {
		return
	}
	for i, w := range arguments {
		if w.many || numeric(letters[i%len(letters)]) {
			c.requireNumbers(w)
		}
	}
}

func readPwd(c *command) {
	if !c.state.lost && c.state.dir != "" && !c.has("-P") {
		c.output = knownStream(c.state.dir + "\n")
	}
}

func readCat(c *command) {
	if len(c.words) == 1 && c.input.present {
		c.output = c.input
	}
}

// readPathPart works out what dirname and basename print.
func readPathPart(c *command) {
	if len(c.words) != 2 || len(c.operands) != 1 || c.operands[0].open || strings.Trim(c.operands[0].text, "/") == "" {
		return
	}
	dir, base := path.Split(strings.TrimRight(c.operands[0].text, "/"))
	if c.path[0] == "dirname" {
		base = cmp.Or(strings.TrimRight(dir, "/"), dir, ".")
	}
	c.output = knownStream(base + "\n")
}

// readWhich lets the path of an installed program be read, as in file "$(which go)".
func readWhich(c *command) {
	if len(c.operands) != 1 || c.operands[0].open || target.IsCredential(c.operands[0].text) ||
		strings.ContainsFunc(c.operands[0].text, func(r rune) bool { return r != '-' && (r > 0x7f || !isWordByte(byte(r))) }) {
		return
	}
	read := call.NewAction(aars.Read)
	read.Phrase = "reads the program " + brief(c.operands[0].text, 60)
	c.output = stream{present: true, origin: &origin{dir: c.state.dir, dotted: true, searched: &read}}
}

// repository finds the root of the git repository that the working folder is in.
func (c *command) repository() (root string, found bool) {
	place, known := c.locate(c.state, literal("."))
	if !known || place.Info == nil {
		return "", false
	}
	for root = place.Paths[0]; strings.Contains(root[1:], "/"); root = path.Dir(root) {
		if _, err := c.scope.FS.Lstat(root + "/.git"); err == nil {
			return root, true
		}
	}
	return place.Paths[0], true
}
