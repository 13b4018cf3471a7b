package inventory

import (
	"context"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// ReliefOf is how much of CostOf the removal of a resource would not save.
func (a *Reader) ReliefOf(ctx context.Context, j Judged) (casefile.Relief, *casefile.Cover) {
	if j.Instance == nil {
		return casefile.Relief{DiscountPct: a.DiscountPct()}, nil
	}
	return a.ReliefOfStop(ctx, *j.Instance)
}

// ReliefOfStop is how much of an instance's list price its stop would not save, which is all of it if cover is not
// known. Later calls take the instance to be gone, so that two do not both save the one share that is not covered.
func (a *Reader) ReliefOfStop(ctx context.Context, instance resource.Instance) (casefile.Relief, *casefile.Cover) {
	relief := casefile.Relief{DiscountPct: a.DiscountPct()}
	prices, err := a.ec2.PricesOf(ctx, instance, nil)
	list, _ := prices.Hourly(instance.Type)
	whole, q := (list * resource.HoursPerMonth).Cents(), prices.Cover
	if err != nil {
		q = commitment.UnknownQuote(err.Error())
	}
	switch {
	case q == nil:
		return relief, nil
	case q.Unknown != "":
		relief.CoveredUSD = whole
		return relief, &casefile.Cover{Unknown: q.Unknown}
	}
	a.Assumed.Add(instance.ID, commitment.Move{From: q.From()})
	relief.CoveredUSD = (q.Covered(instance.Type) * resource.HoursPerMonth).Cents()
	end, covered := q.NextEnd("")
	if end.IsZero() {
		return relief, nil
	}
	later := relief.Discounted(-whole - covered*resource.HoursPerMonth).Cents()
	return relief, &casefile.Cover{EndsAt: end, LaterUSD: later}
}
