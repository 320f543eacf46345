package cli

import (
	"github.com/spf13/cobra"

	"github.com/remit/remit/internal/demo"
)

func newDemoCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a scripted agent go through the gate; at a terminal, you answer its requests",
		Args:  operands(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var viewer demo.Viewer
			if t, err := a.openTerminal("answer"); err == nil {
				viewer = t.review
			}
			return demo.Run(cmd.Context(), a.stdout, viewer)
		},
	}
}
