package cli

import (
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/remit/remit/internal/policyfile"
)

func newPolicyDetailsCommand(a *app) *cobra.Command {
	var locations []string
	cmd := &cobra.Command{
		Use:     "details FILE",
		Short:   "Print the RFC 9396 authorization details that a token needs to do all that a policy lets it",
		Example: "  remit policy details policy.yaml --location https://remit.example.com/mcp/shop",
		Args:    operands(1),
		RunE: func(_ *cobra.Command, args []string) error {
			for _, location := range locations {
				if parsed, err := url.Parse(location); err != nil || parsed.Scheme == "" || parsed.Host == "" {
					return fmt.Errorf("--location %.80q is not a URL, such as https://remit.example.com/mcp/shop", location)
				}
			}
			file, err := policyfile.Open(args[0], a.reportReload)
			if err != nil {
				return err
			}
			return a.printJSON(file.Current().Details(locations))
		},
	}
	cmd.Flags().StringArrayVar(&locations, "location", nil, "the `URL` of an upstream or a gateway to which the details are confined; repeat it for more")
	return cmd
}
