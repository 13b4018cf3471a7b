package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/sim"
)

func simulationPage(name string, result *sim.Result, deployed bool) html.Page {
	casesOf := map[resource.ID][]*casefile.Case{}
	for _, c := range result.Casefiles {
		casesOf[c.Resource] = append(casesOf[c.Resource], c)
	}
	ids := slices.SortedFunc(maps.Keys(result.Setups), func(a, b resource.ID) int {
		return cmp.Or(
			result.Usage[b].ThrottledMinutes-result.Usage[a].ThrottledMinutes,
			len(casesOf[b])-len(casesOf[a]),
			cmp.Compare(a, b),
		)
	})
	page := simulationSummary(name, result, deployed)
	run := html.Simulation{Run: result}
	drawn, undrawn := map[resource.ID]bool{}, 0
	for _, id := range ids {
		buckets := run.Buckets(id)
		if len(buckets) == 0 && len(ids) <= mostCharted {
			buckets = run.Busiest(id)
		}
		switch {
		case len(buckets) == 0:
		case len(drawn) == mostCharted:
			undrawn++
		default:
			drawn[id] = true
			page.Sections = append(page.Sections, html.Section{
				Title:   titled(id, simulatedTags(result, id)),
				Lead:    throttlingSummary(result, id),
				Buckets: buckets,
				Moments: html.Moments(casesOf[id]...),
				Body:    func(p *report.Printer) { printSimulatedCases(p, casesOf[id]) },
			})
		}
	}
	page.Sections = append(page.Sections, html.Section{Title: "The account", Body: func(p *report.Printer) {
		if undrawn > 0 {
			p.Say("Only the %d most throttled resources are drawn; %d more drew on a bucket.", mostCharted, undrawn)
		}
		printSimulatedCases(p, filter(result.Casefiles, func(c *casefile.Case) bool { return !drawn[c.Resource] }))
		printCalls(p, result.Calls)
		printPagesAndFailures(p, result)
		printEndState(p, result)
	}})
	return page
}

// countThrottled counts the resources that were throttled, and the minutes of the one that was for longest.
func countThrottled(result *sim.Result) (throttled, longest int) {
	for _, used := range result.Usage {
		if used.ThrottledMinutes > 0 {
			throttled++
			longest = max(longest, used.ThrottledMinutes)
		}
	}
	return throttled, longest
}

func simulationHeadline(result *sim.Result, deployed bool) string {
	throttled, longest := countThrottled(result)
	changes := len(filter(result.Casefiles, func(c *casefile.Case) bool { return !c.Progress.LandedAt.IsZero() }))
	did, outcome := "burstguard made "+report.Count(changes, "change"), "nothing was throttled"
	switch news := outageNews(result); {
	case !deployed:
		did = "burstguard was not deployed"
	case news != "" && changes == 0:
		did = "burstguard " + news + ". It completed no change"
	case news != "":
		did = "burstguard " + news + ". It made " + report.Count(changes, "change")
	case changes == 0:
		did = "burstguard changed nothing"
	}
	if throttled == 1 {
		outcome = "1 resource was throttled, for " + report.Count(longest, "minute")
	} else if throttled > 1 {
		outcome = fmt.Sprintf("%d resources were throttled, for up to %s", throttled, report.Count(longest, "minute"))
	}
	return did + ", and " + outcome
}

func simulationSummary(name string, result *sim.Result, deployed bool) html.Page {
	throttled, _ := countThrottled(result)
	counted := "instances and volumes"
	if len(result.Standalone) > 0 {
		counted = "resources"
	}
	span := resource.Span(result.End.Sub(result.Start))
	return html.Page{
		Subject:  "simulate " + name,
		Headline: simulationHeadline(result, deployed),
		Lead:     fmt.Sprintf("A simulated account over %s. Nothing here ran on AWS.", span),
		Figures: []html.Figure{
			{Value: report.Count(len(result.Casefiles), "case"), Label: "opened"},
			{Value: fmt.Sprintf("%d of %d", throttled, len(result.Usage)), Label: counted + " throttled"},
			{Value: result.Cost.String(), Label: "for the run, without burstguard's own cost"},
		},
	}
}

func throttlingSummary(result *sim.Result, id resource.ID) string {
	used, setups := result.Usage[id], result.Setups[id]
	text := setups[0].Config.String()
	if last := setups[len(setups)-1].Config; last != setups[0].Config {
		text += ", and at the end " + last.String()
	}
	if used.ThrottledMinutes == 0 {
		return text + ". Never throttled."
	}
	limits := report.Join(slices.Sorted(maps.Keys(used.ThrottledBy)))
	return fmt.Sprintf("%s. Throttled for %s by %s.", text, report.Count(used.ThrottledMinutes, "minute"), limits)
}

func simulatedTags(result *sim.Result, id resource.ID) resource.Tags {
	for _, instance := range result.Instances {
		if instance.ID == id {
			return instance.Tags
		}
	}
	for _, volume := range result.Volumes {
		if volume.ID == id {
			return volume.Tags
		}
	}
	for _, r := range result.Standalone {
		if r.ID == id {
			return r.Tags
		}
	}
	return nil
}
