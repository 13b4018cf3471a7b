// Package savings works out from the ledger what burstguard's changes spent and saved. It makes no calls.
package savings

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Fix is a change that landed, over its whole life.
type Fix struct {
	Case   *casefile.Case
	Landed time.Time
	// Ended is zero while it stands.
	Ended time.Time
	// MonthlyUSD is what it adds at list prices, or below zero takes off, and TrueUSD is what it does to the bill.
	MonthlyUSD, TrueUSD resource.USD
	// RepricedAt, if set, is when a commitment ends. LaterUSD is TrueUSD from then on.
	RepricedAt time.Time
	LaterUSD   resource.USD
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
		fix.priceCorrection(earlier[fix.Case.Resource])
		fix.carrySurplus(earlier[fix.Case.Resource])
		fix.supersede(earlier[fix.Case.Resource])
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
		// Deleting burstguard's own backup saves the owner nothing. An image costs only what its snapshots do, and they
		// have their own cases.
		if _, backup := c.Tags[settings.TagBackupOf]; !backup && len(c.Progress.Leftovers) == 0 {
			fix.price(casefile.Option{})
		}
		return fix
	}
	if c.Progress.LandedAt.IsZero() {
		return nil
	}
	after, targets := c.Plan.After, c.Plan.Targets()
	if i := slices.IndexFunc(targets, func(o casefile.Option) bool { return o.Config == c.Progress.Set }); i >= 0 {
		after = targets[i]
	} else if c.State == casefile.Failed { // it stopped half way, in a configuration that has no price
		after = c.Plan.Before
	}
	fix := &Fix{Case: c, Landed: c.Progress.LandedAt}
	fix.price(after)
	return fix
}

func (f *Fix) price(after casefile.Option) {
	p := f.Case.Plan
	f.MonthlyUSD, f.TrueUSD = after.MonthlyUSD-p.Before.MonthlyUSD, casefile.TrueChangeUSD(p.Before, after)
	if p.Cover == nil || p.Cover.EndsAt.IsZero() {
		return
	}
	f.RepricedAt, f.LaterUSD = p.Cover.EndsAt, p.Cover.LaterUSD
	if after.Config != p.After.Config { // only the chosen target was priced past that day
		f.LaterUSD = p.Before.Discounted(f.MonthlyUSD)
	}
}

// trueAmount is what the fix did to the bill in a period.
func (f *Fix) trueAmount(p Period) resource.USD {
	months := p.Months(f.Landed, f.Ended)
	var later float64
	if !f.RepricedAt.IsZero() {
		later = min(p.Months(f.RepricedAt, f.Ended), months)
	}
	return (f.TrueUSD*resource.USD(months-later) + f.LaterUSD*resource.USD(later)).Cents()
}

// priceCorrection counts a change that ends a rising bill from the price at which the fix before it is counted. Its own
// plan starts from a rate that may have been paid for only an hour.
func (f *Fix) priceCorrection(earlier []*Fix) {
	c := f.Case
	if c.Finding.Status != casefile.Costly || !c.Resource.Kind().IsStandalone() || len(earlier) == 0 {
		return
	}
	if last := earlier[len(earlier)-1].Case.Plan.After; last.Config == c.Plan.Before.Config {
		f.MonthlyUSD = c.Plan.After.MonthlyUSD - last.MonthlyUSD
		f.TrueUSD = casefile.TrueChangeUSD(last, c.Plan.After)
	}
}

// carrySurplus counts a change away from unlimited credits from the surplus at which the fix before it is counted. The
// two plans forecast it from different weeks, and the difference would otherwise stay in the report for ever.
func (f *Fix) carrySurplus(earlier []*Fix) {
	before := f.Case.Plan.Before
	if len(earlier) == 0 || f.Case.Resource.Kind() != resource.KindInstance || f.Case.Action == settings.Delete {
		return
	}
	last := earlier[len(earlier)-1]
	counted := last.Case.Plan.After
	stands := (last.Ended.IsZero() || !last.Ended.Before(f.Landed)) && counted.Config == before.Config
	if !stands || before.Config.CreditMode != resource.Unlimited || f.Case.State == casefile.Failed {
		return
	}
	more := counted.MonthlyUSD - before.MonthlyUSD
	f.MonthlyUSD -= more
	f.TrueUSD -= before.Discounted(more)
	f.LaterUSD -= before.Discounted(more)
}

// supersede ends those of a resource's earlier fixes that this one takes away.
func (f *Fix) supersede(earlier []*Fix) {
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
		f.TakesBack = true
		f.MonthlyUSD, f.TrueUSD, f.RepricedAt = 0, 0, time.Time{}
		f.Ended = f.Landed
	}
	if first >= 0 {
		for _, e := range earlier[first:] {
			e.end(f.Landed)
		}
	}
}

func (f *Fix) estimatesSurplus() bool {
	before, after := f.Case.Plan.Before.Config, f.Case.Progress.Set
	return !f.TakesBack && (before.CreditMode == resource.Unlimited || after.CreditMode == resource.Unlimited)
}

// Change describes what was done.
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
