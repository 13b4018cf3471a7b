package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/scan"
)

// scanCharts keeps the charts of a scan's most urgent limits, since the scan discards each instance's metrics.
type scanCharts struct {
	file *pageFile

	mutex  sync.Mutex
	limits []chartedLimit
	seen   int
}

type chartedLimit struct {
	scan.Finding
	html.Section
}

func (c *scanCharts) add(f scan.Finding, in plan.Input, limit casefile.Finding, fix casefile.Plan) {
	if !c.file.wanted() {
		return
	}
	m := html.Measurement{Observation: in.Observation, Diagnosis: in.Diagnosis}
	section := html.Section{
		Title:   fmt.Sprintf("%s on %s", limit.Limit, titled(f.Resource, m.Tags(f.Resource))),
		Lead:    fmt.Sprintf("In %s %s, %s.", f.Account, f.Region, limit.Summary),
		Buckets: m.Finding(limit),
		Body: func(p *report.Printer) {
			p.Field("Next", "%s", f.Next)
			p.Options(fix)
		},
	}
	if f.Group != "" {
		section.Lead += fmt.Sprintf(" It is the most urgent of its kind in %s.", f.Group)
	}
	if len(section.Buckets) == 0 {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.seen++
	c.limits = append(c.limits, chartedLimit{f, section})
	slices.SortStableFunc(c.limits, func(a, b chartedLimit) int {
		return cmp.Or(
			cmp.Compare(a.Tier(), b.Tier()),
			a.BitesAt.Compare(b.BitesAt),
			cmp.Compare(a.Resource, b.Resource),
		)
	})
	// A group is drawn once, by its most urgent member.
	var kept []chartedLimit
	for _, charted := range c.limits {
		if !slices.ContainsFunc(kept, func(earlier chartedLimit) bool { return earlier.Alike(charted.Finding) }) {
			kept = append(kept, charted)
		}
	}
	c.limits = kept[:min(len(kept), mostCharted)]
}

func (c *scanCharts) page(found *scan.Report) html.Page {
	runOut := filter(found.Findings, func(f scan.Finding) bool { return f.Tier() == scan.RunsOut })
	page := html.Page{
		Subject:  fmt.Sprintf("scan of %s at %s", report.Count(len(found.Scanned), "region"), html.Clock(found.Time)),
		Headline: scanHeadline(found, runOut),
		Figures: []html.Figure{
			{Value: report.Count(len(runOut), "limit"), Label: "running out, quotas included"},
			{Value: found.TrueSavingUSD.BesideList(found.SavingUSD), Label: "a month to save, at most"},
			{Value: report.Count(len(found.Findings), "finding"), Label: "in all"},
		},
	}
	if cost := found.Watching; cost.Stacks > 0 {
		figure := html.Figure{Value: cost.MonthlyUSD.String(), Label: "a month for burstguard to watch it all"}
		page.Figures = append(page.Figures, figure)
	}
	if len(found.Unknown) > 0 {
		page.Lead = "Not everything could be read, so there may be more. The report below says what is missing."
	}
	if c.seen > len(c.limits) {
		page.Lead += fmt.Sprintf(" The %d most urgent of %d limits are drawn.", len(c.limits), c.seen)
	}
	if hasTeams(found) {
		teams := func(p *report.Printer) { printTeams(p, found) }
		page.Sections = append(page.Sections, html.Section{Title: "By team", Body: teams})
	}
	for _, e := range c.limits {
		page.Sections = append(page.Sections, e.Section)
	}
	if found.TrueSavingUSD > 0 {
		savings := func(p *report.Printer) { printSavings(p, found) }
		page.Sections = append(page.Sections, html.Section{Title: "The largest savings", Body: savings})
	}
	whole := func(p *report.Printer) { printScan(p, found, 0, nil) }
	page.Sections = append(page.Sections, html.Section{Title: "The whole report", Body: whole})
	return page
}

func scanHeadline(found *scan.Report, runOut []scan.Finding) string {
	switch {
	case len(runOut) == 0 && len(found.Unknown) > 0:
		return "Nothing that could be read is running out"
	case len(runOut) == 0:
		return "Nothing is running out"
	}
	first := runOut[0]
	limit := strings.TrimSpace(string(first.Topic) + " limit")
	when := "is near its " + limit
	if left := first.BitesAt.Sub(found.Time); left > 0 {
		when = fmt.Sprintf("reaches its %s in %s", limit, resource.Span(left))
	} else if !first.BitesAt.IsZero() {
		when = "has reached its " + limit
	}
	text := fmt.Sprintf("%s %s", cmp.Or(first.Name, string(first.Resource)), when)
	if len(runOut) > 1 {
		text += fmt.Sprintf(", the first of %d", len(runOut))
	}
	return text
}

func printSavings(p *report.Printer, found *scan.Report) {
	const most = 10
	savings := scan.Clusters(filter(found.Findings, func(f scan.Finding) bool { return f.TrueUSD() > 0 }))
	sortByMoney(savings)
	table := report.NewTable("RESOURCE", "NAME", "KIND", ">A MONTH", "NEXT")
	for _, cluster := range savings[:min(len(savings), most)] {
		id, name := clusterCells(cluster)
		next := cluster[0].Next
		if len(cluster) > 1 {
			next = "for the first: " + next
		}
		saving := cluster.TrueUSD().BesideList(cluster.MonthlyUSD())
		table.Add(report.Plain, id, name, string(cluster[0].Kind), saving, next)
		table.Bar(3, float64(cluster.TrueUSD()))
	}
	p.Table(table)
}
