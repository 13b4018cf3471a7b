package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/selftest"
)

// selftestFlags are those of selftest, without AWS's.
type selftestFlags struct {
	selftest.Options
	account, reportFile string
	plan, cleanup       bool
	asJSON, yes         *bool
}

func (a *app) selftest() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "selftest",
		Short: "Prove a stack on small resources of its own, in a sandbox account",
		Long: "Make small resources in an empty sandbox account, have the stack fix, roll back and sweep them,\n" +
			"and report on each assumption about AWS. It costs money, and removes what it made.",
		Example: `  burstguard selftest --plan
  burstguard selftest --account 123456789012
  burstguard selftest --account 123456789012 --cleanup`,
		Args: cobra.NoArgs,
	}
	f := &selftestFlags{asJSON: jsonFlag(cmd), yes: yesFlag(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&f.account, "account", "", "the sandbox account's id, which must be the caller's")
	flags.StringVar(&f.reportFile, "report", "", "a new file for the report (default selftest-TIME.json)")
	flags.BoolVar(&f.plan, "plan", false, "only print what it would make and cost; needs no credentials")
	flags.BoolVar(&f.cleanup, "cleanup", false, "only remove what earlier runs have left")
	flags.BoolVar(&f.Databases, "databases", false, "also change an RDS database")
	flags.BoolVar(&f.FileSystems, "file-systems", false, "also change an EFS file system")
	flags.BoolVar(&f.Quotas, "quotas", false, "also request quota, which cannot be withdrawn")
	a.online(cmd, func(ctx context.Context, conn *connection, _ []string) error {
		if conn.stack.Account != f.account {
			return badInput("--account is %s, but these credentials are for %s; nothing was done",
				f.account, conn.stack.Account)
		}
		if f.cleanup {
			return a.cleanUpSelftest(ctx, conn, f)
		}
		return a.runSelftest(ctx, conn, f)
	})
	online := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case f.plan && f.cleanup:
			return badInput("--plan and --cleanup do not go together; --cleanup lists what it would remove, and asks")
		case f.plan:
			plan := selftest.NewPlan(f.Options)
			return emit(a, *f.asJSON, plan, func(p *report.Printer) {
				printSelftestPlan(p, plan)
				p.Heading("Settings to deploy")
				p.Verbatim(2, strings.TrimSpace(plan.Settings))
				p.Heading("Rights that you need, beyond an approver's")
				p.Say("%s", strings.Join(plan.Rights, ", "))
			})
		case !accountNumber.MatchString(f.account):
			return badInput("--account needs the 12 digits of the sandbox account; --plan needs no account")
		}
		return online(cmd, args)
	}
	return cmd
}

func (a *app) selftestSite(conn *connection) selftest.Site {
	return selftest.Site{
		Stack: conn.stack, AWS: conn.aws, Ledger: conn.ledger, Admin: conn.admin, Caller: conn.caller,
		Now: conn.now, Sleep: conn.sleep,
		Tell: func(format string, args ...any) {
			a.tell("%s %s", conn.now().UTC().Format(time.TimeOnly), fmt.Sprintf(format, args...))
		},
	}
}

func (a *app) runSelftest(ctx context.Context, conn *connection, f *selftestFlags) error {
	site := a.selftestSite(conn)
	ready, err := site.Check(ctx, f.Options)
	if err != nil {
		return err
	}
	printSelftestPlan(a.preview(conn), selftest.NewPlan(f.Options))
	for _, warning := range ready.Warnings {
		a.warn("%s", warning)
	}
	if !*f.yes {
		if err := a.confirm("run the self-test"); err != nil {
			return err
		}
	}
	// A path that cannot be written should not be found out after an hour.
	path := cmp.Or(f.reportFile, "selftest-"+conn.now().UTC().Format("20060102T150405Z")+".json")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return badInput("--report: %w", err)
	}
	// A closed terminal or a cancelled job must clean up as an interrupt does.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // an interrupt also ends a `tee`, and the next line of progress would be fatal
	a.tell("If this is cut short, `%s` removes what it made.",
		conn.route.hint("burstguard selftest --account "+f.account+" --cleanup"))
	result, left := site.Run(ctx, ready, selftest.NewRunID())
	saveErr := errors.Join(report.JSON(report.New(file, false), result), file.Close())
	if saveErr == nil {
		a.tell("The report is in %s.", path)
	}
	for _, l := range left {
		a.warn("%s is left: %s", l.ID, l.Reason)
	}
	printErr := emit(a, *f.asJSON, result, func(p *report.Printer) { printSelftestReport(p, result) })
	return errors.Join(result.Err(), saveErr, printErr)
}

// selftestCleanup is what --cleanup did.
type selftestCleanup struct {
	Removed []resource.ID       `json:"removed"`
	Left    []selftest.Leftover `json:"left"`
	Spared  []selftest.Spared   `json:"spared"`
}

// cleanUpSelftest needs no stack, and does not mind what else the account holds.
func (a *app) cleanUpSelftest(ctx context.Context, conn *connection, f *selftestFlags) error {
	site := a.selftestSite(conn)
	found, spared, err := site.Leftovers(ctx)
	done := selftestCleanup{Removed: []resource.ID{}, Left: []selftest.Leftover{}}
	done.Spared = append([]selftest.Spared{}, spared...)
	for _, l := range found {
		done.Removed = append(done.Removed, l.ID)
	}
	if len(found) > 0 {
		a.preview(conn).Field("Removes", "%s", report.Join(done.Removed))
		if !*f.yes {
			if err := a.confirm("remove them"); err != nil {
				return err
			}
		}
		found, err = site.Cleanup(ctx, "")
		done.Left = append(done.Left, found...)
	}
	done.Removed = filter(done.Removed, func(id resource.ID) bool {
		return !slices.ContainsFunc(done.Left, func(l selftest.Leftover) bool { return l.ID == id })
	})
	if err != nil {
		return fmt.Errorf("not everything could be listed, so run --cleanup again: %w", err)
	}
	if err := emit(a, *f.asJSON, done, done.print); err != nil || len(done.Left) == 0 {
		return err
	}
	return errors.New("the cleanup did not finish; run it again")
}
