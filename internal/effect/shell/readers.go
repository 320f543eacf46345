package shell

// reader returns the Go code that an entry's reader line names, or nil.
func reader(name string) func(*command) {
	switch name {
	case "remit":
		return readRemit
	}
	return nil
}
