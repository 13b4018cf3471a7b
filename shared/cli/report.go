package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/owncost"
	"github.com/burstguard/burstguard/shared/internal/tool/savings"
	"github.com/burstguard/burstguard/shared/internal/workflow/patrol"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	monthLayout = "2006-01"
	thisMonth   = "current"
)

// monthlyReport is a statement with what its reader must know of the figures.
type monthlyReport struct {
	Month string `json:"month"`
	savings.Statement
	Notes []string `json:"notes"`
}

var reportNotes = []string{
	"These are On-Demand list prices, which ignore reservations, Savings Plans and discounts.",
	"A change counts at the price planned for it, until it is undone or its resource goes.",
	"burstguard's own cost is an estimate for what is enrolled now, without the free tier.",
}

const surplusNote = "Surplus credits are estimated from the load before the change. " +
	"The bill follows the real load, and can be higher."

func (a *app) report() *cobra.Command {
	var month string
	cmd := &cobra.Command{
		Use:   "report --month [YYYY-MM]",
		Short: "Sum up what was fixed, spent and saved in a month, by tag",
		Example: `  burstguard report --month
  burstguard report --month 2026-03 --tag team
  burstguard report --month 2026-03 --csv > march.csv
  burstguard report --month --tag team --profiles prod,staging --regions all`,
		// A flag whose value is optional takes it only after =, so a month that follows a space comes as an argument.
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || (len(args) == 1 && month != thisMonth) {
				return errors.New("report takes one month")
			}
			if len(args) == 1 {
				month = args[0]
			}
			if _, err := time.Parse(monthLayout, month); err != nil && month != thisMonth {
				return fmt.Errorf("%.40q is not a month; write one like 2026-03", month)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&month, "month", thisMonth, "the calendar month in UTC, as `YYYY-MM`")
	cmd.Flags().Lookup("month").NoOptDefVal = thisMonth
	tag := cmd.Flags().String("tag", "", "tag `key` to sum by; the first of the settings' cost_tags if left out")
	asJSON := jsonFlag(cmd)
	asCSV := cmd.Flags().Bool("csv", false, "print a row for each change, as CSV")
	loaded := settingsFlag(cmd, "settings `file` to use in place of the deployed one")
	cmd.Args = cobra.MatchAll(cmd.Args, func(*cobra.Command, []string) error {
		if *asJSON && *asCSV {
			return errors.New("pass one of --json and --csv")
		}
		return nil
	})
	read := func(ctx context.Context, conn *connection) (stackReport, error) {
		var given *settings.Settings
		if cmd.Flags().Changed("settings") {
			given = *loaded
		}
		r, err := a.monthlyReport(ctx, conn, month, *tag, given)
		return stackReport{conn.stackID(), r}, err
	}
	a.online(cmd, func(ctx context.Context, conn *connection, _ []string) error {
		r, err := read(ctx, conn)
		if err != nil {
			return err
		}
		if *asCSV {
			a.tellCSVNotes(r.Notes)
			return r.WriteCSV(a.stdout)
		}
		return emit(a, *asJSON, r.monthlyReport, r.print)
	})
	return a.fanOut(cmd, func(ctx context.Context, f *scope) error {
		if _, err := periodOf(month, time.Now().UTC()); err != nil { // bad input, and no failure of each account
			return err
		}
		return a.emitFleetReport(visit(ctx, f, stacksAtOnce, read), *asJSON, *asCSV)
	})
}

// monthlyReport reads one stack's month. If s is nil, it goes by the deployed settings.
func (a *app) monthlyReport(
	ctx context.Context, conn *connection, month, tag string, s *settings.Settings,
) (monthlyReport, error) {
	period, err := periodOf(month, conn.now().UTC())
	if err != nil {
		return monthlyReport{}, err
	}
	deployment, err := conn.ledger.Deployment(ctx)
	if err != nil {
		return monthlyReport{}, err
	}
	if s == nil {
		s, err = settings.Parse("the deployed settings", []byte(deployment.Settings))
		if err != nil {
			return monthlyReport{}, fmt.Errorf("%s\nuse the command line of build %s, or pass --settings",
				err.Error(), deployment.Build)
		}
	}
	_, fixes, err := conn.fixes(ctx)
	if err != nil {
		return monthlyReport{}, err
	}
	own, err := a.ownCost(ctx, conn, s)
	if err != nil {
		return monthlyReport{}, fmt.Errorf("reading what is enrolled, for burstguard's own cost: %w", err)
	}
	key := cmp.Or(append([]string{tag}, s.CostTags...)...)
	own *= resource.USD(monthsInstalled(deployment, period))
	r := monthlyReport{
		Month:     period.From.Format(monthLayout),
		Statement: savings.Tally(fixes, period, key, own),
		Notes:     reportNotes,
	}
	if slices.ContainsFunc(r.Lines, func(line savings.Line) bool { return line.SurplusEstimated }) {
		r.Notes = append(slices.Clone(r.Notes), surplusNote)
	}
	return r, nil
}

// tellCSVNotes puts on stderr the notes without which a spreadsheet's figures would mislead.
func (a *app) tellCSVNotes(notes []string) {
	a.tell("%s", reportNotes[0])
	if slices.Contains(notes, surplusNote) {
		a.tell("%s", surplusNote)
	}
}

func periodOf(month string, now time.Time) (savings.Period, error) {
	if month == thisMonth {
		month = now.Format(monthLayout)
	}
	from, _ := time.Parse(monthLayout, month) // the arguments have been checked
	if from.After(now) {
		return savings.Period{}, badInput("%s has not begun", month)
	}
	period := savings.Period{From: from, Until: from.AddDate(0, 1, 0)}
	if now.Before(period.Until) {
		period.Until = now.Truncate(time.Second)
	}
	return period, nil
}

func (a *app) ownCost(ctx context.Context, conn *connection, s *settings.Settings) (resource.USD, error) {
	account := a.reader(conn, s)
	watching, err := patrol.Inventory(ctx, account, conn.ledger)
	fleet := owncost.Fleet(s, watching.Subjects, watching.Alarms, watching.Batched, account.Standalone...)
	return owncost.Stack(s).MonthlyUSD() + fleet.MonthlyUSD(), err
}

// monthsInstalled is how much of the period the stack ran. With no installation on record, it is the whole period.
func monthsInstalled(deployment *casefile.Deployment, period savings.Period) (months float64) {
	whole := period.Months(period.From, period.Until)
	if len(deployment.Installations) == 0 {
		return whole
	}
	for _, installation := range deployment.Installations {
		months += period.Months(installation.Since, installation.SeenAt.Add(casefile.NoteEvery))
	}
	return min(months, whole)
}

func signed(amount resource.USD) string {
	if amount.Cents() > 0 {
		return "+" + amount.String()
	}
	return amount.String()
}

func (r monthlyReport) print(p *report.Printer) {
	p.Heading("%s, from %s to %s", r.From.Format("January 2006"), p.Clock(r.From), p.Clock(r.Until))
	if len(r.Lines) == 0 {
		p.Say("No change landed, or cost or saved anything.")
	}
	r.printChanges(p)
	p.Gap()
	printSums(p, r.Total())
	p.Gap()
	for _, note := range r.Notes {
		p.Say("%s", note)
	}
	if r.Tag == "" {
		p.Say("To sum by a tag, pass --tag KEY or set cost_tags.")
	}
}

func (r monthlyReport) printChanges(p *report.Printer) {
	changes := report.NewTable("LANDED", "RESOURCE", ">SPENT", ">SAVED", "CHANGE")
	for _, line := range r.Lines {
		change := fmt.Sprintf("%s: %s", line.Action, line.Change)
		if line.MonthlyUSD != 0 {
			change += fmt.Sprintf(", %s a month", signed(line.MonthlyUSD))
		}
		if line.SurplusEstimated {
			change += " (surplus estimated)"
		}
		if line.EndedAt.After(line.LandedAt) {
			change += ", until " + line.EndedAt.Format(time.DateOnly)
		}
		landed := line.LandedAt.Format(time.DateOnly)
		changes.Add(report.Plain, landed, string(line.Resource), line.SpentUSD.String(), line.SavedUSD.String(), change)
	}
	p.Table(changes)
}

func printSums(p *report.Printer, r savings.Total) {
	title := ""
	if r.Tag != "" {
		title = "TAG " + report.Clean(r.Tag)
	}
	sums := report.NewTable(title, ">CHANGES", ">SPENT", ">SAVED", ">NET SAVING")
	add := func(style report.Style, label string, sum savings.Sum) {
		spent, saved, net := sum.SpentUSD.String(), sum.SavedUSD.String(), sum.NetUSD.String()
		sums.Add(style, label, fmt.Sprint(sum.Changes), spent, saved, net)
	}
	for _, group := range r.Groups {
		if r.Tag == "" {
			add(report.Plain, "All resources", group.Sum)
		} else {
			add(report.Plain, cmp.Or(group.TagValue, "(no tag)"), group.Sum)
		}
	}
	sums.Add(report.Plain, "burstguard itself", "", r.OwnUSD.String(), "", (-r.OwnUSD).String())
	total := r.Sum
	total.SpentUSD += r.OwnUSD
	add(report.Bold, "Total", total)
	p.Table(sums)
}

func (conn *connection) fixes(ctx context.Context) ([]*casefile.Case, []*savings.Fix, error) {
	cases, err := conn.ledger.Cases(ctx)
	if err != nil {
		return nil, nil, err
	}
	records, err := conn.ledger.Records(ctx)
	return cases, savings.Fixes(cases, records), err
}
