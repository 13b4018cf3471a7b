package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// dearer is why an option that carries the load lost to a cheaper one.
const dearer = "is dearer"

// Fits reports whether the budget has room to go from one option to another.
type Fits func(before, after casefile.Option) bool

// NoDearerThan fits whatever can add no more than a plan does.
func NoDearerThan(p casefile.Plan) Fits {
	return func(before, after casefile.Option) bool {
		return (after.TrueWorstUSD() - before.TrueWorstUSD()).Cents() <= p.AddedUSD().Cents()
	}
}

// Ascending spares a budget most of a search's questions. Once it has no room for a move to one fixed type, it has none
// for a dearer one, and a search meets the types cheapest first.
func Ascending(fits Fits) Fits {
	var from casefile.Option
	leastRefused := resource.USD(math.Inf(1))
	return func(before, after casefile.Option) bool {
		if after.Config.CreditMode != "" || after.Config.Type == before.Config.Type {
			return fits(before, after)
		}
		if before.Config != from.Config || before.TrueWorstUSD() != from.TrueWorstUSD() {
			from, leastRefused = before, resource.USD(math.Inf(1))
		}
		worst := after.TrueWorstUSD()
		if worst < leastRefused && !fits(before, after) {
			leastRefused = worst
		}
		return worst < leastRefused
	}
}

// refuses is false where no budget is given.
func (fits Fits) refuses(before, after casefile.Option) bool {
	return fits != nil && !fits(before, after)
}

// NextBest finishes a plan that was made under fits, in place of one that the budget refused. If the family's planner
// has paid no heed to fits, it takes the first runner-up that carries the load and has a worst case that fits.
func NextBest(result Result, fits Fits, refused casefile.Plan) (casefile.Plan, bool) {
	p := result.Plan
	if !result.Ready || p.Action == casefile.Advise {
		return p, false
	}
	if fits.refuses(p.Before, p.After) {
		i := slices.IndexFunc(p.Others, func(o casefile.Option) bool { return o.Lost == dearer && fits(p.Before, o) })
		if i < 0 {
			return p, false
		}
		p.Others = slices.Clone(p.Others)
		p.After, p.Others[i] = p.Others[i], p.After
		p.After.Lost, p.Others[i].Lost = "", overTheBudget
		p.Fallbacks, p.Notes, p.Cover = nil, nil, nil // they were about the other option
		p.Summary = fmt.Sprintf("change to %s, %s", p.After.Config, priceChange(p.Before, p.After))
	}
	// The budget holds the dearest target, and what is left of it should help as many as it can.
	costsMore := func(o casefile.Option) bool { return o.TrueWorstUSD() > p.After.TrueWorstUSD() }
	p.Fallbacks = slices.DeleteFunc(slices.Clone(p.Fallbacks), costsMore)
	p.NextBest = true
	p.Notes = append(p.Notes, whyNextBest(p, refused))
	return p, true
}

func whyNextBest(p, refused casefile.Plan) string {
	if p.After.Config == refused.After.Config && len(p.Fallbacks) < len(refused.Fallbacks) {
		return "this is the next best fix: the change that the budget refused, without its dearer fallbacks " +
			"for when AWS has no capacity"
	}
	return "this is the next best fix, since the budget has no room to " + refused.Summary
}

const overTheBudget = "could cost more than the budget has room for"
