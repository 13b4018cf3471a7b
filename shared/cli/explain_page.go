package cli

import (
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

func (e *explanation) page() html.Page {
	m := e.measured
	page := html.Page{
		Subject:  fmt.Sprintf("explain %s at %s", titled(e.Resource, m.Tags(e.Resource)), html.Clock(e.Time)),
		Headline: e.Summary,
	}
	if len(e.Applications) > 0 {
		page.Sections = append(page.Sections, html.Section{Body: e.printApplications})
	}
	var quiet []html.Bucket
	for _, f := range e.Findings {
		if pressing(f) {
			page.Sections = append(page.Sections, html.Section{
				Title:   fmt.Sprintf("%s on %s", f.Limit, titled(f.Resource, m.Tags(f.Resource))),
				Buckets: m.Finding(f),
				Moments: m.Changes(f.Resource),
				Body:    func(p *report.Printer) { e.printAnswer(p, f) },
			})
		} else if f.LevelPct != nil && !f.Estimated && !slices.ContainsFunc(e.Findings, pressing) {
			quiet = append(quiet, m.Finding(f)...)
		}
	}
	for _, proposed := range e.Plans {
		if proposed.After.Config != (resource.Config{}) {
			page.Figures = append(page.Figures, priceFigure(proposed.Plan))
		}
	}
	page.Sections = append(page.Sections, html.Section{
		Title:   "Limits, the most pressing first",
		Buckets: quiet,
		Body:    func(p *report.Printer) { p.Findings(e.Findings) },
	})
	return page
}
