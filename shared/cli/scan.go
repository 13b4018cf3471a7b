package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/scan"
	"github.com/burstguard/burstguard/shared/settings"
)

// scansAtOnce bounds memory, since each scan holds the metrics of a batch of instances.
const scansAtOnce = 6

func (a *app) scan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "List what will throttle and when, zombies, quotas and savings, most urgent first",
		Long: "Survey one region, or many regions and accounts. " +
			"It only reads, and needs no deployed stack and no tags.\n" +
			"AWS charges $0.01 for each 1,000 metrics that it reads, which is about a cent for 40 instances." +
			scanHelp,
		Example: `  burstguard scan
  burstguard scan --profile prod --region eu-west-1 --json
  burstguard scan --regions all --html scan.html
  burstguard scan --only zombie --team-tag owner
  burstguard scan --policy > scan-policy.json
  burstguard scan --accounts 111122223333,444455556666 --role burstguard-scan --regions us-east-1,eu-west-1`,
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	charts := &scanCharts{file: htmlFlag(cmd)}
	top := cmd.Flags().Uint("top", 20,
		"print the first `N` entries of each section, or with 0 all; JSON and HTML always have all")
	options := scan.Options{Limit: charts.add}
	choiceFlag(cmd, &options.Only, "only", "look for one kind of finding",
		scan.Limit, scan.Quota, scan.Zombie, scan.Oversized, scan.Advice)
	loaded := settingsFlag(cmd, "settings `file` to judge under, and for cost_tags; the defaults if left out")
	teamTag := cmd.Flags().String("team-tag", "", "tag `key` to sum by; the settings' notices.team_tag, or team")
	chosenSettings := func() *settings.Settings {
		s := *loaded
		s.Notices.TeamTag = cmp.Or(*teamTag, s.Notices.TeamTag)
		return s
	}
	routes := map[scan.Place]route{}
	// Every result goes out through here, whether it is of one place or many.
	show := func(ctx context.Context, found *scan.Report, failed error) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		text := func(p *report.Printer) { printScan(p, found, int(*top), routes) }
		draw := func() html.Page { return charts.page(found) }
		return errors.Join(failed, emitWithPage(a, *asJSON, found, text, charts.file, draw))
	}
	a.online(cmd, func(ctx context.Context, conn *connection, _ []string) error {
		a.tell("Scanning account %s in %s. Nothing is changed.", conn.stack.Account, conn.stack.Region)
		progress := func(step string) { a.tell("Reading %s…", step) }
		found, err := a.scanPlace(ctx, conn, chosenSettings(), options, progress)
		return show(ctx, found, err)
	})
	a.fanOut(cmd, func(ctx context.Context, f *scope) error {
		found, err := a.scanAll(ctx, f, chosenSettings(), options, routes)
		return show(ctx, found, err)
	})
	return a.withScanPolicy(cmd)
}

func (a *app) scanPlace(
	ctx context.Context, conn *connection, s *settings.Settings, options scan.Options, progress func(string),
) (*scan.Report, error) {
	options.Survey, options.Readers, options.Progress = conn.survey, conn.readers, progress
	return scan.Run(ctx, a.reader(conn, s), options)
}

// scanAll notes in routes how it reached each place.
func (a *app) scanAll(
	ctx context.Context, f *scope, s *settings.Settings, options scan.Options, routes map[scan.Place]route,
) (*scan.Report, error) {
	all := visit(ctx, f, scansAtOnce, func(ctx context.Context, conn *connection) (*scan.Report, error) {
		where := conn.stack.Account + " " + conn.stack.Region
		found, err := a.scanPlace(ctx, conn, s, options, func(step string) { a.tell("%s: reading %s…", where, step) })
		a.tell("%s: %s", where, report.Count(len(found.Findings), "finding"))
		return found, err
	})
	reports := make([]*scan.Report, len(all))
	for i, one := range all {
		reports[i] = one.value
		routes[scan.Place{Account: one.Account, Region: one.Region}] = f.routeTo(one.place)
		if one.value == nil {
			reports[i] = &scan.Report{Unknown: []scan.Unknown{{
				What: fmt.Sprintf("all of %s", one.place), Cause: strings.ReplaceAll(one.err.Error(), "\n", ": "),
				Place: scan.Place{Account: one.Account, Region: cmp.Or(one.Region, f.Region)},
			}}}
		}
	}
	return scan.Merge(reports...), all.err()
}
