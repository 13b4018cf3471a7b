package runner

import (
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
)

// NeedsPricing reports whether a family's ReadFacts should price the change again. No price holds up an undo.
func (r *Run) NeedsPricing() bool {
	return r.Case.Plan.Retypes() && r.Case.Progress.BegunAt.IsZero() && !r.Case.Reverses()
}

// reprice gives the plan the price that it has if it is made now, which is what the budget should hold and a report
// count. It reports whether commitments bear on it.
func (r *Run) reprice(pricing *guard.Pricing) bool {
	p := &r.Case.Plan
	if pricing == nil || (pricing.Quote == nil && p.Cover == nil) {
		return false
	}
	was := casefile.PriceChange(p.Before, p.After)
	p.Reprice(pricing.Quote.Present(), pricing.List)
	pricing.Settled = true
	if is := casefile.PriceChange(p.Before, p.After); is != was {
		p.Summary = strings.Replace(p.Summary, was, is, 1)
		r.Note("priced again under the commitments as they are now: %s", is)
	}
	if r.Case.ForMoneyAlone() { // a fallback that no longer saves is worse than going back
		p.Fallbacks = slices.DeleteFunc(p.Fallbacks, func(o casefile.Option) bool {
			return r.Case.Approval == nil && o.TrueUSD() > p.Before.TrueUSD()
		})
	}
	return true
}
