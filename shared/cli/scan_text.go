package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/scan"
)

var tierTitles = []string{
	scan.RunsOut:   "Runs out",
	scan.Saves:     "Savings",
	scan.Advises:   "Advice",
	scan.LacksTags: "Missing cost tags",
}

// scanText lays out a report.
type scanText struct {
	*report.Printer
	found *scan.Report
	// top is how many entries of a section to show, or zero for all.
	top int
	// routes lead to the places of a scan of many.
	routes map[scan.Place]route
}

func printScan(p *report.Printer, found *scan.Report, top int, routes map[scan.Place]route) {
	t := scanText{p, found, top, routes}
	for tier, title := range tierTitles {
		findings := filter(found.Findings, func(f scan.Finding) bool { return f.Tier() == scan.Tier(tier) })
		if len(findings) == 0 {
			continue
		}
		p.Heading("%s (%d)", strings.ToUpper(title), len(findings))
		clusters := scan.Clusters(findings)
		if scan.Tier(tier) != scan.RunsOut {
			sortByMoney(clusters)
		}
		shown := clusters
		if top > 0 {
			shown = clusters[:min(top, len(clusters))]
		}
		if scan.Tier(tier) == scan.LacksTags {
			t.untagged(shown, findings)
		} else {
			t.findings(shown)
		}
		if more := len(slices.Concat(clusters[len(shown):]...)); more > 0 {
			p.Gap()
			p.Say("… and %d more; --top 0 lists them all.", more)
		}
	}
	if hasTeams(found) {
		p.Heading("BY TEAM")
		printTeams(p, found)
	}
	t.unknown()
	t.totals()
}

// where is empty if the report is of one place.
func (t scanText) where(place scan.Place) string {
	if len(t.found.Scanned) == 1 && t.found.Scanned[0].Place == place {
		return ""
	}
	return strings.TrimSpace(place.Account + " " + place.Region)
}

// sortByMoney ranks a group by the sum of its members.
func sortByMoney(clusters []scan.Cluster) {
	slices.SortStableFunc(clusters, func(a, b scan.Cluster) int {
		return cmp.Or(cmp.Compare(b.TrueUSD(), a.TrueUSD()), cmp.Compare(b.CostUSD(), a.CostUSD()))
	})
}

func (t scanText) findings(clusters []scan.Cluster) {
	for _, cluster := range clusters {
		f := cluster[0]
		title := fmt.Sprintf("%s: %s", f.Kind, namedResource(f))
		if len(cluster) > 1 {
			title = fmt.Sprintf("%s: %s of %s", f.Kind, clusterSize(cluster), f.Group)
		} else if f.Group != "" {
			title += " of " + string(f.Group)
		}
		if where := t.where(f.Place); where != "" {
			title += " in " + where
		}
		t.Heading("%s", title)
		if len(cluster) > 1 {
			t.members(cluster)
		}
		if labels := teamAndEnvironment(f.Team, f.Environment); labels != "" {
			t.Field("Tags", "%s", labels)
		}
		t.Field("Why", "%s", f.Reason)
		if left := f.BitesAt.Sub(t.found.Time); left > 0 {
			t.Field("Bites", "in %s, at %s", resource.Span(left), t.Clock(f.BitesAt))
		} else if !f.BitesAt.IsZero() {
			t.Field("Bites", "already")
		}
		explain := "burstguard explain " + string(f.Resource)
		hint := t.routes[f.Place].hint(explain)
		if f.Next != "" {
			t.Field("Next", "%s", strings.Replace(f.Next, explain, hint, 1))
		}
		if len(cluster) > 1 && f.Kind != scan.Zombie {
			t.Field("Template", "a fix lasts only if the group's launch template has it; see %s", hint)
		}
		if f.Optimizer != nil {
			t.Field("AWS says", "Compute Optimizer finds it %s", f.Optimizer)
		}
	}
}

func (t scanText) untagged(shown []scan.Cluster, all scan.Cluster) {
	cost := all.CostUSD()
	t.Say("Together they cost up to %s a month. Tag them, or the template or code that makes them.", cost)
	table := report.NewTable("RESOURCE", "NAME", "IN", "WHY")
	for _, cluster := range shown {
		id, name := clusterCells(cluster)
		why := cluster[0].Reason
		if len(cluster) > 1 {
			why = fmt.Sprintf("together they cost %s a month; of the first, %s", cluster.CostUSD(), why)
		}
		table.Add(report.Plain, id, name, t.where(cluster[0].Place), why)
	}
	t.Table(table)
}

// unknown prints each cause once, since one missing right can hide thousands of resources.
func (t scanText) unknown() {
	const named = 3
	var causes []string
	hidden := map[string][]string{}
	for _, u := range t.found.Unknown {
		cause, what := u.Cause, u.What
		if u.Right != "" {
			cause = "these credentials lack " + u.Right
		}
		if where := t.where(u.Place); where != "" && !strings.Contains(what, u.Account) {
			what += " in " + where
		}
		if hidden[cause] == nil {
			causes = append(causes, cause)
		}
		hidden[cause] = append(hidden[cause], what)
	}
	if len(causes) > 0 {
		t.Heading("Could not be read, so there may be more")
	}
	for _, cause := range causes {
		// Quotas fail by the dozen, and would crowd out the rest.
		whats := filter(hidden[cause], func(what string) bool { return resource.ID(what).Kind() != resource.KindQuota })
		if quotas := len(hidden[cause]) - len(whats); quotas > named {
			whats = append(whats, report.Count(quotas, "quota"))
		} else {
			whats = hidden[cause]
		}
		if len(whats) > named {
			whats = append(whats[:named], fmt.Sprintf("and %d more", len(whats)-named))
		}
		t.Field("Missing", "%s", strings.Join(whats, "; "))
		t.Field("Because", "%s", cause)
	}
	if slices.ContainsFunc(t.found.Unknown, func(u scan.Unknown) bool { return u.Right != "" }) {
		t.Field("Next", "burstguard scan --policy prints every right that a scan needs")
	}
}

// others counts the resources of each standalone kind that the scan found any of.
func (t scanText) others() []string {
	var counts []string
	for _, kind := range resource.StandaloneKinds() {
		total := 0
		for _, c := range t.found.Scanned {
			total += c.Others[kind.Kind]
		}
		if total > 0 {
			_, noun, _ := strings.Cut(kind.Noun, " ") // without its article
			counts = append(counts, report.Count(total, noun))
		}
	}
	return counts
}

func (t scanText) totals() {
	var instances, volumes int
	var fallback bool
	var noOptimizer []string
	for _, c := range t.found.Scanned {
		instances += c.Instances
		volumes += c.Volumes
		fallback = fallback || c.FallbackPrices
		if c.NoOptimizer != "" && !slices.Contains(noOptimizer, c.NoOptimizer) {
			noOptimizer = append(noOptimizer, c.NoOptimizer)
		}
	}
	t.Heading("%s in %s", report.Count(len(t.found.Findings), "finding"), report.Count(len(t.found.Scanned), "region"))
	switch list, actual := t.found.SavingUSD, t.found.TrueSavingUSD; {
	case actual != list:
		t.Field("Savings", "up to %s a month off the bill, and %s at list prices", actual, list)
	case list > 0:
		t.Field("Savings", "up to %s a month at list prices", list)
	}
	read := report.Count(t.found.Metrics(), "metric")
	var listed []string
	if instances+volumes > 0 {
		listed = []string{report.Count(instances, "running instance"), report.Count(volumes, "volume")}
	}
	listed = append(listed, t.others()...)
	if len(listed) > 0 {
		read = strings.Join(listed, ", ") + " and " + read
	}
	t.Field("Read", "%s, for which AWS charges about %s", read, t.found.CostUSD)
	t.Field("Not read", "%s and other services; of load balancers and Lambda, only quotas",
		strings.Join(t.found.NotScanned, ", "))
	t.watching()
	if fallback {
		t.Field("Prices", "built-in us-east-1 Linux prices stand in where the Price List could not be read")
	}
	for _, cause := range noOptimizer {
		t.Field("Note", "Compute Optimizer's view is missing: %s", cause)
	}
	if slices.ContainsFunc(t.found.Findings, func(f scan.Finding) bool { return f.Kind == scan.Limit }) {
		t.Field("Next", "burstguard explain RESOURCE has the evidence for a limit, and every option with its price")
	}
}
