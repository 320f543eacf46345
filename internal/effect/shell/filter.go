package shell

import (
	"path"
	"slices"
	"strings"
)

// filter returns the test that the command's flags put to the files below a folder, or nil if there is none. Where
// programs differ, it keeps the file.
func (c *command) filter() func(relative string) bool {
	var include, exclude, excludeDirs []string
	narrowed := true
	for _, u := range c.uses {
		glob, negated := strings.CutPrefix(u.word.text, "!")
		switch {
		case u.role == "include" && u.word.open:
			narrowed = false
		case u.word.open:
		case u.role == "include" && !negated:
			// A later glob outranks an earlier one, and grep keeps what none fits unless the first includes.
			narrowed = narrowed && len(exclude) == 0
			include = append(include, glob)
		case u.role == "include":
			exclude, excludeDirs = append(exclude, glob), append(excludeDirs, strings.TrimSuffix(strings.TrimSuffix(glob, "/**"), "/"))
		case u.role == "exclude":
			exclude = append(exclude, u.word.text)
		case u.role == "exclude-dir":
			excludeDirs = append(excludeDirs, strings.TrimSuffix(u.word.text, "/"))
		}
	}
	skipsHidden := c.skipsHidden && narrowed && len(include) == 0
	if !narrowed || len(include)+len(exclude)+len(excludeDirs) > 64 {
		return nil
	}
	if !skipsHidden && len(include)+len(exclude)+len(excludeDirs) == 0 {
		return nil
	}
	return func(relative string) bool {
		dir, base := path.Split(relative)
		for name := range strings.SplitSeq(relative, "/") {
			if skipsHidden && strings.HasPrefix(name, ".") {
				return false
			}
		}
		for name := range strings.SplitSeq(dir, "/") {
			if name != "" && surelyMatches(excludeDirs, name) {
				return false
			}
		}
		return !surelyMatches(exclude, base) && (len(include) == 0 || mayMatch(include, base))
	}
}

func surelyMatches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return !strings.ContainsAny(glob, `?[{\`) && fits(glob, name) })
}

// mayMatch reports whether a file's name could fit the end of any glob, in any dialect or case.
func mayMatch(globs []string, name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(globs, func(glob string) bool {
		if strings.ContainsAny(glob, `[\`) || strings.Count(glob, "{") > 1 {
			return true
		}
		glob = strings.ReplaceAll(strings.ToLower(glob), "?", "*")
		before, rest, _ := strings.Cut(glob, "{")
		choices, after, _ := strings.Cut(rest, "}")
		for choice := range strings.SplitSeq(choices, ",") {
			whole := before + choice + after
			if end := whole[strings.LastIndexByte(whole, '/')+1:]; end == "" || fits(end, name) {
				return true
			}
		}
		return fits(glob, name)
	})
}
