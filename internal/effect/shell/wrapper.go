package shell

import (
	"slices"
	"strings"
)

// nest makes words the command that this one runs.
func (c *command) nest(words []word) {
	if len(words) > 0 {
		c.uses = append(c.uses, use{"command", words[0], words})
	}
}

// readEnvironment handles env and sudo, which take NAME=value before their command.
func readEnvironment(c *command) {
	words := c.operands
	for ; len(words) > 0 && strings.Contains(words[0].known(), "=") && !words[0].many; words = words[1:] {
		name, _, _ := strings.Cut(words[0].text, "=")
		c.checkAssignment(name, words[0].from(len(name)+1), true)
	}
	for _, name := range c.values("--unset") {
		c.checkAssignment(name.text, literal(""), name.open)
	}
	if len(words) == 0 && c.path[0] == "env" {
		c.direct(`does read credential "prints the whole environment"`)
	}
	c.nest(words)
}

// readWatch joins the words into text for a shell, as watch does.
func readWatch(c *command) {
	if c.has("--exec") {
		c.nest(c.operands)
	} else {
		c.assign("shell", join(c.operands))
	}
}

// readShell decides where a shell takes its commands from.
func readShell(c *command) {
	switch {
	case c.has("-c"):
		c.direct("operands shell text...")
	case len(c.operands) == 0 || c.has("-s") || c.operands[0].text == "-" || isStream(c.operands[0].text):
		c.direct("stdin shell")
	case c.has("-n") && !c.has("-i"):
		c.direct("operands read text...")
		c.direct(`does read "checks the syntax of {1}"`)
	default:
		c.direct("operands script text...")
		c.direct(`does execute "runs the script {1}"`)
	}
	if len(c.operands) > 0 && strings.HasPrefix(c.operands[0].text, "+") {
		c.doubt("Remit does not know the option " + brief(c.operands[0].text, 60))
	}
}

func readXargs(c *command) {
	words := c.operands
	if len(words) == 0 {
		words = literals([]string{"echo"})
	}
	in := c.input
	c.input = stream{}
	item := word{text: "{}", open: true, many: true, origin: in.origin, shape: in.shape}
	// Another delimiter, or another source, makes other items than the lines that were piped.
	if c.has("-a") || slices.ContainsFunc(c.values("-d"), func(w word) bool { return w.text != `\n` && w.text != "\n" }) {
		in, item.origin, item.shape = stream{}, nil, anything
	}
	switch markers := c.values("-I", "-i"); {
	case c.has("-I", "-i"):
		marker := literal("{}")
		if len(markers) > 0 {
			marker = markers[len(markers)-1]
		}
		if marker.open || marker.text == "" || len(markers) > 1 || c.has("-L", "-l", "-n") {
			c.doubt("Remit cannot tell where its input would go")
		}
		item.many = false
		c.nest(substituted(words, marker.text, item))
	case in.known && !c.has("-0", "-d", "-n", "-L", "-l", "-s", "-E") && !strings.ContainsAny(in.text, "'\"\\\r\v\f"):
		c.nest(slices.Concat(words, literals(strings.FieldsFunc(in.text, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }))))
	default:
		c.nest(append(slices.Clip(words), item))
		c.input.text = in.text
	}
}

// substituted puts an item where a marker stands among words.
func substituted(words []word, marker string, item word) []word {
	words = slices.Clone(words)
	for i, w := range words {
		if w == literal(marker) {
			words[i] = item
		} else if at := strings.Index(w.text, marker); at >= 0 || w.open {
			words[i] = word{text: w.text, open: true, many: w.many, fixed: max(min(at, len(w.known())), 0)}
		}
	}
	return words
}
