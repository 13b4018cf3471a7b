package plan

import (
	"math"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// ReliefOf is what commitments and a discount do to a month of a type. Present is the hourly list price of the type
// that the quote is for.
func ReliefOf(q *commitment.Quote, discountPct float64, name resource.TypeName, present resource.USD) casefile.Relief {
	relief := casefile.ReliefUnder(q, name, 1, discountPct)
	if q != nil && q.Unknown != "" && name != q.Type() {
		relief.StrandedUSD = (present * resource.HoursPerMonth).Cents()
	}
	return relief
}

func (m Market) relief(name resource.TypeName) casefile.Relief {
	var present resource.USD
	if q := m.Prices.Cover; q != nil {
		present, _ = m.Prices.Hourly(q.Type())
	}
	return ReliefOf(m.Prices.Cover, m.Prices.DiscountPct, name, present)
}

// WithholdIfUnknown leaves a change of type that is made only to save money as advice, while cover is not known.
func WithholdIfUnknown(result *Result) {
	p := &result.Plan
	if p.Cover == nil || p.Cover.Unknown == "" || p.Action == casefile.Advise {
		return
	}
	p.Action, p.Fallbacks, p.Others = casefile.Advise, nil, slices.Concat(p.Fallbacks, p.Others)
	p.Summary += "; no stop is made for money alone while it is not known what commitments cover"
	result.Again = resource.Day
}

// rankingPrice is the true price of what commitments leave uncovered, rounded so that equal prices compare equal.
func (m *Market) rankingPrice(uncovered resource.USD) resource.USD {
	const precision = 1e8
	hourly := m.Prices.Discounted(uncovered)
	if m.Prices.Cover == nil {
		return hourly
	}
	return resource.USD(math.Round(float64(hourly)*precision) / precision)
}
