package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A condition is one test of a when line.
type condition struct {
	negated  bool
	subjects []string // flags, or one of operand, operands, word and a position
	relation string   // =, !=, < or >; empty if a flag need only be given
	patterns []string
	number   int // the count of operands, or the position
}

func parseCondition(text string) (c condition, err error) {
	text, c.negated = strings.CutPrefix(text, "!")
	subject, value := text, ""
	if i := strings.IndexAny(text, "!=<>"); i >= 0 {
		subject, c.relation = text[:i], text[i:i+1]
		if c.relation == "!" {
			c.relation = "!="
		}
		value = strings.TrimPrefix(text[i:], c.relation)
	}
	c.subjects, c.patterns = strings.Split(subject, "|"), strings.Split(strings.ToLower(value), "|")
	switch {
	case subject == "operands":
		c.number, err = strconv.Atoi(value)
	case subject != "operand" && subject != "word" && !strings.HasPrefix(subject, "-"):
		c.number, err = strconv.Atoi(subject)
	}
	if err != nil {
		return c, fmt.Errorf("%q is not a condition", text)
	}
	return c, nil
}

// applies reports whether all the conditions of a rule from the given level hold.
func (c *command) applies(r *rule, level *spec) bool {
	lowers := r.keyword == "does" && r.effect.harmless() && len(r.conditions) > 0
	if lowers && c.unlisted {
		return false
	}
	unsure := ""
	for i := range r.conditions {
		holds, unknown := c.test(&r.conditions[i], level, lowers)
		if unknown != "" {
			unsure = unknown
		} else if holds == r.conditions[i].negated {
			return false
		}
	}
	switch {
	case unsure == "":
		return true
	case r.keyword == "prints":
		c.prints = "text"
	default:
		c.doubt("what it does depends on " + unsure + ", which cannot be known before it runs")
	}
	return false
}

// test judges a condition, leaving its negation aside. If that depends on an open word, it returns the word's text.
func (c *command) test(cond *condition, level *spec, lowers bool) (holds bool, unknown string) {
	var values []word
	switch subject := cond.subjects[0]; {
	case subject == "operands":
		return c.testCount(cond)
	case subject == "operand":
		values = c.operands
	case subject == "word":
		values = literals(c.path[1:])
	case cond.number > len(c.operands):
	case cond.number > 0:
		values = c.operands[cond.number-1 : cond.number]
	default:
		if values, holds = c.given(level, cond.subjects); cond.relation == "" {
			return holds, ""
		}
	}
	count := 0
	for _, w := range values {
		if w.open && !w.cannotFit(cond.patterns) {
			unknown = w.text
		} else if fitsAny(cond.patterns, strings.ToLower(w.text)) == (cond.relation == "=") {
			count++
		}
	}
	if lowers && !cond.negated && cond.subjects[0] != "word" {
		return count > 0 && count == len(values), unknown
	}
	if count > 0 {
		return true, ""
	}
	return false, unknown
}

func (c *command) testCount(cond *condition) (holds bool, unknown string) {
	n := len(c.operands)
	if i := slices.IndexFunc(c.operands, func(w word) bool { return w.many }); i >= 0 && n <= cond.number {
		return false, c.operands[i].text
	}
	switch cond.relation {
	case "<":
		return n < cond.number, ""
	case ">":
		return n > cond.number, ""
	}
	return (n == cond.number) == (cond.relation == "="), ""
}

// cannotFit reports whether the known start of an open word rules out every pattern.
func (w word) cannotFit(patterns []string) bool {
	known := strings.ToLower(w.text[:w.fixed])
	return !w.many && !slices.ContainsFunc(patterns, func(pattern string) bool {
		start, _, _ := strings.Cut(pattern, "*")
		return strings.HasPrefix(known, start) || strings.HasPrefix(start, known)
	})
}

// given returns the values of the named flags, as one level of the command sees them.
func (c *command) given(level *spec, names []string) (values []word, found bool) {
	for _, use := range c.flags {
		if (use.level == level || use.flag.global) && slices.ContainsFunc(names, use.flag.named) {
			found, values = true, append(values, use.values...)
		}
	}
	return values, found
}

func (f *flag) named(name string) bool { return slices.Contains(f.names, name) }

// has reports whether any of the flags was given.
func (c *command) has(names ...string) bool {
	_, found := c.given(c.level(), names)
	return found
}

// values returns every value that the flags were given.
func (c *command) values(names ...string) []word {
	values, _ := c.given(c.level(), names)
	return values
}
