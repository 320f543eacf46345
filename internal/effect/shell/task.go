package shell

import (
	"slices"
	"strings"
)

// readScriptArguments judges the words that a package manager hands on to a script. It is a usual build only with the
// flags of @runner-flags, and only on the files that it names.
func readScriptArguments(c *command) {
	usual := lookUp("@runner-flags").parsed().flags
	for _, w := range c.operands {
		name, value, _ := strings.Cut(w.known(), "=")
		switch {
		case !w.isFlag():
			c.assign("path", w)
		case usual[name] == nil || name == "--reporter" && strings.ContainsAny(value, "./"):
			c.doubt("Remit does not know what the script does with " + brief(w.text, 60))
		}
	}
}

// readMakeJobs takes the number in make -j 4 for the flag's value, as make does, and judges the targets without it.
func readMakeJobs(c *command) {
	if c.has("-j") && slices.ContainsFunc(c.operands, word.isNumber) {
		c.operands = slices.DeleteFunc(c.operands, word.isNumber)
		c.applyRules(c.level(), false)
	}
}
