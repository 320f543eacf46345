package gate

import "testing"

// AsAnotherProcess makes the rest of a test's calls come from a process with a browser of its own.
func AsAnotherProcess(t testing.TB) {
	own := session
	session = func() string { return "another" }
	t.Cleanup(func() { session = own })
}
