package target

import (
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
)

const (
	maxLinks = 64 // more than any system follows
	maxPath  = 32 << 10
)

// A Place is what one name in a call may stand for.
type Place struct {
	// Paths are the readings of the name that exist, or else the likeliest one, with links resolved.
	Paths []string
	// Aliases are its other readings, and the links on the way to Paths.
	Aliases []string
	// Info describes the first of Paths. It is nil if nothing is there, or if the disk is not Remit's.
	Info fs.FileInfo
	// Doubt, if set, says why the name may reach more than is listed here.
	Doubt string
}

// IsDir reports whether the place is known to be a folder.
func (p Place) IsDir() bool { return p.Info != nil && p.Info.IsDir() }

// Resolve finds what a path or a file: URL names. A pattern is taken literally; see Expand.
func (s *Scope) Resolve(name string) Place {
	var place Place
	var missing []string
	if s.FS != nil && s.OnWindows() && strings.HasPrefix(s.spell(name), "//") {
		place.Doubt = "the path is on another machine"
	}
	for _, reading := range s.readings(name) {
		resolved, info := clean(reading), fs.FileInfo(nil)
		switch {
		case s.FS == nil:
		case !isAbs(reading) || len(reading) > maxPath:
			place.Doubt = "Remit cannot tell where " + s.Show(resolved) + " leads"
		default:
			place.Aliases = append(place.Aliases, resolved)
			resolved, info = s.follow(reading, &place)
		}
		if info == nil {
			missing = append(missing, resolved)
		} else if !slices.Contains(place.Paths, resolved) {
			place.Paths = append(place.Paths, resolved)
		}
		if place.Info == nil {
			place.Info = info
		}
	}
	if len(place.Paths) == 0 {
		place.Paths = missing[:1:1]
	}
	place.Aliases = slices.DeleteFunc(append(place.Aliases, missing...), func(alias string) bool {
		return slices.Contains(place.Paths, alias)
	})
	return place
}

// readings lists the ways in which an upstream might take a name, likeliest first.
func (s *Scope) readings(name string) []string {
	spellings := []string{s.spell(name)}
	// Servers differ on whether they trim a name, stop at a NUL, or take a backslash for a separator.
	tidy, _, _ := strings.Cut(name, "\x00")
	if tidy = strings.ReplaceAll(strings.Trim(tidy, " \t\r\n\"'"), `\`, "/"); tidy != name {
		spellings = append(spellings, s.spell(tidy))
	}
	var readings []string
	add := func(reading string) {
		// Some apply .. to the text of a path, and the kernel applies it after following links.
		readings = append(readings, clean(reading))
		if strings.Contains(reading, "..") {
			readings = append(readings, reading)
		}
	}
	for _, spelling := range spellings {
		if isAbs(spelling) || s.FS == nil || len(s.Dirs) == 0 {
			add(spelling)
			continue
		}
		for _, dir := range s.Dirs {
			add(clean(dir) + "/" + spelling)
		}
	}
	return readings
}

// spell rewrites a file: URL, a path from the home folder or a Windows path as a slash-separated one.
func (s *Scope) spell(name string) string {
	if IsFileURL(name) {
		name = fileURLPath(name)
	}
	windows := s.OnWindows()
	if windows || hasDrive(name) || strings.HasPrefix(name, `\\`) {
		name = strings.ReplaceAll(name, `\`, "/")
		name = strings.TrimPrefix(strings.TrimPrefix(name, "//?/"), "//./")
	}
	if s.FS == nil || s.Home == "" {
		return name
	}
	home := clean(s.Home)
	if windows && strings.HasPrefix(name, "/") && !strings.HasPrefix(name, "//") {
		return volume(home) + name
	}
	first, rest, _ := strings.Cut(name, "/")
	switch first {
	case "~", "$HOME", "${HOME}", "%USERPROFILE%", "~" + path.Base(home):
		return home + "/" + rest
	}
	return name
}

// OnWindows reports whether the scope's paths are those of Windows.
func (s *Scope) OnWindows() bool { return hasDrive(s.Home) || len(s.Dirs) > 0 && hasDrive(s.Dirs[0]) }

// IsFileURL reports whether name has the file: scheme.
func IsFileURL(name string) bool { return len(name) > 5 && strings.EqualFold(name[:5], "file:") }

func fileURLPath(name string) string {
	name = strings.ReplaceAll(dropLineBreaks(name[len("file:"):]), `\`, "/")
	if end := strings.IndexAny(name, "?#"); end >= 0 {
		name = name[:end]
	}
	if rest, ok := strings.CutPrefix(name, "//"); ok {
		// What stands where a host should is often the start of the path.
		if name = rest; strings.HasPrefix(strings.ToLower(rest), "localhost/") {
			name = rest[len("localhost"):]
		}
	}
	if name = unescape(name); strings.HasPrefix(name, "/") && hasDrive(name[1:]) {
		return name[1:]
	}
	return name
}

// unescape decodes each valid percent escape, and leaves a stray % as it is.
func unescape(s string) string {
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if decoded, err := url.PathUnescape(s[i : i+3]); err == nil {
				out.WriteString(decoded)
				i += 2
				continue
			}
		}
		out.WriteByte(s[i])
	}
	return out.String()
}

// follow resolves an absolute name as the kernel would, except that it carries on past what does not exist.
// It adds each link on the way to the place's aliases.
func (s *Scope) follow(name string, place *Place) (resolved string, info fs.FileInfo) {
	resolved, rest := volume(name)+"/", name[len(volume(name)):]
	for links := 0; rest != ""; {
		var part string
		if part, rest, _ = strings.Cut(rest, "/"); part == "" || part == "." {
			continue
		}
		next := clean(strings.TrimSuffix(resolved, "/") + "/" + part)
		var err error
		if info, err = s.FS.Lstat(next); err != nil {
			return clean(next + "/" + rest), nil
		}
		if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
			resolved = next
			continue
		}
		link, err := s.FS.ReadLink(next)
		// A link below /proc leads somewhere else for Remit than for the upstream.
		if links++; err != nil || links > maxLinks || strings.HasPrefix(next, "/proc/") && strings.Count(next, "/") > 2 {
			place.Doubt = "Remit cannot follow the link " + s.Show(next)
			return clean(next + "/" + rest), nil
		}
		place.Aliases = append(place.Aliases, clean(next+"/"+rest))
		if hasDrive(resolved) {
			link = strings.ReplaceAll(link, `\`, "/")
		}
		if isAbs(link) {
			resolved, link = volume(link)+"/", link[len(volume(link)):]
		}
		rest, info = link+"/"+rest, nil
	}
	if info == nil {
		info, _ = s.FS.Lstat(resolved)
	}
	return resolved, info
}

func hasDrive(name string) bool {
	return len(name) >= 3 && name[1] == ':' && (name[2] == '/' || name[2] == '\\') && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z'
}

func volume(name string) string {
	if hasDrive(name) {
		return strings.ToUpper(name[:2])
	}
	return ""
}

func isAbs(name string) bool { return strings.HasPrefix(name, "/") || hasDrive(name) }

// clean is path.Clean for names that may have a drive, which .. never leaves.
func clean(name string) string {
	if hasDrive(name) {
		return volume(name) + path.Clean(strings.ReplaceAll(name[2:], `\`, "/"))
	}
	return path.Clean(name)
}

// LooksLikePath reports whether text, of which nothing else is known, is spelt as a path.
func LooksLikePath(text string) bool {
	if text == "" || len(text) > maxPath || strings.Contains(text, "\n") {
		return false
	}
	return isAbs(text) || IsFileURL(text) || text[0] == '~' || text[0] == '.' ||
		strings.Contains(text, "/") && !strings.ContainsAny(text, " :")
}
