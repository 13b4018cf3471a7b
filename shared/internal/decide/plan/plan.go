// Package plan finds the cheapest fix that survives a replay of the load.
package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// headroom is the margin kept on baselines and I/O ceilings.
	headroom = 1.2
	// reweightHeadroom is the margin on the side that a bandwidth weighting raises. It gains only a quarter, so with
	// the full headroom this free fix would never hold.
	reweightHeadroom = 1.05
)

// Market is what can be bought, and at what price.
type Market struct {
	Types []resource.InstanceType
	// Offered are the types sold in the instance's zone, sorted.
	Offered []resource.TypeName
	Prices  catalog.Prices
	// Index, if there is one, speeds searches up.
	Index *Index
}

// Input is all that a plan rests on.
type Input struct {
	diagnose.Observation
	Market
	Diagnosis diagnose.Diagnosis
	Settings  *settings.Settings
	// Forced means that a person asked, so the trouble need not have lasted.
	Forced bool
	// PreviousTarget is a target decided earlier, which is kept if it still holds.
	PreviousTarget resource.Config
	// LeftUSD is what the subject's budgets have room for. It is read only if NeedsBudget says so.
	LeftUSD resource.USD
	// Fits is set once the budget has refused the best fix, and asks for the best of those that it has room for.
	Fits Fits
	// Memo, if there is one, shares work between the plans of one look.
	Memo *Memo

	// coverGone means that a change is planned again, since the commitment that it leaned on has stopped paying.
	coverGone bool
}

// NeedsBudget reports whether a plan may be a resize that helps only if the budget also pays for raising volumes.
func (in Input) NeedsBudget() bool {
	return slices.ContainsFunc(in.Diagnosis, func(r diagnose.Reading) bool { return len(r.ForVolumes) > 0 })
}

// Result is a plan, and whether it is time for it.
type Result struct {
	Plan casefile.Plan
	// Ready is false while the right thing is to keep watching. The plan's summary then says why.
	Ready bool
	// Again, if set, is when the answer may have changed.
	Again time.Duration
	// Punctual asks for a look at that time, where a review of savings would wait for the daily one.
	Punctual bool
	// CanWait marks advice on trouble too brief to act on, which is no reason to page.
	CanWait bool
	// TakesBack means that the plan returns to an earlier setting, to keep within the budget.
	TakesBack bool
}

// For answers one actionable reading.
func For(in Input, r diagnose.Reading) Result {
	var result Result
	switch r.Limit {
	case settings.CPUCredits:
		result = in.forCredits(r)
	case settings.CPUSurplus:
		result = in.forSurplus(r)
	case settings.VolumeBurst, settings.VolumeIOPS, settings.VolumeThroughput:
		result = in.forVolume(r)
	case settings.NetworkFlow:
		result = in.forFlow(r)
	case settings.NetworkPackets, settings.NetworkConnections, settings.NetworkGateway:
		result = in.forAllowance(r)
	default:
		result = in.forInstanceLimit(r)
	}
	if r.Confidence == casefile.Low && result.Plan.Action != casefile.Advise && !in.Forced {
		result.Plan.Action, result.Plan.Fallbacks = casefile.Advise, nil
		result.Plan.Summary = "the evidence is too weak to act on; if it is right, " + result.Plan.Summary
	}
	in.disclosePrices(&result.Plan)
	in.discloseHours(&result.Plan)
	if r.Limit == settings.CPUSurplus {
		WithholdIfUnknown(&result)
	}
	return result
}

// partTime is the share of the hours below which an instance is taken to be switched off on purpose.
const partTime = 0.8

// discloseHours corrects a change of type's monthly figures, which are for an instance that never stops.
func (in Input) discloseHours(p *casefile.Plan) {
	if in.Instance == nil || p.After.Config.Type == "" || p.After.Config.Type == p.Before.Config.Type {
		return
	}
	use := in.CPU().History.Trimmed()
	wholeDays := use.Last(use.Length().Truncate(resource.Day))
	share := float64(wholeDays.Covered()) / float64(wholeDays.Length())
	if use.Length() >= resource.Day && share < partTime {
		before, after := p.Before.Times(resource.USD(share)), p.After.Times(resource.USD(share))
		p.Notes = append(p.Notes, fmt.Sprintf("these prices are for running all month, "+
			"and it has been running %.0f%% of the time; "+
			"on those hours the change comes to %s", 100*share, priceChange(before, after)))
	}
}

func (in Input) disclosePrices(p *casefile.Plan) {
	if in.Prices.Fallback {
		p.Notes = append(p.Notes, "prices are the built-in us-east-1 Linux list prices, not live ones")
	}
	if platform := in.Prices.Licensed; platform != "" {
		p.Notes = append(p.Notes, fmt.Sprintf("an estimate of the licence for %s is added to them", platform))
	}
	if in.Standalone == nil { // its family has done that
		p.Disclose(in.Prices.Cover)
	}
}

func (in Input) terms(id resource.ID) settings.Terms { return in.Settings.TermsFor(in.Tags(id)) }

func advice(before casefile.Option, format string, args ...any) Result {
	p := casefile.Plan{Action: casefile.Advise, Before: before, Summary: fmt.Sprintf(format, args...)}
	return Result{Ready: true, Plan: p}
}

func watching(before casefile.Option, again time.Duration, format string, args ...any) Result {
	result := advice(before, format, args...)
	result.Ready, result.Again = false, again
	return result
}

// listOption prices a configuration that borrows no credits.
func listOption(prices catalog.Prices, config resource.Config) casefile.Option {
	monthly := replay.ListPrice(prices, config).Cents()
	option := casefile.Option{Config: config, MonthlyUSD: monthly, WorstCaseUSD: monthly}
	option.DiscountPct = prices.DiscountPct
	if config.Type != "" {
		option.Relief = Market{Prices: prices}.relief(config.Type)
	}
	return option
}

func priceChange(before, after casefile.Option) string { return casefile.PriceChange(before, after) }
