// Package savings works out from the ledger what burstguard's changes spent and saved. It makes no calls.
package savings

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Fix is a change that landed, over its whole life.
type Fix struct {
	Case   *casefile.Case
	Landed time.Time
	// Ended is zero while it stands.
	Ended time.Time
	// MonthlyUSD is what it adds to the bill, or below zero takes off it.
	MonthlyUSD resource.USD
	// TakesBack marks a change that only ends earlier ones, and so has no cost or saving of its own.
	TakesBack bool
}

func (f *Fix) end(at time.Time) {
	if !at.IsZero() && (f.Ended.IsZero() || at.Before(f.Ended)) {
		f.Ended = at
	}
}

// Fixes lists every change that landed, oldest first.
func Fixes(cases []*casefile.Case, records []*casefile.Record) []*Fix {
	remembered := map[casefile.ID]casefile.Change{}
	for _, record := range records {
		for _, change := range record.Changes {
			remembered[change.Case] = change
		}
	}
	var fixes []*Fix
	for _, c := range cases {
		if fix := landed(c); fix != nil {
			fix.end(remembered[c.ID].RevertedAt)
			fix.end(remembered[c.ID].EndedAt)
			fixes = append(fixes, fix)
		}
	}
	slices.SortStableFunc(fixes, func(a, b *Fix) int { return a.Landed.Compare(b.Landed) })
	earlier := map[resource.ID][]*Fix{}
	for _, fix := range fixes {
		fix.follow(earlier[fix.Case.Resource])
		if !fix.TakesBack {
			earlier[fix.Case.Resource] = append(earlier[fix.Case.Resource], fix)
		}
	}
	return fixes
}

func landed(c *casefile.Case) *Fix {
	if c.Action == settings.Delete {
		if c.State != casefile.Resolved {
			return nil
		}
		fix := &Fix{Case: c, Landed: c.EnteredAt()}
		// Our own backup was never the owner's cost, and an image's is that of its snapshots, which have their own cases.
		if _, backup := c.Tags[settings.TagBackupOf]; !backup && len(c.Progress.Leftovers) == 0 {
			fix.MonthlyUSD = -c.Plan.Before.MonthlyUSD
		}
		return fix
	}
	if c.Progress.LandedAt.IsZero() {
		return nil
	}
	after := c.Plan.After
	if i := slices.IndexFunc(c.Plan.Targets(), func(o casefile.Option) bool { return o.Config == c.Progress.Set }); i >= 0 {
		after = c.Plan.Targets()[i]
	} else if c.State == casefile.Failed { // it was left half way, as something that nobody priced
		after = c.Plan.Before
	}
	return &Fix{Case: c, Landed: c.Progress.LandedAt, MonthlyUSD: after.MonthlyUSD - c.Plan.Before.MonthlyUSD}
}

// follow ends those of a resource's earlier fixes that this one takes away.
func (f *Fix) follow(earlier []*Fix) {
	c := f.Case
	first := slices.IndexFunc(earlier, func(e *Fix) bool {
		if c.Reverses() {
			return e.Case.ID == c.Follows
		}
		// A return to where a fix began nets to nothing, though the two were priced under different loads.
		standing := e.Ended.IsZero() || !e.Ended.Before(f.Landed)
		return standing && e.Case.Plan.Before.Config == c.Progress.Set && c.Plan.Before.Config != c.Progress.Set
	})
	switch {
	case c.Action == settings.Delete:
		first = 0
	case first >= 0 || c.Reverses():
		f.TakesBack, f.MonthlyUSD, f.Ended = true, 0, f.Landed
	}
	if first >= 0 {
		for _, e := range earlier[first:] {
			e.end(f.Landed)
		}
	}
}

// Period is a span of time, without its end.
type Period struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// Months is how many of AWS's 730-hour months of the period lie between two times. A zero end is none.
func (p Period) Months(from, until time.Time) float64 {
	if until.IsZero() || until.After(p.Until) {
		until = p.Until
	}
	if from.Before(p.From) {
		from = p.From
	}
	return max(until.Sub(from).Hours(), 0) / resource.HoursPerMonth
}

// Line is one fix in one period.
type Line struct {
	Case     casefile.ID     `json:"case"`
	Resource resource.ID     `json:"resource"`
	Name     string          `json:"name"`
	TagValue string          `json:"tag_value"`
	Action   settings.Action `json:"action"`
	State    casefile.State  `json:"state"`
	Change   string          `json:"change"`
	LandedAt time.Time       `json:"landed_at"`
	EndedAt  time.Time       `json:"ended_at,omitzero"`
	// MonthlyUSD is the rate, which is below zero for a saving.
	MonthlyUSD resource.USD `json:"monthly_usd"`
	SpentUSD   resource.USD `json:"spent_usd"`
	SavedUSD   resource.USD `json:"saved_usd"`
}

// Sum adds lines up. Changes counts those that landed in the period, and NetUSD is saved less spent.
type Sum struct {
	Changes  int          `json:"changes"`
	SpentUSD resource.USD `json:"spent_usd"`
	SavedUSD resource.USD `json:"saved_usd"`
	NetUSD   resource.USD `json:"net_usd"`
}

func (s *Sum) add(line Line, p Period) {
	if !line.LandedAt.Before(p.From) {
		s.Changes++
	}
	s.SpentUSD, s.SavedUSD = (s.SpentUSD + line.SpentUSD).Cents(), (s.SavedUSD + line.SavedUSD).Cents()
	s.NetUSD = (s.SavedUSD - s.SpentUSD).Cents()
}

// Group is the sum for one value of the tag, which is empty for resources without it.
type Group struct {
	TagValue string `json:"tag_value"`
	Sum
}

// Statement is a period's account. Its sums are those of the rounded lines, so they agree with a spreadsheet's.
type Statement struct {
	Period
	Tag    string  `json:"tag"`
	Lines  []Line  `json:"lines"`
	Groups []Group `json:"groups"`
	Sum
	// OwnUSD is burstguard's own cost, which the statement's NetUSD also takes off.
	OwnUSD resource.USD `json:"own_cost_usd"`
}

// Tally lists the fixes that landed in a period or cost or saved anything in it, and sums them by a tag.
func Tally(fixes []*Fix, p Period, tag string, own resource.USD) Statement {
	s := Statement{Period: p, Tag: tag, Lines: []Line{}, Groups: []Group{}, OwnUSD: own.Cents()}
	groups := map[string]Sum{}
	for _, fix := range fixes {
		c, amount := fix.Case, (fix.MonthlyUSD * resource.USD(p.Months(fix.Landed, fix.Ended))).Cents()
		if fix.Landed.After(p.Until) || (fix.Landed.Before(p.From) && amount == 0) {
			continue
		}
		line := Line{
			Case: c.ID, Resource: c.Resource, Name: c.Tags["Name"], TagValue: valueOf(c.Tags, tag), Action: c.Action, State: c.State,
			Change: fix.Change(), LandedAt: fix.Landed, EndedAt: fix.Ended,
			MonthlyUSD: fix.MonthlyUSD.Cents(), SpentUSD: max(amount, 0), SavedUSD: max(-amount, 0).Cents(),
		}
		sum := groups[line.TagValue]
		sum.add(line, p)
		s.add(line, p)
		s.Lines, groups[line.TagValue] = append(s.Lines, line), sum
	}
	for _, value := range slices.Sorted(maps.Keys(groups)) {
		s.Groups = append(s.Groups, Group{value, groups[value]})
	}
	s.NetUSD = (s.NetUSD - s.OwnUSD).Cents()
	return s
}

// Change words what was done.
func (f *Fix) Change() string {
	c := f.Case
	switch before, after := c.Plan.Before.Config, c.Progress.Set; {
	case c.Action == settings.Delete:
		return "deleted the " + string(c.Resource.Kind())
	case f.TakesBack && before != after:
		return "back to " + after.String()
	case before == after || after == (resource.Config{}):
		return c.Plan.Summary
	default:
		return before.String() + " to " + after.String()
	}
}

// valueOf forgives a key in another case, as people type them.
func valueOf(tags resource.Tags, key string) string {
	value := tags[key]
	for _, other := range slices.Sorted(maps.Keys(tags)) {
		if strings.EqualFold(other, key) {
			value = cmp.Or(value, tags[other])
		}
	}
	return value
}
