// Package effect works out what a tool call does, from the tool's definition and the call's arguments.
package effect

import (
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
)

type (
	// An Env is the world in which a call's paths have their meaning.
	Env = target.Env
	// An FS is the file system of a local upstream.
	FS = target.FS
)

// A Tool is what Remit has worked out from a definition.
type Tool struct{ declared call.Declaration }

// Inspect does the work that all calls of a tool share.
func Inspect(_ *call.Tool, declared call.Declaration) *Tool { return &Tool{declared} }

// Profile says what a call of the tool would do.
func (t *Tool) Profile(*call.Call, Env) call.Profile { return t.Static() }

// Static profiles a call with harmless required arguments and no optional ones.
func (t *Tool) Static() call.Profile {
	return call.Profile{Actions: []call.Action{call.NewAction(t.declared.Verb)}, Summary: "Calls a tool."}
}

// DependsOnArguments reports whether some arguments change what the tool does.
func (t *Tool) DependsOnArguments() bool { return false }
