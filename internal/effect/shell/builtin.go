package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// folderStack is the variable in which pushd's folders are kept. No script can name it.
const folderStack = "pushd stack"

func (c *command) leaves(s *state) { c.outcome = &outcome{ok: worlds{s}, failed: worlds{s}} }

func readCd(c *command) {
	s, to := c.state, c.home()
	stack, _ := s.get(folderStack)
	here := word{text: cmp.Or(s.dir, "."), open: s.lost}
	switch {
	case c.path[0] == "popd" && len(stack) > 0 && len(c.operands) == 0:
		s, to = s.with(folderStack, stack[:len(stack)-1]...), stack[len(stack)-1]
	case c.path[0] == "popd", len(c.operands) > 1, len(c.operands) == 0 && c.path[0] == "pushd",
		len(c.operands) == 1 && strings.HasPrefix(c.operands[0].text, "+"):
		s, to = s.forget(folderStack), unknownWord("")
	case len(c.operands) == 1 && c.operands[0] == literal("-"):
		if old, _ := s.get("OLDPWD"); len(old) == 1 {
			to = old[0]
		} else {
			to = unknownWord("")
		}
	case len(c.operands) == 1:
		to = c.operands[0]
	}
	if c.path[0] == "pushd" {
		s = s.with(folderStack, append(slices.Clip(stack[max(len(stack)-maxNesting, 0):]), here)...)
	}
	c.outcome = c.changeFolder(s.with("OLDPWD", here), to)
}

func (c *command) changeFolder(s *state, to word) *outcome {
	name, known := c.pathOf(s, to)
	result := &outcome{ok: worlds{s.in(path.Clean(name), known && len(name) < 4096)}, failed: worlds{c.state}}
	if !known || c.scope.FS == nil {
		return result
	}
	// After a link, .. leads to one folder by its spelling and to another on the disk.
	if c.has("-P") || strings.Contains(name, "..") {
		for _, physical := range c.scope.Resolve(name).Paths {
			result.ok = result.ok.union(worlds{s.in(physical, true)})
		}
	}
	if info, err := c.scope.FS.Lstat(name + "/."); err == nil && info.IsDir() && !c.changed {
		// It cannot fail, except that sh has only cd, and there popd stays where it is too.
		if result.failed = nil; c.path[0] != "cd" {
			result.failed = worlds{s}
		}
	}
	return result
}

// readExit ends the shell, so that what follows need not be judged in this state.
func readExit(c *command) {
	c.requireNumbers(c.operands...)
	c.outcome = &outcome{}
}

// requireNumbers is for the operands that zsh evaluates as arithmetic.
func (c *command) requireNumbers(words ...word) {
	for _, w := range words {
		if !w.isNumber() && (w.open || strings.Trim(w.text, "0123456789.+-") != "") {
			c.doubt("arithmetic on " + brief(w.text, 60) + ", which is not known to be a number, can run commands")
		}
	}
}

// readJump handles break, continue and return. Outside a loop or function they fail and the script goes on.
func readJump(c *command) {
	c.requireNumbers(c.operands...)
	c.jumps = c.jumps.union(worlds{c.state})
	c.leaves(c.state)
}

// readBuiltin handles command and builtin, whose command may change this shell.
func readBuiltin(c *command) {
	if c.has("-v") && !c.has("-V") {
		readWhich(c)
	} else if len(c.operands) > 0 && !c.has("-V") {
		inner := c.run(c.state, c.operands, c.input)
		if c.output = inner.output; inner.outcome != nil { // not every shell lets it
			result := inner.outcome.union(either(c.state))
			c.outcome = &result
		}
	}
}

func readExec(c *command) {
	if len(c.operands) == 0 && c.input.present {
		c.doubt("it changes what later commands read")
	}
}

func readEval(c *command) {
	result := c.runText(c.state, join(c.operands))
	c.outcome = &result
}

// readSource forgets everything, since the script can change anything in the shell.
func readSource(c *command) {
	c.outcome = &outcome{ok: worlds{c.state.child(nil)}, failed: worlds{c.state.child(nil)}}
}

func readTrap(c *command) {
	if len(c.operands) < 2 || c.operands[0] == literal("-") || c.operands[0] == literal("") {
		return
	}
	c.doubt("it leaves a command to run at some other time")
	c.runText(c.state, c.operands[0])
}

func readRead(c *command) {
	names := append(slices.Clone(c.operands), c.values("-a")...)
	if len(names) == 0 {
		names = literals([]string{"REPLY"})
	}
	s := c.state
	for _, name := range names {
		s = c.unsettle(s, name)
	}
	if in := c.input; len(c.operands) == 1 && len(names) == 1 && !c.has("-n", "-N", "-u") && (in.origin != nil || in.shape == number) &&
		!slices.ContainsFunc(c.values("-d"), func(w word) bool { return w.text != "" }) {
		s = s.with(names[0].text, word{text: "$" + names[0].text, open: true, origin: in.origin, shape: in.shape})
	}
	c.leaves(s)
}

func readUnset(c *command) {
	s := c.state
	for _, name := range c.operands {
		s = c.unsettle(s, name)
		if s.function(name.text) != nil {
			c.doubt("it may remove the function " + brief(name.text, 60) + " and uncover a program")
		}
	}
	c.leaves(s)
}

// unsettle gives a variable a value that cannot be known.
func (c *command) unsettle(s *state, name word) *state {
	if name.open || !syntax.ValidName(name.text) {
		c.doubt("a subscript in the variable's name can run commands")
		return s
	}
	c.checkAssignment(name.text, unknownWord("…"), false)
	return s.forget(name.text)
}

func readShift(c *command) {
	c.requireNumbers(c.operands...)
	arguments, _ := c.state.get("@")
	if len(c.operands) == 0 && len(arguments) > 0 && !arguments[0].many {
		c.leaves(c.state.with("@", arguments[1:]...))
	} else {
		c.leaves(c.state.forget("@"))
	}
}

// readSet accepts the options that only make a script stricter or more talkative.
func readSet(c *command) {
	for i := 0; i < len(c.operands); i++ {
		w := c.operands[i]
		switch letters := strings.TrimLeft(w.text, "-+"); {
		case w == literal("--"):
			c.leaves(c.state.with("@", c.operands[i+1:]...))
			return
		case w.open || len(letters) != len(w.text)-1 || letters == "" || strings.Trim(strings.TrimSuffix(letters, "o"), "euxvE") != "":
			c.doubt("the option " + brief(w.text, 60) + " can change what later commands do")
		case strings.HasSuffix(letters, "o") && i+1 < len(c.operands):
			if i++; !slices.Contains([]string{"errexit", "nounset", "pipefail", "xtrace", "verbose", "errtrace"}, c.operands[i].text) {
				c.doubt("the option " + brief(c.operands[i].text, 60) + " can change what later commands do")
			}
		}
	}
}

// readTest looks for -v, whose operand may hold a subscript that runs commands.
func readTest(c *command) {
	for i, w := range c.operands {
		asksOfVariable := w.text == "-v" || w.text == "-R" || c.mayBeFlag(w)
		if asksOfVariable && (w.many || i+1 < len(c.operands) && (c.operands[i+1].open || strings.Contains(c.operands[i+1].text, "["))) {
			c.doubt("it may test a variable, and a subscript in the name can run commands")
		}
	}
}
