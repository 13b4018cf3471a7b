package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// mistakeSpan is how long a resize is taken to be a mistake for, when weighing what it puts at stake.
const mistakeSpan = 2 * resource.Day

// forCredits gives first aid. Throttling hides the demand, so the lasting fix is sized later, from what then appears.
func (in Input) forCredits(r diagnose.Reading) Result {
	terms := in.terms(r.Resource)
	seen := in.demandOnFirstAid()
	r.Wanted = max(r.Wanted, seen)
	noFirstAid := terms.ModeFor(settings.Unlimited) == settings.Off || in.Fits != nil
	if noFirstAid && terms.ModeFor(settings.Resize) != settings.Off {
		return in.forInstanceLimit(r)
	}
	s := in.search(in.demand(r))
	if r.Pressed {
		s.pricing = bucket.Load{{Duration: resource.Day, Rate: r.Wanted}}
	}
	p := in.unlimited(s, r, in.leastSurplus(seen))
	s.pricing, _ = in.likelyLoad(r)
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

// unlimited plans the switch, at no less than leastSurplus a month. Its price is that of the likely load, while the
// budget counts it under the search's.
func (in Input) unlimited(s search, credits diagnose.Reading, leastSurplus resource.USD) casefile.Plan {
	after := in.Instance.Config()
	after.CreditMode = resource.Unlimited
	p := casefile.Plan{Action: settings.Unlimited, Before: s.option(in.Instance.Config())}
	price := func() casefile.Option {
		o := s.option(after)
		o.MonthlyUSD = min(max(o.MonthlyUSD, (p.Before.MonthlyUSD+leastSurplus).Cents()), o.WorstCaseUSD)
		return o
	}
	budgeted := price()
	s.pricing, p.Assumes = in.likelyLoad(credits)
	p.After = price()
	p.After.BudgetOffsetUSD = (budgeted.MonthlyUSD - p.After.MonthlyUSD).Cents()
	p.Summary = "switch to unlimited credits with no downtime, " + p.PriceChange()
	return p
}

// unlimitedAsAsked plans the switch where no finding calls for it.
func (in Input) unlimitedAsAsked() casefile.Plan {
	credits, _ := in.Diagnosis.Of(in.Instance.ID, settings.CPUCredits)
	return in.unlimited(in.search(in.demand(diagnose.Reading{})), credits, 0)
}

// alternative is a candidate beside what the instance has been paying.
type alternative struct {
	casefile.Option
	// regret is the most that switching to it at any earlier moment would have saved by now.
	regret resource.USD
	// saving and weekSaving are monthly, at the load of the last day and of the last week.
	saving, weekSaving resource.USD
	// cheaperFor is how long the regret has been building up.
	cheaperFor time.Duration
}

// forSurplus resizes once the instance has overpaid enough against a candidate that the last day still favours.
func (in Input) forSurplus(r diagnose.Reading) Result {
	s := in.search(in.demand(r))
	s.pricing = s.demand.cpu.load.Last(resource.Day)
	before := s.option(in.Instance.Config())
	past := in.cpuHistory(r)
	alternatives, lost := s.alternatives(past, before)
	worthwhile := slices.DeleteFunc(slices.Clone(alternatives), func(a alternative) bool {
		least := resource.USD(in.Settings.Limits.MinSavingUSD)
		return !(a.saving >= least && a.saving > 0) && (a.Config != in.PreviousTarget || a.weekSaving < least)
	})
	if len(worthwhile) == 0 {
		return in.stay(s, r, alternatives, lost)
	}
	slices.SortStableFunc(worthwhile, func(a, b alternative) int {
		byPrevious := trueFirst(a.Config == in.PreviousTarget, b.Config == in.PreviousTarget)
		return cmp.Or(byPrevious, cmp.Compare(b.regret, a.regret))
	})
	best, holding := worthwhile[0], make([]casefile.Option, len(worthwhile))
	for i, alternative := range worthwhile {
		holding[i] = alternative.Option
	}
	p := s.resize(holding, lost, before.TrueUSD())
	p.Summary = fmt.Sprintf("resize to %s, %s; staying has already cost %s more",
		best.Config, priceChange(p.Before, p.After), best.regret)
	stake, borrowing := in.stopStake()+s.idleStake(best.Config), past.borrowingFor()
	worthAStop := best.regret >= stake && borrowing > resource.Day && r.Pressed && in.untilNextStop() == 0
	if in.Forced || best.Config == in.PreviousTarget || worthAStop {
		return Result{Plan: p, Ready: true}
	}
	p.Action, p.Fallbacks, p.Others = casefile.Advise, nil, append(p.Fallbacks, p.Others...)
	p.Summary = fmt.Sprintf("stay on unlimited for now; a resize to %s, %s, "+
		"is worth a stop if the load outlasts a day of surplus "+
		"and staying has cost %s more (so far %s)", best.Config, priceChange(p.Before, p.After), stake, best.regret)
	if left := in.untilNextStop(); left > 0 {
		p.Summary = fmt.Sprintf("stay on unlimited for now; a resize to %s, %s, has to wait %s, "+
			"since the instance has been stopped %d times in %s",
			best.Config, priceChange(p.Before, p.After), resource.Span(left), mostStops, resource.Span(stopMemory))
		return Result{Plan: p, Ready: in.worthTelling(r), Again: 12 * time.Hour}
	}
	fastest := (before.TrueWorstUSD() - best.TrueUSD()) / resource.HoursPerMonth
	again := max(time.Duration(float64((stake-best.regret)/fastest)*float64(time.Hour)), resource.Day-borrowing)
	return Result{Plan: p, Ready: in.worthTelling(r), Again: min(max(again, 2*watchAgain), 12*time.Hour)}
}

// idleStake is what the target would waste if the load went away. The regret has to cover that as well as the stop,
// so a move that costs little when wrong is made soon, and a costly one waits for proof.
func (s search) idleStake(target resource.Config) resource.USD {
	from, _ := s.Prices.TrueHourly(s.instance.Type)
	to, _ := s.Prices.TrueHourly(target.Type)
	return max(to-from, 0) * resource.USD(mistakeSpan.Hours())
}

func trueFirst(a, b bool) int {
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

func (in Input) stay(s search, r diagnose.Reading, alternatives []alternative, lost []casefile.Option) Result {
	before := s.option(in.Instance.Config())
	result := advice(before, "stay on unlimited at %s a month; no other type would save the %s that a stop has to earn",
		before.TrueUSD(), resource.USD(in.Settings.Limits.MinSavingUSD))
	slices.SortStableFunc(alternatives, func(a, b alternative) int { return cmp.Compare(a.TrueUSD(), b.TrueUSD()) })
	for _, alternative := range alternatives[:min(len(alternatives), maxRejected)] {
		alternative.Lost = "is dearer"
		if alternative.saving > 0 {
			alternative.Lost = "saves too little to be worth a stop"
		}
		result.Plan.Others = append(result.Plan.Others, alternative.Option)
	}
	result.Plan.Others = append(result.Plan.Others, lost...)
	if graviton, cheaper := s.graviton(before); cheaper {
		result.Plan.Others = append(result.Plan.Others, graviton)
	}
	result.Ready, result.Again = in.worthTelling(r), 3*time.Hour
	return result
}

// alternatives replays the load since the last resize on every candidate that could be cheaper, and on the first few
// that cannot, so that there is always something to compare with.
func (s search) alternatives(past cpuHistory, before casefile.Option) (holding []alternative, lost []casefile.Option) {
	paid := past.bill(s.instance.Type)
	for _, c := range s.candidates() {
		if c.hourly*resource.HoursPerMonth >= before.TrueWorstUSD() && len(holding) > maxFallbacks {
			break
		}
		option := s.option(c.config)
		option.Lost = s.demand.shortfall(c.spec, c.config.Weighting)
		if option.Lost == "" && (s.fits.refuses(before, option) || endsDear(before, option, s.settings)) {
			option.Lost = overTheBudget
		}
		if option.Lost != "" {
			if len(lost) < maxRejected && option.TrueUSD() < before.TrueUSD() {
				lost = append(lost, option)
			}
			continue
		}
		other := past.bill(c.config.Type)
		holding = append(holding, alternative{
			Option: option, regret: regret(paid, other),
			saving: before.TrueUSD() - option.WeighedUSD(), weekSaving: past.monthlySaving(paid, other, 7*resource.Day),
		})
	}
	return holding, lost
}
