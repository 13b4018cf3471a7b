package demo

import (
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

// Page draws the stories and their sum.
func (d *Demo) Page() html.Page {
	changes := 0
	page := html.Page{
		Subject: d.title(),
		Headline: fmt.Sprintf("Throttling fell from %d minutes to %d",
			d.Without.ThrottledMinutes, d.With.ThrottledMinutes),
		Lead: introduction,
	}
	if d.Without.ThrottledMinutes == 0 {
		page.Headline = "Nothing was throttled"
	}
	var downtime time.Duration
	for _, s := range d.Stories {
		section := html.Section{
			Title:   s.Name + ": " + s.About,
			Lead:    "It starts on " + s.setup() + ". The bucket: " + buckets[s.limit()].about,
			Moments: html.Moments(s.Cases...),
			Body:    s.tellOutcome,
		}
		for _, r := range s.Resources {
			section.Buckets = append(section.Buckets, d.runs.Buckets(r.ID)...)
		}
		if len(s.Cases) > 0 {
			section.Details = s.tellCases
		}
		page.Sections = append(page.Sections, section)
		changes += len(s.steps())
		for _, c := range s.Cases {
			downtime += time.Duration(c.Progress.DowntimeSeconds) * time.Second
		}
	}
	page.Figures = []html.Figure{
		{Value: report.Count(changes, "change"), Label: "made by burstguard"},
		{Value: fmt.Sprintf("%s → %s", d.Without.CostUSD, d.With.CostUSD), Label: "cost without it and with it"},
		{Value: fmt.Sprintf("%.0f min", downtime.Minutes()), Label: "of downtime, for all changes together"},
	}
	if len(d.Stories) > 1 {
		page.Sections = append([]html.Section{{Body: d.tellSum}}, page.Sections...)
	}
	return page
}

func (s Story) tellCases(p *report.Printer) {
	p.Clock = func(t time.Time) string { return t.Format("2 Jan 15:04") }
	for _, c := range s.Cases {
		p.Heading("%s for %s", c.Action, c.Limit)
		tellCase(p, c)
	}
}
