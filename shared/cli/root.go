package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/report"
	"github.com/burstguard/burstguard/shared/internal/version"
	"github.com/burstguard/burstguard/shared/settings"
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
	group("With no credentials:", a.demo(), a.simulate(), a.backtest(), a.event(), a.validate(), a.schema())
	group("With read-only credentials:", a.scan(), a.explain(), a.quota())
	group("With your own EC2 rights:", a.enroll(), a.restore())
	group("With a deployed stack:", a.status(), a.cases(), a.show(), a.audit(), a.approve(), a.reject(), a.undo(), a.pause(), a.resume(),
		a.report(), a.doctor(), a.uninstall())
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch {
		case cmd.HasSubCommands(): // cobra would answer an unknown subcommand with help and success
			cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		case cmd.Name() == "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		}
	}
	return root
}

// oneArg is cobra.ExactArgs(1), with errors that say what the argument is.
func oneArg(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return fmt.Errorf("%s needs %s", cmd.Name(), what)
		case len(args) > 1:
			return fmt.Errorf("%s takes one argument, %s, and was also given %s", cmd.Name(), what, strings.Join(args[1:], " "))
		}
		return nil
	}
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func yesFlag(cmd *cobra.Command) *bool { return cmd.Flags().BoolP("yes", "y", false, "do not ask") }

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, allowed ...T) {
	cmd.Flags().Var(choice[T]{value, allowed}, name, usage+": "+report.Join(allowed))
	completeFlag(cmd, name, allowed)
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "word" }

func (c choice[T]) Set(text string) error {
	for _, word := range c.allowed {
		if strings.EqualFold(text, string(word)) {
			*c.value = word
			return nil
		}
	}
	return fmt.Errorf("use one of %s", report.Join(c.allowed))
}

func completeFlag[T ~string](cmd *cobra.Command, name string, words []T) {
	completions := make([]string, len(words))
	for i, word := range words {
		completions[i] = string(word)
	}
	// This fails only for a flag that does not exist or already has completions.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(completions, cobra.ShellCompDirectiveNoFileComp))
}

// duration is a flag that takes the units of the settings, days included.
type duration struct{ *settings.Duration }

func (d duration) Set(text string) error { return d.UnmarshalText([]byte(text)) }
func (d duration) Type() string          { return "duration" }

// loadSettings reads a settings file, or gives the defaults if none is named.
func loadSettings(path string) (*settings.Settings, error) {
	if path == "" {
		return settings.Default(), nil
	}
	return settings.Load(path)
}
