package shell

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
)

const maxScript = 16 << 20

// pathOf returns the path that a word names from the working folder.
func (a *analysis) pathOf(s *state, w word) (name string, known bool) {
	switch name = w.text; {
	case w.open:
		return name, false
	case isAbsolute(name), a.scope.FS == nil && strings.HasPrefix(name, "~"):
		return name, true
	case s.dir == "":
		return "./" + name, !s.lost
	}
	return strings.TrimSuffix(s.dir, "/") + "/" + name, true
}

func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || len(name) > 2 && name[1] == ':' && (name[2] == '/' || name[2] == '\\')
}

func (a *analysis) locate(s *state, w word) (place target.Place, known bool) {
	name, known := a.pathOf(s, w)
	if !known || !a.spend(len(w.text)) {
		return place, false
	}
	return a.scope.Resolve(name), true
}

// placesOf resolves the words that have a role, and accounts for those that are no files or cannot be resolved.
func (c *command) placesOf(r role) (places []target.Place) {
	reads := r == "read" || r == "search" || r == "list"
	for _, u := range c.uses {
		w := u.word
		if u.role != r || !w.open && (reads || r == "write" || r == "append") && (w.text == "-" || isStream(w.text)) {
			continue
		}
		place, known := c.locate(c.state, w)
		switch {
		case known:
			places = append(places, place)
		case w.origin != nil && w.origin.holdsIn(c.state):
			c.useFound(r, w.origin)
		default:
			c.doubt("which file " + brief(w.text, 60) + " is cannot be known before the command runs")
			if r == "delete" {
				a := call.NewAction(aars.Delete)
				a.Phrase = "deletes " + brief(w.text, 60)
				a.Add(call.Unresolved)
				c.add(a)
			}
		}
	}
	return places
}

// together makes one place of several, so that a command on many files is one action.
func together(places []target.Place) target.Place {
	if len(places) == 1 {
		return places[0]
	}
	var all target.Place
	for _, place := range places {
		all.Paths = append(all.Paths, place.Paths...)
		all.Aliases = append(all.Aliases, place.Aliases...)
		all.Doubt = cmp.Or(all.Doubt, place.Doubt)
		if all.Info == nil || place.IsDir() {
			all.Info = place.Info
		}
	}
	return all
}

// touchFiles adds the actions of the roles that name files.
func (c *command) touchFiles() {
	if len(c.uses) == 0 {
		return
	}
	s := c.scope
	for _, r := range [...]role{"read", "search", "list", "edit", "mkdir", "delete"} {
		places := c.placesOf(r)
		if len(places) == 0 {
			continue
		}
		switch all := together(places); r {
		case "read":
			c.add(s.Read(all))
		case "search":
			c.add(s.Search(all, c.filter()))
		case "list":
			c.add(s.List(all))
		case "edit":
			c.add(s.Edit(all))
		case "mkdir":
			c.add(s.MakeDir(all))
		default:
			c.add(c.deletion(all))
		}
	}
	for _, place := range c.few(c.placesOf("write")) {
		c.add(s.Write(place, target.UnknownSize))
	}
	for _, place := range c.few(c.placesOf("append")) {
		c.add(s.Append(place, target.UnknownSize))
	}
	c.copyAndMove()
	c.places = c.placesOf("path")
}

// few keeps as many places as may have an action each.
func (c *command) few(places []target.Place) []target.Place {
	if len(places) <= maxTransfers {
		return places
	}
	c.doubt(overLimit(maxTransfers, "files written by one program"))
	return append(places[:maxTransfers:maxTransfers], together(places[maxTransfers:]))
}

func (c *command) deletion(all target.Place) call.Action {
	a := c.scope.Delete(all)
	// The matches of ~/* do not show that they are everything in a home folder.
	last := ""
	for _, w := range c.used("delete") {
		if w.glob != last && w.glob != "" {
			if pattern, known := c.locate(c.state, literal(w.glob)); known {
				c.scope.GuardDelete(&a, pattern)
			}
		}
		last = w.glob
	}
	return a
}

func (c *command) copyAndMove() {
	copied, moved, destinations := c.few(c.placesOf("copy")), c.few(c.placesOf("move")), c.placesOf("destination")
	if len(destinations) != 1 {
		if len(copied)+len(moved) > 0 {
			c.doubt("Remit cannot tell where the files would go")
			c.add(c.scope.Search(together(slices.Concat(copied, moved)), nil))
		}
		if len(destinations) > 0 {
			c.add(c.scope.Write(together(destinations), target.UnknownSize))
		}
		return
	}
	to := destinations[0]
	for _, from := range copied {
		c.add(c.scope.Copy(from, to)...)
	}
	for _, from := range moved {
		c.add(c.scope.Move(from, to))
	}
	// With -T, or a source such as dir/., what is in the source lands in the destination itself.
	merges := c.has("--no-target-directory") || slices.ContainsFunc(c.used("copy"), func(w word) bool {
		return strings.HasSuffix(w.text, "/") || path.Base(w.text) == "." || path.Base(w.text) == ".."
	})
	if merges && to.IsDir() {
		c.add(c.overlay(to, slices.Concat(copied, moved)))
	} else if len(copied)+len(moved) == 0 {
		c.add(c.scope.Write(to, target.UnknownSize))
	}
}

// overlay is the action that puts what is in some folders into another.
func (c *command) overlay(to target.Place, sources []target.Place) call.Action {
	places := []target.Place{to}
	for _, from := range sources {
		entries, _ := c.scope.FS.ReadDir(from.Paths[0])
		for _, entry := range entries {
			if place, known := c.locate(c.state, literal(to.Paths[0]+"/"+entry.Name())); known {
				places = append(places, place)
			}
		}
	}
	a := c.scope.Edit(together(places[min(1, len(places)-1):]))
	a.Phrase = "may replace files in " + c.scope.Show(to.Paths[0])
	return a
}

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
			include, exclude, excludeDirs = append(include, glob), nil, slices.Clip(excludeDirs)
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

// bindScript records a file that the command runs, with its digest, so that an approval lapses if it changes.
func (c *command) bindScript(w word) {
	place, known := c.locate(c.state, w)
	if !known {
		c.doubt("which script " + brief(w.text, 60) + " is cannot be known before the command runs")
		return
	}
	guard := c.scope.Read(place)
	c.scope.GuardChange(&guard, place)
	if place.Info == nil || !place.Info.Mode().IsRegular() || guard.Has(call.Remit) || place.Doubt != "" {
		return
	}
	name := place.Paths[0]
	if c.digests[name] == "" {
		if c.hashed += place.Info.Size(); c.hashed > maxScript {
			c.unbound = true
			return
		}
		if c.digests == nil {
			c.digests = map[string]string{}
		}
		c.digests[name] = c.digest(name)
	}
	if digest := c.digests[name]; digest != "" {
		c.scripts = append(c.scripts, call.Script{Path: name, SHA256: digest})
	}
}

// digest returns "" for a file that cannot be read, and so cannot be run either.
func (a *analysis) digest(name string) string {
	file, err := a.scope.FS.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(file, maxScript)); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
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
