//go:build !linux

package mcp

import "io"

// polledInput returns the input as it is. Only Linux reliably tells a poller that a pipe has been closed.
func polledInput(stdio Stdio) (in io.Reader, restore func()) { return stdio.In, func() {} }
