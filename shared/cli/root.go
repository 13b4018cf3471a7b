package cli

import (
	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/version"
)

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "burstguard",
		Short: "Find the EC2, EBS or network limit that binds, and fix it for the least money",
		Example: `  burstguard demo
  burstguard backtest --type t3.large --credit-mode standard --cpu cpu.csv
  burstguard explain i-0123456789abcdef0`,
		Version: version.String(), SilenceErrors: true, SilenceUsage: true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("With no credentials:", a.demo(), a.simulate(), a.backtest(), a.checkCommand(),
		a.event(), a.validate(), a.schema())
	group("With read-only credentials:", a.scan(), a.explain(), a.capture(), a.quota())
	group("With your own EC2 rights:", a.enroll(), a.restore())
	group("With a deployed stack:", a.status(), a.cases(), a.show(), a.audit(),
		a.patch(), a.approve(), a.reject(), a.undo(), a.pause(), a.resume(), a.report(), a.doctor(), a.uninstall())
	group("With a stack in an empty sandbox account:", a.selftest())
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch {
		case cmd.HasSubCommands(): // cobra would answer an unknown subcommand with help and success
			cmd.Args = cobra.NoArgs
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		case cmd.Name() == "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		}
	}
	return root
}
