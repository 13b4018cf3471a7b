package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// mostNamed is how many addresses are listed for one text before the rest are counted.
const mostNamed = 5

// alike are the addresses of which the same is said.
type alike[T comparable] struct {
	said      T
	addresses []string
}

// gather keeps a fleet of like resources from filling a page.
func gather[T any, K comparable](items []T, split func(T) (string, K)) []alike[K] {
	var groups []alike[K]
	index := map[K]int{}
	for _, item := range items {
		address, said := split(item)
		if _, seen := index[said]; !seen {
			index[said] = len(groups)
			groups = append(groups, alike[K]{said: said})
		}
		groups[index[said]].addresses = append(groups[index[said]].addresses, address)
	}
	return groups
}

func gatherFindings(findings []Finding) []alike[Finding] {
	return gather(findings, func(f Finding) (string, Finding) {
		address := string(f.Address)
		if f.File != "" {
			address += fmt.Sprintf(" (%s:%d)", f.File, f.Line)
		}
		f.Address, f.File, f.Line = "", "", 0
		return address, f
	})
}

func gatherNotes(notes []Note) []alike[string] {
	return gather(notes, func(n Note) (string, string) { return string(n.Address), n.Reason })
}

// section is a list that follows the findings.
type section struct {
	title string
	count int
	lines []alike[string]
}

func (r *Report) sections() []section {
	changes := gather(r.Changes, func(c Change) (string, string) { return string(c.Address), c.words() })
	replays := gather(r.Replays, func(r Replay) (string, string) { return string(r.Address), r.Summary })
	silenced := gather(r.Silenced, func(f Finding) (string, string) {
		return string(f.Address), fmt.Sprintf("%s %s, because: %s", f.Rule, f.Severity, f.SilencedBecause)
	})
	return slices.DeleteFunc([]section{
		{"Changes", len(r.Changes), changes}, {"Replays", len(r.Replays), replays},
		{"Silenced", len(r.Silenced), silenced}, {"Unknown", len(r.Unknown), gatherNotes(r.Unknown)},
		{"Assumed", len(r.Assumptions), gatherNotes(r.Assumptions)},
	}, func(s section) bool { return s.count == 0 })
}

func (c Change) words() string {
	what, cost := cmp.Or(c.After, c.Before), "price unknown"
	if c.Action != iac.Create && c.Before != "" && c.After != "" && c.Before != c.After {
		what = c.Before + " → " + c.After
	}
	if c.MonthlyUSD != nil {
		cost = monthly(*c.MonthlyUSD)
	}
	if c.MonthlyUSD != nil && *c.MonthlyUSD == 0 && (c.Before == "" || c.After == "") {
		cost = "no fixed price"
	}
	return fmt.Sprintf("%s %s (%s)", c.Action, what, cost)
}

func (r *Report) headline() string {
	cost := monthly(r.MonthlyUSDChange)
	if r.MonthlyUSDChange == 0 {
		cost = "no change in cost"
	}
	if r.unpriced > 0 {
		cost += fmt.Sprintf(" apart from %s of unknown price", report.Count(r.unpriced, "change"))
	}
	errors := r.Reaching(Error)
	return fmt.Sprintf("%s, %s, %s",
		report.Count(errors, "error"), report.Count(len(r.Findings)-errors, "warning"), cost)
}

// Print lays the report out for a terminal.
func (r *Report) Print(p *report.Printer) {
	p.Heading("%s checked: %s", report.Count(len(r.Resources), "resource"), r.headline())
	for _, group := range gatherFindings(r.Findings) {
		p.Heading("%s: %s", group.said.Severity, group.said.Rule)
		p.Field("Where", "%s", report.Line(report.JoinFirst(group.addresses, mostNamed)))
		p.Field("Why", "%s", report.Line(group.said.Reason))
		p.Field("Fix", "%s", report.Line(group.said.Fix))
	}
	for _, s := range r.sections() {
		p.Heading("%s (%d)", s.title, s.count)
		for _, line := range s.lines {
			p.Say("%s", report.Line("- "+report.JoinFirst(line.addresses, mostNamed)+": "+line.said))
		}
	}
}
