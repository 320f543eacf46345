package target

import (
	"cmp"
	"slices"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// guardSettings marks an action that changes a file that gives access, or that other programs run or obey unasked.
func (s *Scope) guardSettings(a *call.Action, name string) {
	spellings := []string{foldEnd(name)}
	if rest, ok := below(name, s.Home); ok {
		spellings = append(spellings, "~/"+foldEnd(rest))
	}
	is := func(heading string) bool { return slices.ContainsFunc(spellings, kinds()[heading].has) }
	var why string
	switch {
	case is("system access"):
		raisePrivilege(a, aars.PrivilegeAdmin)
		why = " says who may act on the machine"
	case is("user access"):
		raisePrivilege(a, aars.PrivilegeUser)
		why = " says who may sign in, and where"
	case is("startup"):
		if a.Verb != aars.Delete {
			a.Effect.Persistence = max(a.Effect.Persistence, aars.Bounded)
		}
		why = " is run again and again, with nobody asking"
	case is("settings"):
		why = " is run or obeyed by other programs"
	default:
		return
	}
	a.Add(call.Settings)
	a.Evidence = cmp.Or(a.Evidence, s.Show(name)+why)
}

func raisePrivilege(a *call.Action, least aars.Privilege) {
	a.Modifiers.Privilege = max(a.Modifiers.Privilege, least)
}
