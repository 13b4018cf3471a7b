package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// mostNamed is how many addresses are listed for one text before the rest are counted. Long ones make it fewer.
func mostNamed(addresses []string) int {
	const most, room = 5, 100
	return max(1, min(most, room/max(len(addresses[0]), 1)))
}

// mostListed is how many entries a list shows before the rest are counted. Errors are all shown.
const mostListed = 20

func moreOf(count int) string { return fmt.Sprintf("%d more; `--format json` has them all", count) }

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

// gatherFindings leaves out the unchanged ones, which have a section of their own.
func gatherFindings(findings []Finding) []alike[Finding] {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Unchanged })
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
	// The changes that move the bill most come first, since a long list is cut. An unknown price may be any.
	moves := func(c Change) float64 {
		if c.MonthlyUSD == nil {
			return math.Inf(1)
		}
		return math.Abs(float64(*c.MonthlyUSD))
	}
	byCost := slices.Clone(r.Changes)
	slices.SortStableFunc(byCost, func(a, b Change) int { return cmp.Compare(moves(b), moves(a)) })
	changes := gather(byCost, func(c Change) (string, string) { return string(c.Address), c.words() })
	replays := gather(r.Replays, func(r Replay) (string, string) { return string(r.Address), r.Summary })
	silenced := gather(r.Silenced, func(f Finding) (string, string) {
		return string(f.Address), fmt.Sprintf("%s %s, because: %s", f.Rule, f.Severity, f.SilencedBecause)
	})
	old := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !f.Unchanged })
	unchanged := gather(old, func(f Finding) (string, string) {
		return string(f.Address), fmt.Sprintf("%s: %s. Fix: %s", f.Rule, f.Reason, f.Fix)
	})
	return slices.DeleteFunc([]section{
		{"Changes", len(r.Changes), changes}, {"Replays", len(r.Replays), replays},
		{"Warnings on unchanged resources", len(old), unchanged},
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
		cost = monthly(*c.MonthlyUSD) + c.surplus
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
	if actual := r.TrueMonthlyUSDChange; actual != nil {
		cost = fmt.Sprintf("%s on the bill (at list prices, %s)", monthly(*actual), cost)
	}
	if r.unpriced > 0 {
		cost += fmt.Sprintf(" apart from %s of unknown price", report.Count(r.unpriced, "change"))
	}
	errors := r.Reaching(Error)
	return fmt.Sprintf("%s, %s, %s",
		report.Count(errors, "error"), report.Count(r.Reaching(Warning)-errors, "warning"), cost)
}

// Print lays the report out for a terminal.
func (r *Report) Print(p *report.Printer) {
	p.Heading("%s checked: %s", report.Count(len(r.Resources), "resource"), r.headline())
	groups, warnings := gatherFindings(r.Findings), 0
	for i, group := range groups {
		if warnings == mostListed {
			p.Heading("warnings: %s", moreOf(len(groups)-i))
			break
		}
		if group.said.Severity == Warning {
			warnings++
		}
		p.Heading("%s: %s", group.said.Severity, group.said.Rule)
		p.Field("Where", "%s", report.Line(report.JoinFirst(group.addresses, mostNamed(group.addresses))))
		p.Field("Why", "%s", report.Line(group.said.Reason))
		p.Field("Fix", "%s", report.Line(group.said.Fix))
	}
	for _, s := range r.sections() {
		p.Heading("%s (%d)", s.title, s.count)
		for i, line := range s.lines {
			if i == mostListed {
				p.Say("- %s", moreOf(len(s.lines)-i))
				break
			}
			p.Say("%s", report.Line("- "+report.JoinFirst(line.addresses, mostNamed(line.addresses))+": "+line.said))
		}
	}
}
