package check

import (
	"cmp"
	"slices"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// withOnly is a group as it would be if it launched only one of its overrides.
func withOnly(p iac.Properties, override iac.WeightedType) *iac.Properties {
	p.Type, p.Group.Overrides = override.Type, []iac.WeightedType{override}
	if _, burstable := bucket.CPUFor(string(p.Type)); !burstable {
		p.CreditMode = ""
	}
	return &p
}

// eachType is a mixed group once for every type that it may launch. Anything else stands for itself.
func (s *subject) eachType() []*subject {
	overrides := s.After.Group.Overrides
	if len(overrides) <= 1 {
		return []*subject{s}
	}
	var variants []*subject
	for i, override := range overrides {
		variant := *s
		variant.After = withOnly(*s.After, override)
		if i > 0 {
			variant.laterType = override.Type
		}
		sameType := func(was iac.WeightedType) bool { return was.Type == override.Type }
		if s.Before != nil && slices.ContainsFunc(s.Before.Group.Overrides, sameType) {
			variant.Before = withOnly(*s.Before, override)
		}
		// A member carries load in proportion to its weight.
		share := float64(max(override.Weight, 1)) / float64(max(overrides[0].Weight, 1))
		if s.usage != nil && share != 1 {
			variant.usage = s.usage.scaled(share)
		}
		variants = append(variants, &variant)
	}
	return variants
}

func (u usage) scaled(factor float64) *usage {
	for on, load := range u.loads {
		u.loads[on] = load.Scaled(factor)
	}
	return &u
}

// noteMixedPrice says what a mixed group may cost beside the price of its first type.
func (c *checker) noteMixedPrice(s *subject) {
	var prices []resource.USD
	for _, variant := range s.eachType() {
		if p := variant.price(variant.After); p.known {
			prices = append(prices, p.usd)
		} else {
			c.unknown(s.Address, "there is no price for the type %.40s", cmp.Or(variant.After.Type, "unknown"))
		}
	}
	c.assume(s.Address, "it is priced at its first override's type; its other types make that %s to %s a month",
		slices.Min(prices), slices.Max(prices))
}
