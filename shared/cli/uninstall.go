package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/admin"
	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/command"
	"github.com/burstguard/burstguard/shared/internal/report"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/internal/savings"
	"github.com/burstguard/burstguard/shared/internal/uninstall"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	windDownTimeout = 45 * time.Minute
	windDownPoll    = 15 * time.Second
)

// departure is what an uninstall removed and what it leaves.
type departure struct {
	Removed   uninstall.Traces `json:"removed"`
	Fixes     []keptFix        `json:"fixes"`
	Abandoned []uninstall.Hold `json:"abandoned"`
	// Verifying are the open cases that lack only their verdict.
	Verifying []casefile.ID `json:"verifying"`
	Backups   []resource.ID `json:"backups"`
	Ledger    string        `json:"ledger"`
	AuditLog  string        `json:"audit_log"`
	// Halts are those from before the uninstall, which a reinstall keeps.
	Halts []casefile.Halt `json:"halts"`
	// LastStep is empty if the stack has already been deleted.
	LastStep string `json:"last_step"`
}

type keptFix struct {
	Case       casefile.ID     `json:"case"`
	Resource   resource.ID     `json:"resource"`
	Action     settings.Action `json:"action"`
	Change     string          `json:"change"`
	MonthlyUSD resource.USD    `json:"monthly_usd"`
}

func (a *app) uninstall() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Wind the stack down, and remove its alarms and marks",
		Long: "Make the stack safe to delete: changes under way finish or go back, waiting cases expire, and its alarms and\n" +
			"marks are removed with your own rights. It can be run again, and `burstguard resume` calls it off.",
		Example: `  burstguard uninstall
  burstguard uninstall --yes --wait 2h --json`,
		Args: cobra.NoArgs,
	}
	asJSON, yes, wait := jsonFlag(cmd), yesFlag(cmd), settings.Duration(windDownTimeout)
	cmd.Flags().Var(duration{&wait}, "wait", "how long to wait for changes under way")
	abandon := cmd.Flags().Bool("abandon", false, "go on though what it has stopped on purpose, drained or pre-warmed stays so")
	return a.online(cmd, func(ctx context.Context, conn *connection, _ []string) error {
		site := uninstall.Site{Stack: conn.stack, Cloud: conn.clients, Ledger: conn.ledger}
		planned, err := conn.departure(ctx, site, *abandon)
		if err != nil {
			return err
		}
		preview := a.preview(conn)
		preview.Heading("Uninstalling: changes under way finish or go back, waiting cases expire, and nothing new begins")
		preview.Field("Removes", "%s and %s", report.Count(len(planned.Removed.Alarms), "alarm"), report.Count(len(planned.Removed.Marks), "sweep mark"))
		preview.Field("Keeps", "every fix in place, %s, the ledger and the audit trail", report.Count(len(planned.Backups), "backup"))
		if !*yes {
			if err := a.confirm(command.Uninstall); err != nil {
				return err
			}
		}
		deployed, err := a.windDown(ctx, conn, site, time.Duration(wait))
		if err != nil {
			return err
		}
		d, err := conn.departure(ctx, site, *abandon)
		if err != nil {
			return err
		}
		if err := site.Remove(ctx, d.Removed); err != nil {
			return fmt.Errorf("%w\nthe stack stays wound down; run uninstall again before you delete it", err)
		}
		// Patrol may have deleted some of the alarms first.
		if d.Removed.Alarms = distinct(append(planned.Removed.Alarms, d.Removed.Alarms...)); d.Removed.Alarms == nil {
			d.Removed.Alarms = []string{}
		}
		if deployed {
			d.LastStep = fmt.Sprintf("aws cloudformation delete-stack --region %s --stack-name %s", conn.stack.Region, conn.cloudFormationName(ctx))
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
	answer, err := conn.send(ctx, command.Command{Verb: command.Uninstall}, answerTimeout)
	if admin.Missing(err) {
		a.warn("the stack has already been deleted, so this only clears up after it")
		holds, err := site.Recovering(ctx)
		if err == nil && len(holds) > 0 {
			err = fmt.Errorf("no stack is left to finish a resize: start each instance, put it back in its target groups, remove the tag, "+
				"and run this again%s", listHolds(holds))
		}
		return false, err
	}
	if err == nil && strings.HasPrefix(answer, command.Declined) {
		err = errors.New(answer)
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
		before := holds
		holds = append(uninstall.Busy(cases), recovering...)
		for _, hold := range holds {
			if !slices.Contains(before, hold) {
				a.tell("Waiting for %s: %s", hold.Resource, hold.Reason)
			}
		}
		return len(holds) == 0, nil
	})
	if err != nil {
		return true, fmt.Errorf("do not delete the stack yet, since it still has work under way: %w%s\n"+
			"it goes on winding down; run uninstall again, or call it off with `burstguard resume`", err, listHolds(holds))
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

// departure reads what there is to remove and what stays. It refuses to leave anything unfinished unasked.
func (conn *connection) departure(ctx context.Context, site uninstall.Site, abandon bool) (*departure, error) {
	d := &departure{Ledger: conn.stack.Table(), AuditLog: conn.stack.AuditLog(), Fixes: []keptFix{}, Verifying: []casefile.ID{}, Halts: []casefile.Halt{}}
	fleet, err := conn.ledger.Fleet(ctx)
	if err != nil {
		return nil, err
	}
	if fleet.Uninstall != nil {
		fleet.EndUninstall() // on this copy, to see what a reinstall would find
	}
	for _, halt := range []*casefile.Halt{fleet.Paused, fleet.Tripped, fleet.SweepHalted} {
		if halt != nil {
			d.Halts = append(d.Halts, *halt)
		}
	}
	cases, fixes, err := conn.fixes(ctx)
	if err != nil {
		return nil, err
	}
	if d.Abandoned, err = site.Unfinished(ctx, cases); err != nil {
		return nil, err
	}
	if len(d.Abandoned) > 0 && !abandon {
		return nil, fmt.Errorf("without the stack these would stay as they are; put them back, by `burstguard undo` or by hand, or pass --abandon%s", listHolds(d.Abandoned))
	}
	for _, fix := range fixes {
		if c := fix.Case; fix.Ended.IsZero() && c.Action != settings.Delete {
			d.Fixes = append(d.Fixes, keptFix{c.ID, c.Resource, c.Action, fix.Change(), fix.MonthlyUSD.Cents()})
		}
	}
	for _, c := range keep(cases, func(c *casefile.Case) bool {
		return c.State == casefile.Verifying && c.Event == nil && len(c.Progress.Drained) == 0
	}) {
		d.Verifying = append(d.Verifying, c.ID)
	}
	if d.Removed, err = site.Traces(ctx); err != nil {
		return nil, err
	}
	d.Backups, err = site.Backups(ctx)
	return d, err
}

func (conn *connection) fixes(ctx context.Context) ([]*casefile.Case, []*savings.Fix, error) {
	cases, err := conn.ledger.Cases(ctx)
	if err != nil {
		return nil, nil, err
	}
	records, err := conn.ledger.Records(ctx)
	return cases, savings.Fixes(cases, records), err
}

func (d *departure) print(p *report.Printer) {
	p.Heading("Removed %s and %s", report.Count(len(d.Removed.Alarms), "alarm"), report.Count(len(d.Removed.Marks), "sweep mark"))
	p.Heading("What stays")
	var fixes, abandoned []string
	for _, fix := range d.Fixes {
		fixes = append(fixes, fmt.Sprintf("%s: %s (%s, %s a month)", fix.Resource, fix.Change, fix.Action, signed(fix.MonthlyUSD)))
	}
	if len(fixes) == 0 {
		fixes = []string{"none"}
	}
	for _, hold := range d.Abandoned {
		abandoned = append(abandoned, fmt.Sprintf("%s: %s", hold.Resource, hold.Reason))
	}
	p.Fields("Fixes", fixes)
	p.Fields("Abandoned", abandoned)
	if len(d.Verifying) > 0 {
		p.Field("Verifying", "%s: the change is made, and only its verdict is outstanding", report.Join(d.Verifying))
	}
	if p.Field("Backups", "%s", report.Join(d.Backups)); len(d.Backups) > 0 {
		p.Field("", "nothing expires them now; `burstguard restore` works without the stack")
	}
	p.Field("Records", "the table %s, and the audit trail in the log group %s", d.Ledger, d.AuditLog)
	p.Field("Tags", "your own, such as %s and %s", settings.TagMode, settings.TagKeep)
	for _, halt := range d.Halts {
		p.Field("Halt", "from %s (%s); a reinstall keeps it until `burstguard resume`", p.Clock(halt.At), cmp.Or(halt.Reason, "paused by "+halt.By))
	}
	if d.LastStep != "" {
		p.Heading("Last step: delete the stack the way it was deployed (cdk destroy, Terraform, its StackSet), or run")
		p.Verbatim(2, d.LastStep)
	}
}
