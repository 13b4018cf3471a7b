package backtest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// builtInRegion is the one whose prices are built in.
const builtInRegion = "us-east-1"

// Pricing says whose prices apply. The zero Pricing is the built-in ones, for Linux.
type Pricing struct {
	Region   string
	Platform resource.Platform
	// Live are the Price List's for that region and platform, or nil.
	Live *catalog.Prices
	// Hourly is what the user pays for the present type, or zero. Other types keep their proportion to it.
	Hourly resource.USD
}

func (p Pricing) paysForWindows() bool { return p.Platform.Windows() && !p.Platform.OwnLicence() }

// market has the types that could be chosen, at the prices that apply.
func (in Input) market() plan.Market {
	offer := typetable.OfferWith(ec2Name(in.Type.Name))
	m := plan.Market{Types: offer.Types, Prices: offer.Prices}
	if in.Pricing != (Pricing{}) && in.Database == nil {
		m.Prices = in.repriced(offer)
		m.Types = slices.DeleteFunc(slices.Clone(m.Types), func(t resource.InstanceType) bool {
			return m.Prices.Instances[t.Name] == 0
		})
	}
	for _, t := range m.Types {
		m.Offered = append(m.Offered, t.Name)
	}
	return m
}

func (in Input) repriced(offer typetable.Offer) catalog.Prices {
	offer.Prices.Licensed = in.Platform
	listed := cmp.Or(in.Live, &offer.Prices)
	hourly := func(t resource.InstanceType) resource.USD {
		price, _ := listed.Hourly(t.Name)
		return price
	}
	scale := resource.USD(1)
	if in.Hourly > 0 {
		scale = in.Hourly / hourly(in.Type)
	}
	prices := catalog.Prices{Instances: map[resource.TypeName]resource.USD{}, EBS: listed.EBS}
	for _, t := range offer.Types {
		if price := hourly(t); price > 0 {
			prices.Instances[t.Name] = price * scale
		}
	}
	return prices
}

func (in Input) checkPrices() error {
	if in.Type.Name == "" {
		return nil
	}
	if in.Platform.Windows() && !slices.Contains(in.Type.Architectures, resource.X86) {
		return fmt.Errorf("%s runs no Windows; choose another type or platform", in.Type.Name)
	}
	if in.Live != nil {
		if _, priced := in.Live.Hourly(in.Type.Name); !priced {
			return fmt.Errorf("the Price List has no %s for %s in %s",
				in.Type.Name, cmp.Or(in.Platform, resource.Linux), in.Region)
		}
		return nil
	}
	if _, priced := typetable.Prices().Hourly(in.Type.Name); !priced {
		return fmt.Errorf("the built-in price table has no %s, which is not sold On-Demand in us-east-1", in.Type.Name)
	}
	return nil
}

// StandIns say where built-in prices take the place of those that were asked for.
func (p Pricing) StandIns() []string {
	if p.Live != nil {
		return nil
	}
	switch {
	case p.Region == "" || p.Region == builtInRegion:
		return nil
	case p.Hourly > 0:
		return []string{fmt.Sprintf("for storage and surplus credits, the prices of %s stand in for those of %s",
			builtInRegion, p.Region)}
	}
	return []string{fmt.Sprintf("the prices of %s stand in for those of %s, where some types may not be sold; "+
		"give --hourly-usd, or for EC2 --live-prices", builtInRegion, p.Region)}
}

func (b *backtest) priceNotes(r *Result) []string {
	var notes []string
	switch {
	case b.Database != nil:
	case b.Live != nil:
		notes = append(notes, fmt.Sprintf("prices are the Price List's On-Demand ones for %s in %s; "+
			"types and the price of surplus credits are built in", cmp.Or(b.Platform, resource.Linux), b.Region))
	case b.Platform.BilledAs() != resource.Linux && !b.Platform.OwnLicence():
		notes = append(notes, fmt.Sprintf("types come from the built-in table and prices are built-in us-east-1 "+
			"list prices, with an estimate of the licence for %s, not live ones", b.Platform))
	default:
		notes = append(notes,
			"types come from the built-in table and prices are built-in us-east-1 Linux list prices, not live ones")
	}
	if b.Hourly > 0 {
		notes = append(notes, fmt.Sprintf(
			"%s is taken to cost $%g an hour, and other types keep their proportion to it",
			b.Type.Name, float64(b.Hourly)))
	}
	if to, _ := typetable.Find(r.Recommended.Type); b.Platform.OwnLicence() && to.VCPUs > b.Type.VCPUs {
		notes = append(notes, fmt.Sprintf("%s has more vCPUs, which your own licence has to allow", to.Name))
	}
	return append(notes, b.StandIns()...)
}

// UnappliedCommitments warn of the settings' commitments. What they cover depends on all that runs in the account, of
// which a backtest knows nothing.
func (in Input) UnappliedCommitments() []string {
	if in.Settings == nil {
		return nil
	}
	declared, family := in.Settings.Commitments, commitment.FamilyOf(in.Type.Name)
	if declared.NoneShared = false; !declared.TellOfOthers() && declared.DiscountPct == 0 {
		return nil
	}
	warnings := []string{"the settings' commitments and discount are not applied, so every price is On-Demand; " +
		"burstguard scan applies them"}
	reserved := func(r settings.Reservation) bool { return commitment.FamilyOf(resource.TypeName(r.Type)) == family }
	planned := func(p settings.SavingsPlan) bool { return p.Family == family && family != "" }
	if slices.Contains(declared.ProtectedFamilies, family) || slices.ContainsFunc(declared.Reservations, reserved) ||
		slices.ContainsFunc(declared.SavingsPlans, planned) {
		warnings = append(warnings, fmt.Sprintf("the settings say that %s is committed, "+
			"so leaving it may save nothing, and add the whole price of the new type", family))
	}
	return warnings
}
