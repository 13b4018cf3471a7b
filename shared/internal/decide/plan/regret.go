package plan

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// cpuHistory is an instance's CPU load since its last resize, to be priced on other types.
type cpuHistory struct {
	instance *resource.Instance
	prices   catalog.Prices
	load     bucket.Load
	// credits are what the instance had when the load begins.
	credits bucket.Credits
}

func (in Input) cpuHistory(r diagnose.Reading) cpuHistory {
	use := in.CPU().History
	if len(in.Resizes) > 0 {
		use = use.Since(in.Resizes[len(in.Resizes)-1].At)
	}
	use = use.Trimmed()
	p := cpuHistory{instance: in.Instance, prices: in.Prices, load: use.Load()}
	if balances := in.CreditBalance().Since(use.Start).Trimmed().Values; len(balances) > 0 {
		p.credits.Earned = min(balances[0], r.Bucket.Capacity/bucket.TokensPerCredit)
	}
	return p
}

// surplus is the cost of what each span borrows on a type. A fixed type borrows nothing.
func (p cpuHistory) surplus(name resource.TypeName) []resource.USD {
	cpu, burstable := catalog.Credits(name, p.instance.Platform)
	if !burstable {
		return make([]resource.USD, len(p.load))
	}
	return replay.Unlimited{CPU: cpu, Start: p.credits}.SurplusBySpan(p.load)
}

// borrowingFor is how much of the load has come since it first ran into surplus.
func (p cpuHistory) borrowingFor() time.Duration {
	first := slices.IndexFunc(p.surplus(p.instance.Type), func(cost resource.USD) bool { return cost > 0 })
	if first < 0 {
		return 0
	}
	return p.load[first+1:].Duration()
}

// bill is the cost of each span on a type, with surplus counted when it is borrowed.
func (p cpuHistory) bill(name resource.TypeName) []resource.USD {
	hourly, _ := p.prices.Hourly(name)
	costs := p.surplus(name)
	var length time.Duration
	var hours resource.USD
	for i, span := range p.load {
		if span.Duration != length { // spans are mostly of one length, and converting it is slow
			length, hours = span.Duration, resource.USD(span.Duration.Hours())
		}
		costs[i] += hourly * hours
	}
	return costs
}

// regret is the most that switching at any earlier moment would have saved by now.
func regret(paid, other []resource.USD) resource.USD {
	var total resource.USD
	for i := range paid {
		total = max(total+paid[i]-other[i], 0)
	}
	return total
}

func (p cpuHistory) monthlySaving(paid, other []resource.USD, span time.Duration) resource.USD {
	recent := p.load.Last(span)
	var total resource.USD
	for i := len(p.load) - len(recent); i < len(p.load); i++ {
		total += paid[i] - other[i]
	}
	return total * resource.USD(resource.HoursPerMonth/max(recent.Duration().Hours(), 1))
}
