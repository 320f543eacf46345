package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/remit/remit/internal/machine"
	"github.com/remit/remit/internal/store"
)

func newLogPruneCommand(a *app) *cobra.Command {
	var olderThan string
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Remove the arguments and results of old calls",
		Long: "Remove the bodies of old entries: arguments, proposals and results. This cannot be undone.\n" +
			"Each call keeps its line in the log, the prune is recorded, and the ledger still verifies.",
		Args: operands(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if olderThan == "" {
				return errors.New("say what to prune, as in `remit log prune --older-than 30d`")
			}
			age, err := parseAge(olderThan)
			if err != nil {
				return fmt.Errorf("--older-than: %w", err)
			}
			before := time.Now().Add(-age)
			return a.withStore(cmd.Context(), func(s *store.Store) error {
				removed, err := s.Prune(cmd.Context(), before, machine.User())
				if err != nil {
					return err
				}
				a.printf("Bodies pruned: %d, from entries before %s.\n", removed, localTime(before))
				return s.Compact(cmd.Context())
			})
		},
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "", "an `age` such as 30d or 12h")
	return cmd
}
