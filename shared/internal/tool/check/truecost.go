package check

import (
	"cmp"
	"context"

	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/family/rds/rdsread"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// poolChange is all that a file starts and stops in one pool, which is priced together.
type poolChange struct {
	quote *commitment.Quote
	uses  []commitment.Use
	// stopped is the monthly list price of what is stopped, and added that of what is started less that.
	stopped, added resource.USD
}

// trueChange works out what the file does to the bill under the account's commitments and discount.
func (c *checker) trueChange(ctx context.Context) {
	pools := map[iac.Database]*poolChange{} // EC2's is under the zero key
	var order []*poolChange
	for _, s := range c.subjects {
		before, after := s.billed(s.Before), s.billed(s.After)
		priced := s.price(s.Before).known && s.price(s.After).known
		if !c.inAccount(s) || s.Action == iac.Keep || s.Action == iac.Forget || before == after || !priced {
			continue
		}
		like := cmp.Or(s.After, s.Before)
		pool := pools[like.Database]
		if pool == nil {
			pool = &poolChange{quote: c.quote(ctx, s, like)}
			pools[like.Database], order = pool, append(order, pool)
		}
		was, is := s.listPrice(s.Before, before), s.listPrice(s.After, after)
		pool.stopped, pool.added = pool.stopped+was, pool.added+is-was
		before.Count = -before.Count
		for _, use := range []commitment.Use{before, after} {
			if use.Count != 0 {
				pool.uses = append(pool.uses, use)
			}
		}
	}
	list := c.report.MonthlyUSDChange
	actual := list
	for _, pool := range order {
		actual -= pool.quote.CoveredTogether(pool.uses...) * resource.HoursPerMonth
		if pool.quote != nil && pool.quote.Unknown != "" && pool.stopped > 0 {
			actual -= min(pool.added, 0)
			c.unknown(Whole, "what commitments cover is not known, so no saving on a type is claimed, "+
				"and up to %s a month of what it gives up may still be paid: %s", pool.stopped, pool.quote.Unknown)
		}
	}
	if actual *= resource.USD(1 - c.Account.DiscountPct()/100); actual.Cents() != list.Cents() {
		c.report.TrueMonthlyUSDChange = new(actual.Cents())
	}
}

// billed is what one side of a change counts as against commitments. Its count is zero if they cannot cover it.
func (s *subject) billed(p *iac.Properties) commitment.Use {
	switch {
	case p == nil || p.Stopped || p.Spot || typeOf(p) == "":
		return commitment.Use{}
	case s.Kind == resource.KindDatabase:
		return databaseOf(p).Billed()
	}
	usage, _ := commitment.UsageOf(s.instanceOf(p))
	if s.Kind == resource.KindGroup {
		return commitment.Use{Usage: usage, Count: members(p.Group, p.Group.Desired)}
	}
	return commitment.Use{Usage: usage, Count: 1}
}

func (s *subject) listPrice(p *iac.Properties, use commitment.Use) resource.USD {
	switch {
	case use.Count == 0:
		return 0
	case s.Kind == resource.KindDatabase:
		return s.market.databasePrices(p.Database).Hourly(s.market.hardware(typeOf(p))) * resource.HoursPerMonth
	}
	return s.market.instancePrice(use.Type).usd * resource.USD(use.Count)
}

// instanceOf has the zone and platform of the running instance, if that was read.
func (s *subject) instanceOf(p *iac.Properties) resource.Instance {
	instance := resource.Instance{Type: typeOf(p), Platform: resource.Linux}
	if s.running != nil {
		instance.Zone, instance.Platform = s.running.Zone, s.running.Platform
	}
	if p.Dedicated {
		instance.Tenancy = "dedicated"
	}
	return instance
}

func databaseOf(p *iac.Properties) rds.Database {
	return rds.Database{
		Engine: rds.Engine(p.Database.Engine), MultiAZ: p.Database.MultiAZ && !p.Database.InCluster,
		Spec: p.Config.Database,
	}
}

func (c *checker) quote(ctx context.Context, s *subject, p *iac.Properties) *commitment.Quote {
	if s.Kind != resource.KindDatabase {
		prices, err := c.Account.EC2.PricesOf(ctx, s.instanceOf(p), nil)
		return orUnknown(prices.Cover, err)
	}
	reader := rdsread.New(c.Account.Account)
	d := databaseOf(p)
	d.Type = s.market.hardware(typeOf(p))
	d, err := reader.WithMarket(ctx, d)
	if err != nil {
		return orUnknown(nil, err)
	}
	return orUnknown(reader.Quote(ctx, d, nil))
}

func orUnknown(q *commitment.Quote, err error) *commitment.Quote {
	if err != nil {
		return commitment.UnknownQuote(err.Error())
	}
	return q
}
