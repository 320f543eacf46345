package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/remit/remit/internal/policy"
	"github.com/remit/remit/internal/policyfile"
	"github.com/remit/remit/internal/text"
)

func newPolicyDiffCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say whether a change of policy widens what an agent may do",
		Long: "Compares two policies, each a file or a preset, with all that they extend. The change is backward\n" +
			"compatible, narrowing, widening or breaking. What cannot be proved to be no wider counts as widening.\n" +
			"The exit status is 1 if the change widens or breaks.",
		Args: operands(2),
		RunE: func(_ *cobra.Command, args []string) error {
			before, oldErr := policyfile.Open(args[0], nil)
			after, newErr := policyfile.Open(args[1], nil)
			if err := errors.Join(oldErr, newErr); err != nil {
				return err
			}
			change := policy.Diff(before.Current(), after.Current())
			if !asJSON {
				a.printChange(change)
			} else if err := a.printJSON(change); err != nil {
				return err
			}
			if change.Class >= policy.Widening {
				return checkFailed(fmt.Errorf("the change is %s, so it needs a person's review", change.Class))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON Lines")
	return cmd
}

func (a *app) printChange(change policy.Change) {
	a.printf("%s\n", [...]string{
		policy.Compatible: "The change is backward compatible: every call gets the same answer.",
		policy.Narrowing:  "The change is narrowing: no call gets a looser answer.",
		policy.Widening:   "The change is widening: some calls may get a looser answer.",
		policy.Breaking:   "The change is breaking: the same words no longer grant the same thing.",
	}[change.Class])
	here, _ := os.Getwd() // without it, paths stay absolute
	for _, d := range change.Differences {
		if relative, err := filepath.Rel(here, d.File); err == nil && filepath.IsLocal(relative) {
			d.File = relative
		}
		a.printf("  %-9s  %s:%d  %s\n", d.Class, text.Line(d.File), d.Line, text.Line(d.Text))
	}
}
