package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
	"github.com/burstguard/burstguard/shared/internal/tool/patch"
)

func (a *app) patch() *cobra.Command {
	opts := patch.Options{Environ: os.Environ()}
	cmd := &cobra.Command{
		Use:   "patch [CASE...] --dir DIR",
		Short: "Write fixes back into Terraform or CloudFormation source",
		Long: `Print a diff that writes the fixes in place into the source, so that the next deployment keeps them.
Name cases or resources to write only those. Without --cases, the fixes are read from the deployed stack.
What cannot be edited safely is named on stderr, and the exit code is then 1.`,
		Example: `  terraform show -json > state.json
  burstguard patch --dir . --state state.json | git apply
  burstguard patch 20260302-1a2b3c4d5e --dir . --state state.json --var-file prod.tfvars --write
  burstguard patch --dir templates --cases cases.json`,
		Args: func(*cobra.Command, []string) error {
			if opts.Dir == "" {
				return errors.New("--dir is required: the directory that holds the source")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Dir, "dir", "", "the `directory` of the root module or the templates")
	flags.StringVar(&opts.State, "state", "", "the `file` that terraform show -json printed")
	flags.StringArrayVar(&opts.VarFiles, "var-file", nil, "a `file` of variables, as for terraform plan; repeatable")
	casesFile := flags.String("cases", "", "the JSON `file` of cases, show or simulate, in place of the stack")
	write := flags.Bool("write", false, "change the files as well")

	a.online(cmd, func(ctx context.Context, conn *connection, names []string) error {
		cases, err := conn.ledger.Cases(ctx)
		if err != nil {
			return err
		}
		records, err := conn.ledger.Records(ctx)
		if err != nil {
			return err
		}
		return a.runPatch(opts, iac.CasesFile{All: cases, InPlace: iac.InPlace(cases, records)}, names, *write)
	})
	fromStack := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if !flags.Changed("cases") {
			return fromStack(cmd, names)
		}
		cases, err := iac.ReadCases(*casesFile)
		if err != nil {
			return err
		}
		return a.runPatch(opts, cases, names, *write)
	}
	return cmd
}

func (a *app) runPatch(opts patch.Options, cases iac.CasesFile, names []string, write bool) error {
	fixes := iac.FixesFrom(cases.InPlace)
	if len(names) > 0 {
		var err error
		if fixes, err = iac.NamedFixes(cases.All, cases.InPlace, names); err != nil {
			return inputError{err}
		}
	}
	result, err := patch.Plan(opts, fixes)
	if err != nil {
		return inputError{err}
	}
	if write {
		if err := result.Write(); err != nil {
			return err
		}
	}
	// The printer would clean the tabs and carriage returns that git needs.
	if _, err := io.WriteString(a.stdout, result.Diff()); err != nil {
		return err
	}
	for _, reminder := range result.Reminders {
		a.tell("note: %s: %s", reminder.Address, reminder.Reason)
	}
	// An estate may use both tools. But a fix that was asked for must be written, and so must at least one.
	here := slices.DeleteFunc(slices.Clone(result.Refusals), func(r iac.Refusal) bool { return r.Elsewhere })
	if elsewhere := len(result.Refusals) - len(here); len(names) == 0 && elsewhere < len(fixes) {
		for _, refusal := range result.Refusals {
			if refusal.Elsewhere {
				a.tell("skipped: %s: %s", refusal.Resource, refusal.Reason)
			}
		}
		result.Refusals = here
	}
	for _, refusal := range result.Refusals {
		a.tellRefusal(refusal)
	}
	switch {
	case write && len(result.Files) > 0:
		a.tell("Changed %s.", report.Count(len(result.Files), "file"))
	case len(fixes) == 0:
		a.tell("No fix is in place.")
	case len(result.Files) == 0 && len(result.Refusals) == 0:
		a.tell("The source needs no edit.")
	}
	if refused := len(result.Refusals); refused > 0 {
		return fmt.Errorf("%d of %d fixes could not be written", refused, max(len(fixes), refused))
	}
	return nil
}

func (a *app) tellRefusal(r iac.Refusal) {
	subject := string(r.Resource)
	if r.Address != "" {
		subject += " (" + string(r.Address) + ")"
	}
	if r.Source.File != "" {
		subject = fmt.Sprintf("%s:%d: %s", r.Source.File, r.Source.Line, subject)
	}
	a.tell("refused: %s: %s", subject, r.Reason)
	// CDK's overrides are code, whose comment would swallow the calls if they shared its line.
	lines := strings.Split(r.Instead, "\n")
	a.tell("instead: %s", lines[0])
	for _, line := range lines[1:] {
		a.tell("%s", line)
	}
}
