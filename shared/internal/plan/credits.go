package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/catalog"
	"github.com/burstguard/burstguard/shared/internal/diagnose"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// regretUSD is how much an instance overpays against one candidate before a resize has earned its stop. Waiting
// costs at most this, and it keeps a busy day or two from buying a type that the rest of the month does not need.
const regretUSD resource.USD = 2

// forCredits gives first aid. Throttling hides the demand, so the lasting fix is sized later, from what then appears.
func (in Input) forCredits(r diagnose.Reading) Result {
	s := in.search(in.demand(r))
	if r.Pressed {
		s.pricing = bucket.Load{{Duration: resource.Day, Rate: r.Wanted}}
	}
	p := in.unlimited(s)
	if in.isBatch(r.Resource) {
		batch, instead := in.job(r, p.Before, settings.Unlimited)
		if instead != nil {
			return *instead
		}
		batch.describe(&p, func(config resource.Config) bucket.Bucket { return in.limitOf(config, r.Limit) })
	}
	holding, _ := s.cheapest()
	for _, option := range holding[:min(len(holding), maxFallbacks)] {
		option.Lost = "needs a stop, which the demand has yet to earn"
		p.Others = append(p.Others, option)
	}
	return Result{Plan: p, Ready: true}
}

func (in Input) unlimited(s search) casefile.Plan {
	after := in.Instance.Config()
	after.CreditMode = resource.Unlimited
	p := casefile.Plan{Action: settings.Unlimited, Before: s.option(in.Instance.Config()), After: s.option(after)}
	p.Summary = fmt.Sprintf("switch to unlimited credits with no downtime, %s while this load lasts and at most %s",
		priceChange(p.Before, p.After), p.AddedUSD())
	return p
}

// rival is a candidate beside what the instance has been paying.
type rival struct {
	casefile.Option
	regret resource.USD
	// saving and weekSaving are monthly, at the load of the last day and of the last week.
	saving, weekSaving resource.USD
}

// forSurplus resizes once the instance has overpaid enough against a candidate that the last day still favours.
func (in Input) forSurplus(r diagnose.Reading) Result {
	s := in.search(in.demand(r))
	s.pricing = s.demand.cpu.load.Last(resource.Day)
	before := s.option(in.Instance.Config())
	rivals, lost := in.rivals(s, r, before)
	worthwhile := slices.DeleteFunc(slices.Clone(rivals), func(rival rival) bool {
		least := resource.USD(in.Settings.Limits.MinSavingUSD)
		return !(rival.saving >= least && rival.saving > 0) && (rival.Config != in.Standing || rival.weekSaving < least)
	})
	if len(worthwhile) == 0 {
		return in.stay(s, r, rivals, lost)
	}
	slices.SortStableFunc(worthwhile, func(a, b rival) int {
		return cmp.Or(boolFirst(a.Config == in.Standing, b.Config == in.Standing), cmp.Compare(b.regret, a.regret))
	})
	best, holding := worthwhile[0], make([]casefile.Option, len(worthwhile))
	for i, rival := range worthwhile {
		holding[i] = rival.Option
	}
	p := s.resize(holding, lost, before.MonthlyUSD)
	p.Summary = fmt.Sprintf("resize to %s, %s; staying has already cost %s more", best.Config, priceChange(p.Before, p.After), best.regret)
	if in.Forced || best.Config == in.Standing || (best.regret >= regretUSD && r.Pressed) {
		return Result{Plan: p, Ready: true}
	}
	p.Action, p.Fallbacks, p.Others = casefile.Advise, nil, append(p.Fallbacks, p.Others...)
	p.Summary = fmt.Sprintf("stay on unlimited for now; %s would be %s, and is worth a stop once staying has cost %s more (so far %s)",
		best.Config, priceChange(p.Before, p.After), regretUSD, best.regret)
	fastest := (before.WorstCaseUSD - best.MonthlyUSD) / resource.HoursPerMonth
	again := time.Duration(float64((regretUSD-best.regret)/fastest) * float64(time.Hour))
	return Result{Plan: p, Ready: in.worthTelling(r), Again: min(max(again, 2*watchAgain), 12*time.Hour)}
}

func boolFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// worthTelling is false where our own first aid has already told people of the surplus.
func (in Input) worthTelling(r diagnose.Reading) bool {
	return r.Lasting && in.Record(r.Resource).LastChange().After.CreditMode != resource.Unlimited
}

func (in Input) stay(s search, r diagnose.Reading, rivals []rival, lost []casefile.Option) Result {
	before := s.option(in.Instance.Config())
	result := advice(before, "stay on unlimited at %s a month; no other type would save the %s that a stop has to earn",
		before.MonthlyUSD, resource.USD(in.Settings.Limits.MinSavingUSD))
	slices.SortStableFunc(rivals, func(a, b rival) int { return cmp.Compare(a.MonthlyUSD, b.MonthlyUSD) })
	for _, rival := range rivals[:min(len(rivals), maxLosers)] {
		if rival.Lost = "is dearer"; rival.saving > 0 {
			rival.Lost = "saves too little to be worth a stop"
		}
		result.Plan.Others = append(result.Plan.Others, rival.Option)
	}
	result.Plan.Others = append(result.Plan.Others, lost...)
	if graviton, cheaper := s.graviton(before); cheaper {
		result.Plan.Others = append(result.Plan.Others, graviton)
	}
	result.Ready, result.Again = in.worthTelling(r), 3*time.Hour
	return result
}

// rivals replays the load since the last resize on every candidate that could be cheaper, and on the first few that
// cannot, so that there is always something to compare with.
func (in Input) rivals(s search, r diagnose.Reading, before casefile.Option) (rivals []rival, lost []casefile.Option) {
	use := in.CPU().History
	if len(in.Resizes) > 0 {
		use = use.Since(in.Resizes[len(in.Resizes)-1].At)
	}
	load := use.Load()
	var start bucket.Credits
	if balance := in.CreditBalance().At(use.Start); balance > 0 {
		start.Earned = min(balance, r.Bucket.Capacity/bucket.TokensPerCredit)
	}
	paid := s.bill(before.Config, start, load)
	for _, c := range s.candidates() {
		if c.hourly*resource.HoursPerMonth >= before.WorstCaseUSD && len(rivals) > maxFallbacks {
			break
		}
		option := s.option(c.config)
		if option.Lost = s.demand.shortfall(c.spec, c.config.Weighting); option.Lost != "" {
			if len(lost) < maxLosers && option.MonthlyUSD < before.MonthlyUSD {
				lost = append(lost, option)
			}
			continue
		}
		other := s.bill(c.config, start, load)
		rivals = append(rivals, rival{
			Option: option, regret: regret(paid, other),
			saving: before.MonthlyUSD - option.MonthlyUSD, weekSaving: monthlySaving(paid, other, load, 7*resource.Day),
		})
	}
	return rivals, lost
}

// bill is the cost of each span of a load, with surplus counted when it is borrowed.
func (s search) bill(config resource.Config, credits bucket.Credits, load bucket.Load) []resource.USD {
	hourly, _ := s.Prices.Hourly(config.Type)
	cpu, burstable := catalog.Credits(config.Type, s.instance.Platform)
	costs := make([]resource.USD, len(load))
	for i, span := range load {
		costs[i] = hourly * resource.USD(span.Duration.Hours())
		if burstable {
			owed := credits.Owed()
			credits, _ = cpu.Step(credits, bucket.Unlimited, span.Rate, span.Duration)
			costs[i] += resource.USD(cpu.SurplusCost(credits.Owed() - owed))
		}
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

func monthlySaving(paid, other []resource.USD, load bucket.Load, span time.Duration) resource.USD {
	recent := load.Last(span)
	var total resource.USD
	for i := len(load) - len(recent); i < len(load); i++ {
		total += paid[i] - other[i]
	}
	return total * resource.USD(resource.HoursPerMonth/max(recent.Duration().Hours(), 1))
}
