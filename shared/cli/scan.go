package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/report"
	"github.com/burstguard/burstguard/shared/internal/scan"
)

func (a *app) scan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Survey a region for what binds or is about to, most urgent first",
		Long:  "Survey one region. It only reads, and needs no deployed stack and no tags.",
		Example: `  burstguard scan
  burstguard scan --profile prod --region eu-west-1 --json`,
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	loaded := settingsFlag(cmd, "settings `file` to judge under; the defaults if left out")
	return a.online(cmd, func(ctx context.Context, conn *connection, _ []string) error {
		found := scan.Run(ctx, a.reader(conn, *loaded), func(section string) { a.tell("Reading %s…", section) })
		if err := ctx.Err(); err != nil {
			return err
		}
		return emit(a, *asJSON, found, func(p *report.Printer) { printScan(p, found) })
	})
}

func printScan(p *report.Printer, found *scan.Report) {
	p.Heading("%s", report.Count(len(found.Findings), "finding"))
	for _, f := range found.Findings {
		p.Heading("%s: %s", f.Kind, f.Resource)
		p.Say("%s", f.Reason)
		if !f.BitesAt.IsZero() {
			p.Field("Bites at", "%s", p.Clock(f.BitesAt))
		}
		if f.Next != "" {
			p.Field("Next", "%s", f.Next)
		}
	}
	if len(found.Unknown) > 0 {
		p.Heading("Could not be read, so there may be more")
	}
	for _, unknown := range found.Unknown {
		p.Say("%s: %s", unknown.What, unknown.Cause)
	}
}
