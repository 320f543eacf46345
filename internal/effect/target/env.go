// Package target works out what a path or a URL reaches, and builds the actions that read, change or fetch it.
// Every analyser goes through it, so that a resource is judged alike whichever tool or language names it.
package target

import "io/fs"

// An Env is the world in which a call's paths have their meaning.
type Env struct {
	FS   FS     // nil for a remote upstream, whose paths are never resolved on Remit's disk
	Home string // for ~
	// Own lists the absolute files and folders that are Remit's own. None may be changed. What a folder holds
	// may not be read either, except policies (*.yaml, *.yml); a file that is listed by itself may be read.
	Own []string
	// Labelled reports whether the policy cares about a path. It may be nil.
	Labelled func(path string) bool
}

// An FS is a file system whose names are absolute and slash-separated: /x, or C:/x on Windows.
type FS interface {
	Lstat(name string) (fs.FileInfo, error)
	ReadLink(name string) (string, error)
	ReadDir(name string) ([]fs.DirEntry, error)
	Open(name string) (fs.File, error)
}
