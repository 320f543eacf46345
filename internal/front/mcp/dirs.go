package mcp

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// learnRoots takes the folders from a client's answer to roots/list. They come first, because a server that
// asks for roots usually puts them in place of the folders on its command line. Earlier roots stay, since
// there is no telling when the server lets go of them.
func (s *session) learnRoots(result object) {
	if s.served || !result.has("roots") { // a served client's folders are on another machine
		return
	}
	var paths []string
	for _, root := range elements(result.get("roots")) {
		paths = append(paths, rootPath(members(root).text("uri")))
	}
	if dirs := existingDirs(paths, s.dirs); !slices.Equal(dirs, s.dirs) {
		s.dirs = dirs
		for _, r := range s.requests {
			if r.endHold != nil && !r.ran {
				r.endHold() // a relative path may now mean another file than the person was shown
			}
		}
	}
}

// rootPath returns the path of a file URI. Servers also accept a bare path.
func rootPath(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return uri
	}
	if withDrive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(withDrive) != "" {
		return withDrive
	}
	return u.Path
}

// commandDirs returns the folders that a server's arguments name, as DIR or --flag=DIR, and then the others.
func commandDirs(args, others []string) []string { return existingDirs(argumentPaths(args), others) }

// commandDirsFrom is commandDirs for a server that starts in dir.
func commandDirsFrom(dir string, args []string) []string {
	paths := argumentPaths(args)
	for i, path := range paths {
		if path != "" && !filepath.IsAbs(expandHome(path)) {
			paths[i] = filepath.Join(dir, path)
		}
	}
	return existingDirs(append(paths, cmp.Or(dir, ".")), nil)
}

func argumentPaths(args []string) []string {
	paths := slices.Clone(args)
	for i, arg := range args {
		if strings.HasPrefix(arg, "-") {
			_, paths[i], _ = strings.Cut(arg, "=")
		}
	}
	return paths
}

// existingDirs returns those paths that are folders, made absolute, and then the others, each once.
func existingDirs(paths, others []string) []string {
	var dirs []string
	for _, path := range paths {
		if info, err := os.Stat(expandHome(path)); err != nil || !info.IsDir() {
			continue
		}
		if dir, err := filepath.Abs(expandHome(path)); err == nil {
			dirs = append(dirs, dir)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(append(dirs, others...), func(dir string) bool {
		repeated := seen[dir]
		seen[dir] = true
		return repeated
	})
}

// expandHome does what servers do with a leading ~, since no shell stands between a client's config and them.
func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		return home + path[1:]
	}
	return path
}
