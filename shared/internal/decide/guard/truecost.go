package guard

import (
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// TrueCostRule names the guard that prices a change of type again, under the commitments as they are now.
const TrueCostRule casefile.Rule = "true-cost"

// Pricing is a fresh price for a change of type.
type Pricing struct {
	// Quote is nil if no commitment bears on it.
	Quote *commitment.Quote
	// List is the present type's hourly list price.
	List resource.USD
	// MovesMade is the fleet's count when the quote was made.
	MovesMade int
	// Settled means that the plan has passed, and has been given this price.
	Settled bool
}

// PricingOf takes a fresh quote from an instance's prices.
func (f Facts) PricingOf(prices catalog.Prices) *Pricing {
	list, _ := prices.Hourly(f.Case.Plan.Before.Config.Type)
	return &Pricing{Quote: prices.Cover, List: list, MovesMade: f.Fleet.MovesMade}
}

// trueCost lapses a case whose saving has gone, or whose target was chosen for a commitment that another has taken.
func trueCost(f Facts) casefile.Verdict {
	if f.Pricing.Settled || f.Begun() {
		return Pass
	}
	planned, fresh := f.Case.Plan, f.Case.Plan
	fresh.Reprice(f.Pricing.Quote, f.Pricing.List)
	was := casefile.TrueChangeUSD(planned.Before, planned.After).Cents()
	is := casefile.TrueChangeUSD(fresh.Before, fresh.After).Cents()
	least, now := resource.USD(f.Settings.Limits.MinSavingUSD), casefile.PriceChange(fresh.Before, fresh.After)
	unknown := fresh.Cover != nil && fresh.Cover.Unknown != ""
	switch {
	case f.Case.Action == settings.BudgetStop && unknown:
		return Verdict(casefile.AdviseOnly, "no stop is made for money alone, since %s", fresh.Cover.Note())
	case f.Case.Action == settings.BudgetStop && is >= 0 && fresh.Before.CoveredUSD > 0:
		return Verdict(casefile.AdviseOnly, "a commitment pays for it whether it runs or not")
	case f.Case.Ordered:
	case f.Case.ForMoneyAlone() && unknown:
		return Verdict(casefile.Lapse, "no stop is made for money alone, since %s", fresh.Cover.Note())
	case f.Case.ForMoneyAlone() && is > was && (is >= 0 || -is < least):
		return Verdict(casefile.Lapse, "its saving has gone: under today's commitments it comes to %s", now)
	case !f.Case.ForMoneyAlone() && !unknown && is-was > max(least, 1):
		return Verdict(casefile.Lapse, "the commitment that it counted on is taken or gone, so it comes to %s; "+
			"the next look plans again", now)
	}
	return Pass
}

// priceStillHolds waits if another change of type has begun or ended since the quote was made.
func priceStillHolds(f Facts) casefile.Verdict {
	if f.Pricing != nil && !f.Begun() && f.Pricing.MovesMade != f.Fleet.MovesMade {
		return WaitUntil(f.Now.Add(ShortRetry), "another change may have taken the commitment that it counts on")
	}
	return Pass
}
