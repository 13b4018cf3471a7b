package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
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
	ctx context.Context, name string, s *scenario.Scenario, options sim.Options, asJSON bool, page *pageFile,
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
	for _, warning := range runs.With.Warnings {
		a.warn("%s", warning.Text)
	}
	runs.Without.AddWarnings(s.Warnings)
	runs.With.AddWarnings(s.Warnings)
	c := comparison{runs, name, s}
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

func (c comparison) headline() string {
	without, with := c.Total.Without, c.Total.With
	from, to := inHours(without.ThrottledMinutes), inHours(with.ThrottledMinutes)
	did := fmt.Sprintf("left throttling at %s hours", from)
	switch {
	case without.ThrottledMinutes+with.ThrottledMinutes == 0:
		did = "found nothing throttled"
	case from == to:
	case with.ThrottledMinutes < without.ThrottledMinutes:
		did = fmt.Sprintf("cut throttling from %s to %s hours", from, to)
	default:
		did = fmt.Sprintf("raised throttling from %s to %s hours", from, to)
	}
	money := fmt.Sprintf("added %s to the bill", with.Cost-without.Cost)
	if added := (with.Cost - without.Cost).Cents(); added == 0 {
		money = "left the bill as it was"
	} else if added < 0 {
		money = fmt.Sprintf("saved %s", -added)
	}
	return fmt.Sprintf("burstguard would have %s, and %s", did, money)
}

func (c comparison) lead() string {
	text := fmt.Sprintf("A simulation of %s from %s, without and with burstguard. Nothing here ran on AWS.",
		c.scenario.Duration, html.Clock(c.With.Start))
	if off := len(c.unreproduced()); off > 0 {
		text += fmt.Sprintf(" The model does not reproduce %s that AWS recorded; see below.",
			report.Count(off, "balance"))
	}
	if len(c.Unread) > 0 {
		text += " What the capture left out is listed below."
	}
	return text
}

func (c comparison) print(p *report.Printer) {
	p.Heading("Compared %s", c.name)
	p.Say("%s.", c.headline())
	p.Say("%s", c.lead())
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
	table := report.NewTable("TEAM", ">THROTTLED", ">COST", ">STOPS", ">PAGES")
	add := func(style report.Style, name string, f compare.Pair) {
		table.Add(style, name, fromTo(inHours(f.Without.ThrottledMinutes), inHours(f.With.ThrottledMinutes))+" h",
			fromTo(f.Without.Cost, f.With.Cost),
			fromTo(f.Without.Stops, f.With.Stops), fromTo(f.Without.Pages, f.With.Pages))
	}
	restWithout, restWith := c.Without.Cost, c.With.Cost
	for _, team := range c.Teams {
		add(report.Plain, cmp.Or(team.Name, "(no team)"), team.Pair)
		restWithout, restWith = restWithout-team.Without.Cost, restWith-team.With.Cost
	}
	if restWithout.Cents() != 0 || restWith.Cents() != 0 {
		table.Add(report.Faint, "(shared)", "", fromTo(restWithout, restWith), "", "")
	}
	table.Add(report.Faint, "(burstguard)", "", fromTo(c.Without.OwnCost, c.With.OwnCost), "", "")
	add(report.Bold, "Total", c.Total)
	p.Table(table)
	p.Say("Hours are summed over resources. Teams are at list prices; commitments, discounts and anything else " +
		"are shared. Pages are burstguard's own.")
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
	if s := cmp.Or(c.scenario.Settings, settings.Default()); !s.Mode.Changes() {
		p.Say("The settings' mode is %s, so it changes nothing. Try --settings with mode: auto.", s.Mode)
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
	table := report.NewTable("RESOURCE", "ACTION", "STATE", ">THROTTLED")
	for _, one := range cases[:min(len(cases), most)] {
		var hours string
		if _, measured := c.Without.Usage[one.Resource]; measured {
			hours = fromTo(inHours(throttled(c.Without, one.Resource)), inHours(throttled(c.With, one.Resource))) + " h"
		}
		table.Add(report.StateStyle(one.State), string(one.Resource), string(one.Action), string(one.State), hours)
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
	table := report.NewTable("NOT REPRODUCED", "BUCKET", ">MEAN", ">WORST", "WORST AT")
	for _, b := range off {
		if b.Samples == 0 {
			table.Add(report.Bad, string(b.Resource), string(b.Bucket), "", "", "not modelled")
			continue
		}
		table.Add(report.Bad, string(b.Resource), string(b.Bucket),
			fmt.Sprintf("%.1f", b.MeanError), fmt.Sprintf("%.1f", b.WorstError), p.Clock(b.WorstAt))
	}
	p.Table(table)
	p.Say("These are off by more than %g points on average or %g at worst, so doubt their figures. A resource that "+
		"was changed during the capture does that. For any other, please report it with capture --anonymise.",
		compare.MeanTolerance, compare.WorstTolerance)
}

func (c comparison) printAssumptions(p *report.Printer) {
	s := cmp.Or(c.scenario.Settings, settings.Default())
	p.Field("Settings", "%s mode, %s for stops, and at most %s a month added", s.Mode,
		report.Count(len(s.Windows), "window"), resource.USD(s.Limits.MonthlyUSD))
	p.Field("Enrolled", "%s", enrolledText(c.scenario))
	if len(c.Estimates) > 0 {
		minutes := 0
		for _, e := range c.Estimates {
			minutes += e.Minutes
		}
		p.Field("Estimated", "a limit hid the demand of %s for %s hours in all, "+
			"so what a fix costs there is an estimate",
			report.Count(len(c.Estimates), "load"), inHours(minutes))
	}
	if capture := c.scenario.Capture; capture != nil && capture.Region != "" && capture.Region != account.Region {
		p.Field("Prices", "those of %s, not of %s", account.Region, capture.Region)
	}
	printUnread(p, c.Unread)
}

func (c comparison) page() html.Page {
	const mostListed = 200
	without, with := c.Total.Without, c.Total.With
	hours := fromTo(inHours(without.ThrottledMinutes), inHours(with.ThrottledMinutes))
	page := html.Page{
		Subject: "compares " + c.name, Headline: c.headline(), Lead: c.lead(),
		Figures: []html.Figure{
			{Value: hours, Label: "throttled hours"},
			{Value: fromTo(without.Cost, with.Cost), Label: "the bill, with burstguard's own cost"},
			{Value: fromTo(without.Stops, with.Stops), Label: "stops"},
			{Value: strconv.Itoa(with.Pages), Label: "pages from burstguard"},
		},
		Sections: []html.Section{
			{Title: "By team", Lead: "Each figure is without → with burstguard.", Body: c.printTeams},
			{Title: "What it did", Body: func(p *report.Printer) { c.printCases(p, mostListed) }},
		},
	}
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
