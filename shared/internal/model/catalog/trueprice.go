package catalog

import "github.com/burstguard/burstguard/shared/internal/model/resource"

// TrueHourly is what an hour of the instance that Cover is for would add to the bill, as a type. It is averaged over
// the ends of commitments.
func (p Prices) TrueHourly(name resource.TypeName) (resource.USD, bool) {
	list, priced := p.Hourly(name)
	if !priced {
		return 0, false
	}
	return p.Discounted(list - p.Cover.Covered(name) + p.Cover.Rise(name).Mean), true
}

// Discounted is an amount after the account's discount.
func (p Prices) Discounted(list resource.USD) resource.USD {
	return list * resource.USD(1-p.DiscountPct/100)
}
