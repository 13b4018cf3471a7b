package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/tool/compare"
	"github.com/burstguard/burstguard/shared/settings"
)

// comparison is two runs, with the scenario that they are of.
type comparison struct {
	*compare.Comparison
	name     string
	scenario *scenario.Scenario
}

func (a *app) compare(
	ctx context.Context, file string, s *scenario.Scenario, options sim.Options, asJSON bool, page *pageFile,
) error {
	runs, err := compare.Run(ctx, s, options, func(with bool) {
		if with {
			a.tell("Simulating with burstguard…")
		} else {
			a.tell("Simulating without burstguard…")
		}
	})
	if err != nil {
		return err
	}
	if len(runs.Estimates) > 0 && len(runs.With.Casefiles) > 0 {
		a.tell("Simulating with burstguard and a high guess at the hidden demand…")
		if err := runs.RunHigh(ctx, s, filepath.Dir(file), options); err != nil {
			return err
		}
	}
	for _, warning := range runs.With.Warnings {
		a.warn("%s", warning.Text)
	}
	runs.Without.AddWarnings(s.Warnings)
	runs.With.AddWarnings(s.Warnings)
	c := comparison{runs, cmp.Or(s.Name, file), s}
	return emitWithPage(a, asJSON, runs, c.print, page, c.page)
}

func inHours(minutes int) string {
	hours := float64(minutes) / 60
	if minutes == 0 || hours >= 100 {
		return fmt.Sprintf("%.0f", hours)
	}
	return fmt.Sprintf("%.1f", max(hours, 0.1))
}

func fromTo[T comparable](without, with T) string { return fmt.Sprintf("%v → %v", without, with) }

func (c comparison) print(p *report.Printer) {
	p.Heading("Compared %s", c.name)
	p.Say("%s.", c.headline())
	p.Say("%s", c.lead())
	c.printCaveats(p)
	if c.unanswered() {
		printUnread(p, c.Unread)
		return
	}
	p.Heading("By team, without → with")
	c.printTeams(p)
	p.Heading("What it did")
	c.printCases(p, 20)
	if c.scenario.Capture != nil {
		p.Heading("The model against AWS's record")
		c.printBalances(p)
	}
	p.Heading("What this assumes")
	c.printAssumptions(p)
}

func (c comparison) printTeams(p *report.Printer) {
	table := report.NewTable("TEAM", ">THROTTLED", ">COST", ">STOPS", ">PAGES", ">DOWNTIME")
	add := func(style report.Style, name string, f compare.Pair, estimated bool) {
		var down string
		if f.With.DownMinutes > 0 {
			down = fmt.Sprint(f.With.DownMinutes, " min")
		}
		table.Add(style, name, fromTo(inHours(f.Without.ThrottledMinutes), inHours(f.With.ThrottledMinutes))+" h",
			markedCost(f.Without.Cost, f.With.Cost, estimated),
			fromTo(f.Without.Stops, f.With.Stops), fromTo(f.Without.Pages, f.With.Pages), down)
	}
	restWithout, restWith := c.Without.Cost, c.With.Cost
	for _, team := range c.Teams {
		estimated := func(e compare.Estimate) bool { return c.TeamOf(e.Resource) == team.Name }
		add(report.Plain, cmp.Or(team.Name, "(no team)"), team.Pair, slices.ContainsFunc(c.Estimates, estimated))
		restWithout, restWith = restWithout-team.Without.Cost, restWith-team.With.Cost
	}
	if restWithout.Cents() != 0 || restWith.Cents() != 0 {
		table.Add(report.Faint, "(shared)", "", fromTo(restWithout, restWith), "", "", "")
	}
	table.Add(report.Faint, "(burstguard)", "", fromTo(c.Without.OwnCost, c.With.OwnCost), "", "", "")
	add(report.Bold, "Total", c.Total, len(c.Estimates) > 0)
	p.Table(table)
	prices := "list prices"
	if len(estimatedPrices(c.scenario)) > 0 {
		prices = "list prices, apart from the estimated ones named below"
	}
	p.Say("Hours are summed over resources. Teams are at %s; commitments, discounts and anything else "+
		"are shared. Pages and downtime are burstguard's own.", prices)
	if len(c.Estimates) > 0 {
		p.Say("A cost marked ~ rests on estimated demand.")
	}
}

func markedCost(without, with resource.USD, estimated bool) string {
	if estimated {
		return fromTo(without.String(), "~"+with.String())
	}
	return fromTo(without, with)
}

func (c comparison) estimated(id resource.ID) bool {
	return slices.ContainsFunc(c.Estimates, func(e compare.Estimate) bool { return e.Resource == id })
}

// deed is what a case did or advised, and for whom.
func (c comparison) deed(one *casefile.Case) string {
	what := cmp.Or(one.Plan.Summary, string(one.Action))
	target := cmp.Or(one.Progress.Set, one.Plan.After.Config)
	if one.Action != casefile.Advise && target != (resource.Config{}) {
		what = fmt.Sprintf("%s: %s", one.Action, fromTo(one.Plan.Before.Config, target))
	}
	if team := cmp.Or(one.Labels.Team, c.TeamOf(one.Resource)); team != "" {
		what += " (team " + team + ")"
	}
	return what
}

func (c comparison) printCases(p *report.Printer, most int) {
	cases := c.With.Casefiles
	states := map[casefile.State]int{}
	for _, one := range cases {
		states[one.State]++
	}
	if len(cases) == 0 {
		p.Say("It opened no case.")
	} else {
		p.Field("Cases", "%s", tally(states))
	}
	if states[casefile.AwaitingApproval] > 0 {
		p.Say("Nobody answers a request for approval here, so those fixes were not made.")
	}
	if states[casefile.Waiting] > 0 {
		p.Say("A fix that is waiting had not had its turn, such as a window for its stop, by the end of the run.")
	}
	throttled := func(run *sim.Result, id resource.ID) int { return run.Usage[id].ThrottledMinutes }
	cases = slices.SortedStableFunc(slices.Values(cases), func(a, b *casefile.Case) int {
		return throttled(c.Without, b.Resource) - throttled(c.Without, a.Resource)
	})
	table := report.NewTable("RESOURCE", "OPENED", "STATE", ">THROTTLED", ">COST", "WHAT")
	listed := map[resource.ID]bool{}
	for _, one := range cases[:min(len(cases), most)] {
		id := one.Resource
		var hours, cost string
		if alone, measured := c.Without.Usage[id]; measured && !listed[id] {
			hours = fromTo(inHours(alone.ThrottledMinutes), inHours(throttled(c.With, id))) + " h"
			cost = markedCost(alone.Cost, c.With.Usage[id].Cost, c.estimated(id))
		}
		listed[id] = true
		table.Add(report.StateStyle(one.State), report.Named(id, one.Labels.Name), html.Clock(one.OpenedAt),
			string(one.State), hours, cost, c.deed(one))
	}
	p.Table(table)
	if len(cases) > most {
		p.Say("%d more are in the JSON.", len(cases)-most)
	}
}

func (c comparison) unreproduced() []compare.Balance {
	return filter(c.Balances, func(b compare.Balance) bool { return !b.Reproduced })
}

func (c comparison) printBalances(p *report.Printer) {
	if len(c.Balances) == 0 {
		p.Say("The capture has no recorded balance to hold the model to.")
		return
	}
	off := c.unreproduced()
	var mean, worst float64
	telling := filter(c.Balances, func(b compare.Balance) bool { return b.DrawnOn || !b.Reproduced })
	for _, b := range telling {
		mean, worst = mean+b.MeanError/float64(len(telling)), max(worst, b.WorstError)
	}
	p.Say("The model reproduces %d of %s.", len(c.Balances)-len(off), report.Count(len(c.Balances), "recorded balance"))
	if len(telling) > 0 {
		p.Say("On the %d that did not stay full, it is off by %.1f points of a full bucket on average, "+
			"and %.1f at worst.", len(telling), mean, worst)
	}
	if len(off) == 0 {
		return
	}
	table := report.NewTable("NOT REPRODUCED", "BUCKET", ">MEAN", ">WORST", "WORST AT", "KNOWN CAUSE")
	for _, b := range off {
		var cause string
		if b.LoadMissing {
			cause = "gaps in its metrics"
		}
		if b.Samples == 0 {
			table.Add(report.Bad, string(b.Resource), string(b.Bucket), "", "", "not modelled", cause)
			continue
		}
		table.Add(report.Bad, string(b.Resource), string(b.Bucket),
			fmt.Sprintf("%.1f", b.MeanError), fmt.Sprintf("%.1f", b.WorstError), p.Clock(b.WorstAt), cause)
	}
	p.Table(table)
	p.Say("These are off by more than %g points on average or %g at worst, so doubt their figures.",
		compare.MeanTolerance, compare.WorstTolerance)
	gapped := len(filter(off, func(b compare.Balance) bool { return b.LoadMissing }))
	if gapped > 0 {
		p.Say("A gap in the metrics counts as idle, so the model cannot follow a balance through it.")
	}
	if gapped < len(off) {
		p.Say("With no known cause, the resource may have been changed during the capture. " +
			"If it was not, please report it with capture --anonymise.")
	}
}

func (c comparison) printAssumptions(p *report.Printer) {
	s := cmp.Or(c.scenario.Settings, settings.Default())
	p.Field("Settings", "%s mode, %s for stops, and at most %s a month added", s.Mode,
		report.Count(len(s.Windows), "window"), resource.USD(s.Limits.MonthlyUSD))
	p.Field("Enrolled", "%s", enrolledText(c.scenario))
	if len(c.Estimates) > 0 {
		var loads []string
		for _, e := range c.Estimates {
			loads = append(loads, fmt.Sprintf("%s of %s for %s hours", e.Load, e.Resource, inHours(e.Minutes)))
		}
		p.Field("Estimated", "%s", report.JoinFirst(loads, mostNamed))
		p.Field("", "Behind an empty bucket, demand is taken as the burst that emptied it. With no such burst, "+
			"or behind a ceiling, it is taken as 1.5 times the limit.")
	}
	printEstimatedPrices(p, c.scenario)
	if c.pricedElsewhere() {
		p.Field("Prices", "those of %s, not of %s", account.Region, c.scenario.Capture.Region)
	}
	printUnread(p, c.Unread)
}

func (c comparison) page() html.Page {
	const mostListed = 200
	without, with := c.Total.Without, c.Total.With
	hours := fromTo(inHours(without.ThrottledMinutes), inHours(with.ThrottledMinutes))
	page := html.Page{Subject: "compares " + c.name, Headline: c.headline(), Lead: c.lead()}
	if c.unanswered() {
		if len(c.Unread) > 0 {
			page.Sections = []html.Section{{Body: func(p *report.Printer) { printUnread(p, c.Unread) }}}
		}
		return page
	}
	bill := markedCost(without.Cost, with.Cost, len(c.Estimates) > 0)
	page.Figures = []html.Figure{
		{Value: hours, Label: "throttled hours"},
		{Value: bill, Label: "the bill, with burstguard's own cost"},
		{Value: fromTo(without.Stops, with.Stops), Label: "stops"},
		{Value: report.Count(with.Pages, "page"), Label: "from burstguard"},
	}
	if with.DownMinutes > 0 {
		down := html.Figure{Value: fmt.Sprint(with.DownMinutes, " min"), Label: "of downtime"}
		page.Figures = append(page.Figures, down)
	}
	if len(report.Record(c.printCaveats)) > 0 {
		page.Sections = []html.Section{{Title: "Before you rely on it", Body: c.printCaveats}}
	}
	page.Sections = append(page.Sections,
		html.Section{Title: "By team", Lead: "Each figure is without → with burstguard.", Body: c.printTeams},
		html.Section{Title: "What it did", Body: func(p *report.Printer) { c.printCases(p, mostListed) }})
	if c.scenario.Capture != nil {
		fit := html.Section{Title: "The model against AWS's record", Body: c.printBalances}
		off := c.unreproduced()
		for _, b := range off[:min(len(off), mostCharted)] {
			fit.Buckets = append(fit.Buckets, html.Bucket{
				Own:  resource.Meter{Level: fmt.Sprintf("%s of %s", b.Bucket, b.Resource)},
				From: c.With.Start, Until: c.With.End,
				Level: []html.Line{
					{Name: "the model", Role: html.Alone, Points: b.Modelled},
					{Name: "recorded by AWS", Role: html.Actual, Points: b.Recorded},
				},
			})
		}
		page.Sections = append(page.Sections, fit)
	}
	page.Sections = append(page.Sections, html.Section{Title: "What this assumes", Body: c.printAssumptions})
	page.Sections = append(page.Sections, c.resourceSections()...)
	return page
}

// resourceSections draw the resources that were throttled most without burstguard.
func (c comparison) resourceSections() []html.Section {
	minutes := func(id resource.ID) int { return c.Without.Usage[id].ThrottledMinutes }
	ids := filter(slices.Sorted(maps.Keys(c.Without.Usage)), func(id resource.ID) bool {
		return minutes(id) > 0 && len(c.With.Setups[id]) > 0
	})
	slices.SortStableFunc(ids, func(a, b resource.ID) int { return minutes(b) - minutes(a) })
	var sections []html.Section
	for _, id := range ids[:min(len(ids), mostCharted)] {
		cases := filter(c.With.Casefiles, func(one *casefile.Case) bool { return one.Resource == id })
		sections = append(sections, html.Section{
			Title: titled(id, simulatedTags(c.Without, id)),
			Lead: fmt.Sprintf("%s Without burstguard, for %s.",
				throttlingSummary(c.With, id), resource.Span(time.Duration(minutes(id))*time.Minute)),
			Buckets: html.Simulation{Run: c.With, Without: c.Without}.Buckets(id),
			Moments: html.Moments(cases...),
		})
	}
	return sections
}
