package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/picture"
	"github.com/burstguard/burstguard/shared/internal/report"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// casePage draws the case on today's reading of its metrics, which the ledger does not keep.
func (a *app) casePage(ctx context.Context, conn *connection, c *casefile.Case) picture.Page {
	page := picture.Page{Subject: fmt.Sprint("show ", c.ID), Headline: fmt.Sprintf("%s on %s is %s", c.Action, c.Resource, c.State), Lead: c.Reason}
	if c.Plan.After.MonthlyUSD > 0 {
		page.Figures = []picture.Figure{priceFigure(c.Plan)}
	}
	id := cmp.Or(c.Finding.Resource, c.Resource)
	if kind := id.Kind(); c.Limit != "" && (kind == resource.KindInstance || kind == resource.KindVolume) {
		charts := picture.Section{Title: string(c.Limit), Lead: c.Finding.Summary, Moments: picture.Moments(c)}
		in, err := a.measure(ctx, conn, a.reader(conn, settings.Default()), id)
		if err == nil {
			charts.Buckets = picture.Measurement{Observation: in.Observation, Diagnosis: in.Diagnosis}.Case(c)
		}
		if len(charts.Buckets) == 0 {
			charts.Lead = "No chart: " + cmp.Or(err, errNoMetrics).Error()
			a.warn("the page has no chart: %v", cmp.Or(err, errNoMetrics))
		}
		page.Sections = append(page.Sections, charts)
	}
	page.Sections = append(page.Sections, picture.Section{Body: func(p *report.Printer) { p.Case(c) }})
	return page
}

var errNoMetrics = errors.New("charts need a running instance, a limit with a rate, and a case from the last 14 days")
