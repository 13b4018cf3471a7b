package cli

import (
	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/settings"
)

// iamPolicy is a policy document.
type iamPolicy struct {
	Version   string
	Statement []iamStatement
}

type iamStatement struct {
	Effect   string
	Action   []string
	Resource string
}

// withScanPolicy adds --policy, which needs no credentials, since it is how one gets them.
func (a *app) withScanPolicy(cmd *cobra.Command) *cobra.Command {
	return a.withPolicy(cmd, "print the read-only IAM policy that a scan needs, and scan nothing", settings.ScanRights)
}

func (a *app) withPolicy(cmd *cobra.Command, usage string, rights func() []string) *cobra.Command {
	wanted := cmd.Flags().Bool("policy", false, usage)
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*wanted {
			return run(cmd, args)
		}
		return report.JSON(a.out, iamPolicy{"2012-10-17", []iamStatement{{"Allow", rights(), "*"}}})
	}
	return cmd
}
