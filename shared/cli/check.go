package cli

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/internal/tool/check"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
	"github.com/burstguard/burstguard/shared/settings"
)

type checkFormat string

const (
	checkText     checkFormat = "text"
	checkJSON     checkFormat = "json"
	checkMarkdown checkFormat = "markdown"
	checkSARIF    checkFormat = "sarif"
)

// checkFlags are the flags of check, apart from those that reach an account.
type checkFlags struct {
	deploymentFlags
	format         checkFormat
	failOn         check.Severity
	json, account  bool
	cases          string
	templateStack  string
	loads, ignores []string
	costThreshold  float64
}

func (f *checkFlags) add(cmd *cobra.Command) {
	f.format, f.failOn = checkText, check.Error
	choiceFlag(cmd, &f.format, "format", "what to print", checkText, checkJSON, checkMarkdown, checkSARIF)
	choiceFlag(cmd, &f.failOn, "fail-on", "the least severity that exits with 1", check.Warning, check.Error)
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "the same as --format json")
	flags.BoolVar(&f.account, "account", false, "read the account's quotas, prices, fixes and metrics")
	flags.StringVar(&f.cases, "cases", "", "the fixes in place: a `file` from cases --json or simulate --json")
	flags.StringVar(&f.templateStack, "template-stack", "", "`name` of the stack that a template is deployed as")
	flags.StringArrayVar(&f.loads, "load", nil, "a daily load, as `ADDRESS:cpu_pct=N`,iops=N,mibps=N,hours=N")
	flags.StringArrayVar(&f.ignores, "ignore", nil, "silence a finding, as `RULE:ADDRESS=REASON`")
	flags.Float64Var(&f.costThreshold, "cost-threshold", 0, "fail if a month costs over so many `dollars` more")
	flags.StringVar(&f.dir, "dir", "", "Terraform source `folder`; by default FILE's, or the current one")
	flags.StringVar(&f.before, "before", "", "the template or cdk.out that is deployed now, as a `path`")
	flags.StringArrayVar(&f.parameters, "parameter", nil, "a template's parameter, as `NAME=VALUE`")
	flags.StringVar(&f.parametersFile, "parameters", "", "a `file` of a template's parameters")
}

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Price a Terraform plan or a CloudFormation template, and find its limits",
		Long: "Check the JSON of a Terraform or OpenTofu plan or state, a CloudFormation template or a\n" +
			"cdk.out folder; - reads standard input. It needs credentials only with --account.\n" +
			"It exits with 1 if a finding reaches --fail-on, and with 2 on bad input." + checkHelp,
		Example: `  burstguard check plan.json --format markdown --cost-threshold 200
  burstguard check plan.json --load 'aws_instance.web:cpu_pct=60,hours=8'
  burstguard check plan.json --account --ignore 'burst-bucket:*.bastion=idle all day'
  burstguard check stack.yaml --before deployed.yaml --parameter EnvType=prod
  burstguard check cdk.out --format sarif`,
		Args: oneArg("a plan, a state, a template or a cdk.out folder"),
	}
	var flags checkFlags
	flags.add(cmd)
	loaded := settingsFlag(cmd, "settings `file` to choose alternatives under")
	var deployment iac.Deployment
	var options check.Options
	a.online(cmd, func(ctx context.Context, conn *connection, args []string) error {
		everything := *options.Settings
		everything.Scope = settings.ScopeAll // what a template deploys need not be enrolled
		options.Account = a.reader(conn, &everything)
		options.Fixes = append(options.Fixes, a.fixesOfStack(ctx, conn, &deployment)...)
		return a.finishCheck(ctx, &flags, args[0], deployment, options)
	})
	withAccount := cmd.RunE
	cmd.ValidArgsFunction = nil // the argument is a file
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options, err = flags.options(cmd, *loaded); err != nil {
			return err
		}
		flags.region = flagText(cmd, "region")
		if deployment, options.Template, err = a.readDeployment(args[0], flags.deploymentFlags); err != nil {
			return err
		}
		for _, load := range options.Loads {
			if address, missing := load.Misses(deployment); missing {
				return badInput("--load: no resource has the address %s; --json lists them", address)
			}
		}
		if flags.account {
			return withAccount(cmd, args)
		}
		return a.finishCheck(cmd.Context(), &flags, args[0], deployment, options)
	}
	return cmd
}

func (f *checkFlags) options(cmd *cobra.Command, s *settings.Settings) (options check.Options, err error) {
	options = check.Options{Settings: s, TemplateStack: f.templateStack}
	if f.json {
		if cmd.Flags().Changed("format") && f.format != checkJSON {
			return options, badInput("--json and --format %s contradict each other; give one", f.format)
		}
		f.format = checkJSON
	}
	if cmd.Flags().Changed("cost-threshold") {
		if f.costThreshold < 0 || math.IsNaN(f.costThreshold) {
			return options, badInput("--cost-threshold: %v is not an amount; use 0 or more", f.costThreshold)
		}
		options.MaxIncrease = new(resource.USD(f.costThreshold))
	}
	for _, text := range f.loads {
		load, err := check.ParseLoad(text)
		if err != nil {
			return options, badInput("--load: %w", err)
		}
		options.Loads = append(options.Loads, load)
	}
	for _, text := range f.ignores {
		ignore, err := check.ParseIgnore(text)
		if err != nil {
			return options, badInput("--ignore: %w", err)
		}
		options.Ignores = append(options.Ignores, ignore)
	}
	if f.cases != "" {
		options.Fixes, err = iac.ReadFixes(f.cases)
	}
	return options, err
}

// fixesOfStack returns none if there is no stack. A ledger that cannot be read is listed among the unknowns.
func (a *app) fixesOfStack(ctx context.Context, conn *connection, deployment *iac.Deployment) []iac.Fix {
	cases, err := conn.ledger.Cases(ctx)
	if err == nil {
		records, recordsErr := conn.ledger.Records(ctx)
		if err = recordsErr; err == nil {
			return iac.FixesFrom(iac.InPlace(cases, records))
		}
	}
	if admin.Missing(err) {
		a.tell("There is no stack %s here, so no fix of its can be undone.", conn.stack.Name)
		return nil
	}
	deployment.Unknowns = append(deployment.Unknowns, iac.Note{
		Address: check.Whole, Reason: "the stack's fixes were not read: " + awserr.Cause(err),
	})
	return nil
}

func (a *app) finishCheck(
	ctx context.Context, flags *checkFlags, input string, deployment iac.Deployment, options check.Options,
) error {
	result := check.Run(ctx, deployment, options)
	err := ctx.Err()
	switch {
	case err != nil:
	case flags.format == checkMarkdown:
		_, err = io.WriteString(a.stdout, result.Markdown())
	case flags.format == checkSARIF:
		err = report.JSON(a.out, result.SARIF(inRepository(input)))
	default:
		err = emit(a, flags.format == checkJSON, result, result.Print)
	}
	if failing := result.Reaching(flags.failOn); err == nil && failing > 0 {
		return fmt.Errorf("the check failed: %s at or above --fail-on %s",
			report.Count(failing, "finding"), flags.failOn)
	}
	return err
}
