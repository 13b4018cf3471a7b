package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/scan"
)

// namedResource is a finding's resource with its name, or for a volume that has none, with its instance's.
func namedResource(f scan.Finding) string {
	if f.Name == "" && f.AttachedToName != "" {
		return report.Named(f.Resource, "on "+f.AttachedToName)
	}
	return report.Named(f.Resource, f.Name)
}

// clusterSize words how much of a group a cluster is about.
func clusterSize(c scan.Cluster) string {
	if c[0].Resource.Kind() == resource.KindVolume {
		return report.Count(len(c), "volume")
	}
	return report.Count(len(c), "member")
}

// clusterCells are the resource and the name under which a table lists a cluster.
func clusterCells(c scan.Cluster) (id, name string) {
	if len(c) > 1 {
		return string(c[0].Group), clusterSize(c)
	}
	return string(c[0].Resource), c[0].Name
}

// members lists a cluster's resources, and sums their next steps. The rest of its entry is about the first of them.
func (t scanText) members(c scan.Cluster) {
	names := make([]string, len(c))
	for i, f := range c {
		names[i] = namedResource(f)
	}
	most := mostNamed
	if t.top == 0 {
		most = len(names)
	}
	t.Field("Found on", "%s", report.JoinFirst(names, most))
	if sum := c.TrueUSD(); sum > 0 {
		t.Field("Together", "their next steps save %s a month", sum)
	} else if sum < 0 {
		t.Field("Together", "their next steps add %s a month", -sum)
	}
	t.Field("The first", "%s", names[0])
}

func hasTeams(found *scan.Report) bool {
	return slices.ContainsFunc(found.Teams, func(sum scan.TeamSum) bool { return sum.Team != "" })
}

func printTeams(p *report.Printer, found *scan.Report) {
	table := report.NewTable("TEAM", ">INSTANCES", ">FINDINGS", ">RUN OUT", ">FIXES A MONTH", ">SAVINGS A MONTH")
	for _, sum := range found.Teams {
		instances := ""
		if sum.Instances > 0 {
			instances = fmt.Sprint(sum.Instances)
		}
		table.Add(report.Plain, cmp.Or(sum.Team, "(no team)"), instances, fmt.Sprint(sum.Findings),
			fmt.Sprint(sum.RunsOut), sum.FixesUSD.String(), report.BesideList(sum.TrueSavingUSD, sum.SavingUSD))
	}
	p.Table(table)
}

func (t scanText) watching() {
	if cost := t.found.Watching; cost.Stacks > 0 {
		t.Field("To watch", "the %s read would cost about %s a month before any fix: %s for them, and %s for %s",
			report.Count(cost.Resources, "resource"), cost.MonthlyUSD, cost.ResourcesUSD, cost.StacksUSD,
			report.Count(cost.Stacks, "stack"))
	}
}
