package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	maxFallbacks = 2
	// fallbackPremium bounds how much dearer than the choice a fallback may be.
	fallbackPremium = 1.25
	maxRejected     = 4
	// oldestGeneration keeps out types whose vCPUs are much slower than today's, which no replay would show.
	oldestGeneration = 4

	tooMuchSurplus = "could run up more surplus than limits.per_change_usd allows"
)

// search looks through the market for types that an instance could become.
type search struct {
	Market
	instance resource.Instance
	current  resource.InstanceType
	demand   *demand
	settings *settings.Settings
	terms    settings.Terms
	platform platformChoice
	// newerOnly is for a CPU that is often full, on which slower vCPUs would show.
	newerOnly bool
	// burstableOnly leaves out every fixed type.
	burstableOnly bool
	// pricing is the CPU load by which surplus credits are priced.
	pricing bucket.Load
	fits    Fits
	memo    *Memo
}

type typeCandidate struct {
	spec   *resource.InstanceType
	config resource.Config
	// hourly is the true price.
	hourly resource.USD
}

func (in Input) search(d *demand) search {
	return search{
		Market: in.Market, instance: *in.Instance, current: in.Type, demand: d, settings: in.Settings,
		terms: in.terms(in.Instance.ID), platform: in.platformChoice(), pricing: d.cpu.load.Last(7 * resource.Day),
		fits: in.Fits, memo: in.Memo,
	}
}

// compatible lists the configurations that fit, and are allowed, priced and large enough, cheapest first.
func (s search) compatible() []*typeCandidate {
	listings := s.ranked(s.current.Name, s.admits)
	configs := make([]typeCandidate, 0, len(listings)+len(s.current.Weightings))
	for _, l := range listings {
		config := s.configAs(l.spec)
		if l.spec.Name != s.current.Name {
			configs = append(configs, typeCandidate{l.spec, config, l.hourly})
			continue
		}
		for _, weighting := range slices.Sorted(slices.Values(l.spec.Weightings)) {
			config.Weighting = weighting
			if weighting == resource.WeightDefault {
				config.Weighting = ""
			}
			if config.Weighting != s.instance.Weighting {
				configs = append(configs, typeCandidate{l.spec, config, l.hourly})
			}
		}
	}
	all := make([]*typeCandidate, len(configs))
	for i := range configs {
		all[i] = &configs[i]
	}
	return all
}

func (s *search) admits(t *resource.InstanceType) bool {
	return !s.demand.tooSmall(t) && slices.Contains(t.Architectures, s.instance.Architecture) && s.suitable(t) &&
		guard.Misfit(&s.instance, &s.current, t) == "" &&
		guard.Barred(s.settings.InstanceTypes, &s.current, t) == "" &&
		guard.TypeBelowFloor(*t, s.terms.Floor) == ""
}

// configAs makes a burstable target unlimited, because a change of type may leave it with no credits.
func (s *search) configAs(t *resource.InstanceType) resource.Config {
	config := s.instance.Config()
	if t.Name != config.Type {
		config.Type, config.CreditMode = t.Name, ""
		if t.Burstable {
			config.CreditMode = resource.Unlimited
		}
	}
	return config
}

// suitable leaves out types that would fit but are a poor choice for an unattended change. For example, one with
// instance-store disks could never be stopped again.
func (s *search) suitable(t *resource.InstanceType) bool {
	family := t.Name.Family()
	if t.Burstable {
		_, rated := bucket.CPUFor(string(t.Name))
		onlyAdvice := !s.terms.ModeFor(settings.Resize).Changes() // as in a scan of what nobody has enrolled
		mayBorrow := s.instance.CreditMode == resource.Unlimited || s.terms.ModeFor(settings.Unlimited).Changes() ||
			(onlyAdvice && !s.terms.Withholds(settings.Unlimited))
		if !rated || !mayBorrow {
			return false
		}
	}
	switch {
	case t.Metal() != s.current.Metal() || s.platform.failedBefore(t):
		return false
	case s.burstableOnly && !t.Burstable:
		return false
	case s.newerOnly && generation(t.Name) <= generation(s.current.Name):
		return false
	case family == s.current.Name.Family():
		return true
	case t.InstanceStore || t.Accelerated || (t.Xen() && !s.current.Xen()) || strings.HasPrefix(family, "hpc"):
		return false
	}
	return t.Burstable || generation(t.Name) >= oldestGeneration
}

// generation is the first number in a type's family, or zero.
func generation(name resource.TypeName) int {
	number := 0
	for _, c := range name.Family() {
		if c >= '0' && c <= '9' {
			number = number*10 + int(c-'0')
		} else if number > 0 {
			break
		}
	}
	return number
}

// option prices a configuration under the pricing load.
func (s search) option(config resource.Config) casefile.Option {
	monthly := replay.ListPrice(s.Prices, resource.Config{Type: config.Type})
	option := casefile.Option{Config: config, MonthlyUSD: monthly, WorstCaseUSD: monthly}
	option.Relief = s.relief(config.Type)
	if cpu, borrows := s.borrowing(config); borrows {
		option.WorstCaseUSD += resource.USD(cpu.HourlySurplusCost(1) * resource.HoursPerMonth)
		option.MonthlyUSD += s.memo.monthlySurplus(cpu, s.pricing)
	}
	option.MonthlyUSD, option.WorstCaseUSD = option.MonthlyUSD.Cents(), option.WorstCaseUSD.Cents()
	return option
}

// borrowing is the credit model of a configuration that can run up surplus.
func (s *search) borrowing(config resource.Config) (bucket.CPU, bool) {
	if config.CreditMode != resource.Unlimited {
		return bucket.CPU{}, false
	}
	return catalog.Credits(config.Type, s.instance.Platform)
}

// cheapest returns the options that hold, cheapest first, and the cheaper ones that do not. It stops once no
// remaining candidate can be among the first few.
func (s search) cheapest() (holding, lost []casefile.Option) {
	before := s.option(s.instance.Config())
	for _, c := range s.candidates() {
		if len(holding) > maxFallbacks && c.hourly*resource.HoursPerMonth >= holding[maxFallbacks].WeighedUSD() {
			break
		}
		reason := s.demand.shortfall(c.spec, c.config.Weighting)
		if reason != "" && len(holding) > 0 {
			continue
		}
		option := s.option(c.config)
		switch {
		case reason != "":
		case s.fits.refuses(before, option):
			reason = overTheBudget
		case option.WorstCaseUSD > option.MonthlyUSD && s.overBudget(before, option):
			reason = tooMuchSurplus
		}
		option.Lost = reason
		if reason != "" {
			if len(lost) == maxRejected { // keep the cheapest, and those that came closest in price
				lost = slices.Delete(lost, 1, 2)
			}
			lost = append(lost, option)
			continue
		}
		holding = append(holding, option)
		slices.SortStableFunc(holding, func(a, b casefile.Option) int {
			return cmp.Compare(a.WeighedUSD(), b.WeighedUSD())
		})
	}
	return WithoutDearEndings(holding, before, s.settings), lost
}

func (s search) overBudget(before, after casefile.Option) bool {
	tooMuch := after.TrueWorstUSD()-before.TrueWorstUSD() > resource.USD(s.settings.Limits.PerChangeUSD)
	return tooMuch || s.fits.refuses(before, after)
}

// resize makes a plan of the first option that holds, with the next as fallbacks if they cost no more than ceiling.
func (s search) resize(holding, lost []casefile.Option, ceiling resource.USD) casefile.Plan {
	p := casefile.Plan{Action: settings.Resize, Before: s.option(s.instance.Config()), After: holding[0], Others: lost}
	p.Needs = casefile.Size{VCPUs: s.demand.vcpus, Memory: s.demand.memory}
	for _, option := range holding[1:min(len(holding), maxFallbacks+1)] {
		switch {
		case option.WeighedUSD() > p.After.WeighedUSD():
			option.Lost = "holds, but is dearer"
		case option.WeighedUSD() == p.After.WeighedUSD():
			option.Lost = "holds, but is no cheaper"
		default:
			option.Lost = "holds, but has not been the better choice for as long"
		}
		if option.WeighedUSD() <= ceiling && !s.overBudget(p.Before, option) {
			p.Fallbacks = append(p.Fallbacks, option)
		} else {
			p.Others = append(p.Others, option)
		}
	}
	if passedOver, cheaper := s.onAnotherPlatform(p.After); cheaper {
		p.Others = append(p.Others, passedOver)
	}
	if graviton, cheaper := s.graviton(p.After); cheaper {
		p.Others = append(p.Others, graviton)
	}
	s.caveats(&p)
	return p
}

func (s search) caveats(p *casefile.Plan) {
	if _, known := s.spec(p.After.Config.Type); !known {
		return
	}
	p.Notes = append(p.Notes, s.PlatformNotes(s.current, *p)...)
	if _, priced := s.Prices.Hourly(s.current.Name); !priced {
		p.Notes = append(p.Notes, "the price of "+string(s.current.Name)+" is unknown, "+
			"so the whole new price counts as added")
	}
}

// graviton is the cheapest Arm type that would hold, if it beats the best option. It needs another image, so it is
// only ever advice.
func (s search) graviton(best casefile.Option) (casefile.Option, bool) {
	if s.instance.Architecture == resource.Arm || s.instance.Platform.Windows() {
		return casefile.Option{}, false
	}
	s.instance.Architecture, s.instance.BootMode, s.instance.ENA = resource.Arm, "", true
	s.platform.trust = guard.FullTrust()
	holding, _ := s.cheapest()
	if len(holding) == 0 || holding[0].WeighedUSD() >= best.WeighedUSD() {
		return casefile.Option{}, false
	}
	holding[0].Lost = "holds and is cheaper, but Graviton needs an arm64 image, so it is never done in place"
	return holding[0], true
}
