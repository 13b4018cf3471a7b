package typetable

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Offer is the types among which a simulation or a backtest chooses, with their prices.
type Offer struct {
	// Types are sorted by name. Callers must not change them.
	Types []resource.InstanceType
	// Added are those of Types that are not common.
	Added  []resource.InstanceType
	Prices catalog.Prices
}

// OfferWith is the common types, and the whole family of each named type that is not one of them.
func OfferWith(names ...resource.TypeName) Offer {
	offer := Offer{Types: All(), Prices: catalog.FallbackPrices()}
	families := map[string]bool{}
	for _, name := range names {
		if _, common := FindCommon(name); !common && name != "" {
			families[name.Family()] = true
		}
	}
	if len(families) == 0 {
		return offer
	}
	offer.Prices.Instances = map[resource.TypeName]resource.USD{}
	for _, t := range others() {
		if !families[t.Name.Family()] {
			continue
		}
		offer.Added = append(offer.Added, t)
		if price, priced := Prices().Hourly(t.Name); priced {
			offer.Prices.Instances[t.Name] = price
		}
	}
	offer.Types = sorted(slices.Concat(All(), offer.Added))
	return offer
}

// Find returns the named type, if it is offered.
func (o Offer) Find(name resource.TypeName) (resource.InstanceType, bool) {
	return search(o.Types, name)
}
