package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/command"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/internal/tool/uninstall"
)

const (
	windDownTimeout = 45 * time.Minute
	windDownPoll    = 15 * time.Second
)

func (a *app) uninstall() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Wind the stack down, and remove its alarms and marks",
		Long: "Make the stack safe to delete: changes under way finish or go back, waiting cases expire, " +
			"and its alarms and\n" +
			"marks are removed with your own rights. It can be run again, and `burstguard resume` calls it off." +
			uninstallHelp,
		Example: `  burstguard uninstall
  burstguard uninstall --yes --wait 2h --json`,
		Args: cobra.NoArgs,
	}
	asJSON, yes := jsonFlag(cmd), yesFlag(cmd)
	wait := durationFlag(cmd, "wait", windDownTimeout, "how long to wait for changes under way")
	abandon := cmd.Flags().Bool("abandon", false,
		"go on though what it has stopped on purpose, drained or pre-warmed stays so")
	return a.online(cmd, func(ctx context.Context, conn *connection, _ []string) error {
		site := uninstall.Site{
			Stack: conn.stack, Ledger: conn.ledger,
			EC2: ec2api.New(conn.aws), Alarms: alarms.New(conn.aws), Assets: assets.New(conn.aws),
		}
		planned, err := conn.planUninstall(ctx, site, *abandon)
		if err != nil {
			return err
		}
		preview := a.preview(conn)
		preview.Heading("Uninstalling: changes under way finish or go back, waiting cases expire, " +
			"and nothing new begins")
		preview.Field("Removes", "%s", planned.countRemoved())
		backups := report.Count(len(planned.Backups), "backup")
		preview.Field("Keeps", "every fix in place, %s, the ledger and the audit trail", backups)
		if !*yes {
			if err := a.confirm("uninstall"); err != nil {
				return err
			}
		}
		deployed, err := a.windDown(ctx, conn, site, *wait)
		if err != nil {
			return err
		}
		d, err := conn.planUninstall(ctx, site, *abandon)
		if err != nil {
			return err
		}
		if err := site.Remove(ctx, d.Removed); err != nil {
			return fmt.Errorf("%w\nthe stack stays wound down; run uninstall again before you delete it", err)
		}
		// Patrol may have deleted some of the alarms first.
		d.Removed.Alarms = distinct(append(planned.Removed.Alarms, d.Removed.Alarms...))
		if d.Removed.Alarms == nil {
			d.Removed.Alarms = []string{}
		}
		if deployed {
			d.LastStep = fmt.Sprintf("aws cloudformation delete-stack --region %s --stack-name %s",
				conn.stack.Region, conn.cloudFormationName(ctx))
		}
		return emit(a, *asJSON, d, d.print)
	})
}

// cloudFormationName differs from the stack's own where another CDK app or a StackSet deployed it.
func (conn *connection) cloudFormationName(ctx context.Context) string {
	if noted, err := conn.ledger.Deployment(ctx); err == nil {
		if parts := strings.Split(noted.Latest().ID, "/"); len(parts) == 3 { // arn:…:stack/NAME/ID
			return parts[1]
		}
	}
	return conn.stack.Name
}

// windDown returns once nothing is under way. It reports whether the stack is still there.
func (a *app) windDown(ctx context.Context, conn *connection, site uninstall.Site, wait time.Duration) (bool, error) {
	_, err := conn.send(ctx, command.Command{Verb: command.Uninstall}, answerTimeout)
	if admin.Missing(err) {
		a.warn("the stack has already been deleted, so this only clears up after it")
		holds, err := site.Recovering(ctx)
		if err == nil && len(holds) > 0 {
			err = fmt.Errorf("no stack is left to finish a resize: start each instance, "+
				"put it back in its target groups, remove the tag, and run this again%s", listHolds(holds))
		}
		return false, err
	}
	if err != nil {
		return true, err
	}
	var holds []uninstall.Hold
	err = conn.await(ctx, conn.now().Add(wait), windDownPoll, func() (bool, error) {
		cases, err := conn.ledger.Cases(ctx)
		if err != nil {
			return false, err
		}
		recovering, err := site.Recovering(ctx)
		if err != nil {
			return false, err
		}
		writer, err := conn.ledger.Cursor(ctx, casefile.DutyAlarms)
		if err != nil {
			return false, err
		}
		before := holds
		holds = slices.Concat(uninstall.Busy(cases), recovering, uninstall.WritingAlarms(writer, conn.now()))
		for _, hold := range holds {
			if !slices.Contains(before, hold) {
				a.tell("Waiting for %s: %s", hold.Resource, hold.Reason)
			}
		}
		return len(holds) == 0, nil
	})
	if err != nil {
		return true, fmt.Errorf("do not delete the stack yet, since it still has work under way: %w%s\n"+
			"it goes on winding down; run uninstall again, or call it off with `burstguard resume`",
			err, listHolds(holds))
	}
	fleet, err := conn.ledger.Fleet(ctx)
	if err == nil && fleet.Uninstall == nil {
		err = errors.New("somebody resumed the stack meanwhile, so nothing was removed")
	}
	return true, err
}

func listHolds(holds []uninstall.Hold) (text string) {
	for _, hold := range holds {
		text += fmt.Sprintf("\n  %s: %s", hold.Resource, hold.Reason)
	}
	return text
}
