package backtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// runnersUp is how many options that hold, and how many that do not, are shown for the instance and the volume.
	runnersUp = 3
	// volumeSteps is how finely a batch job's volume is sized, between nothing and the job's peak.
	volumeSteps = 20
)

// search chooses the volume as if the instance had no limits, and then the instance for that volume.
func (b *backtest) search(current resource.Config) (best Option, others []Option) {
	var volumes []Option
	chosen := current
	if current.Volume.Type != "" && len(b.work.io.Load) > 0 {
		best, volumes = b.choose(b.volumeOptions())
		chosen.Volume = best.Volume
	}
	best, others = b.choose(b.instanceOptions(chosen))
	for _, v := range volumes {
		config := best.Config()
		config.Volume = v.Volume
		o := b.replay(config)
		o.Lost = v.Lost
		others = append(others, o)
	}
	others = append(others, b.graviton(best)...)
	others = slices.DeleteFunc(others, func(o Option) bool { return o.Config() == current })
	return best, append([]Option{}, others...)
}

func (b *backtest) volumeOptions() []Option {
	var iops, bytes float64
	for i, span := range b.work.io.Load {
		size := b.work.io.RequestBytes[i]
		iops, bytes = max(iops, span.Rate*ssdOperations(size)), max(bytes, span.Rate*size)
	}
	options := []Option{b.replay(resource.Config{Volume: b.Volume})}
	step := volumeSteps // steady demand is sized for its peak alone
	if b.Queued {
		step = 1
	}
	for ; step <= volumeSteps; step++ {
		share := float64(step) / volumeSteps
		for _, candidate := range b.volumeCandidates(iops*share, bytes*share) {
			if !slices.ContainsFunc(options, func(o Option) bool { return o.Config() == candidate.Config }) {
				o := b.replay(candidate.Config)
				o.Lost = candidate.Objection
				options = append(options, o)
			}
		}
	}
	return options
}

func (b *backtest) volumeCandidates(iops, bytes float64) []plan.Candidate {
	if b.Database != nil {
		return b.storageCandidates(iops, bytes)
	}
	return plan.VolumeCandidates(b.market.Prices, b.Settings, b.Volume, iops, bytes)
}

func (b *backtest) typeCandidates(on resource.Architecture) []plan.Candidate {
	if b.Database != nil {
		return b.classCandidates()
	}
	return plan.TypeCandidates(b.market, b.Settings, b.Type, on, b.work.cpu.Load)
}

// instanceOptions starts with the instance as it is.
func (b *backtest) instanceOptions(current resource.Config) []Option {
	options := []Option{b.replay(current)}
	if current.Type == "" {
		return options
	}
	for _, mode := range b.creditModes(current.Type) {
		if mode != current.CreditMode {
			switched := resource.Config{Type: current.Type, CreditMode: mode, Volume: current.Volume}
			options = append(options, b.replay(switched))
		}
	}
	return append(options, b.otherTypes(b.architecture(), current.Volume)...)
}

func (b *backtest) architecture() resource.Architecture {
	if slices.Contains(b.Type.Architectures, resource.Arm) {
		return resource.Arm
	}
	return resource.X86
}

// creditModes puts unlimited first, so that at the same price it wins over a mode that could throttle.
func (b *backtest) creditModes(name resource.TypeName) []resource.CreditMode {
	switch model, burstable := b.creditsOf(name); {
	case !burstable:
		return []resource.CreditMode{""}
	case b.Database != nil: // RDS gives no choice
		return []resource.CreditMode{resource.CreditMode(model.DefaultMode)}
	}
	return []resource.CreditMode{resource.Unlimited, resource.Standard}
}

// otherTypes replays types in order of list price, until none that is left could be among the runners-up.
func (b *backtest) otherTypes(on resource.Architecture, volume resource.VolumeSpec) []Option {
	var options []Option
	var holding []resource.USD
	for _, candidate := range b.typeCandidates(on) {
		config := resource.Config{Type: candidate.Config.Type, Volume: volume}
		slices.Sort(holding)
		if len(holding) > runnersUp && b.listPrice(config) > holding[runnersUp] {
			break
		}
		for _, mode := range b.creditModes(config.Type) {
			config.CreditMode = mode
			o := b.replay(config)
			o.Lost = candidate.Objection
			if o.unpublished {
				o.Lost = "has no published figure for a limit that the load needs"
			}
			options = append(options, o)
			if o.Lost == "" && o.delay <= b.RunTime {
				holding = append(holding, o.MonthlyUSD)
				if o.SurplusUSD == 0 {
					break // standard could be no cheaper
				}
			}
		}
	}
	return options
}

func byPrice(a, b Option) int { return cmp.Compare(a.MonthlyUSD, b.MonthlyUSD) }

// choose takes the cheapest option that holds, or the cheapest with no stop if a stop saves too little. If none
// holds, those that come closest stand in. Among equals the earlier wins.
func (b *backtest) choose(options []Option) (best Option, others []Option) {
	slices.SortStableFunc(options, byPrice)
	eligible := slices.DeleteFunc(slices.Clone(options), func(o Option) bool { return o.Lost != "" })
	tolerated := b.RunTime
	least := slices.MinFunc(eligible, func(a, b Option) int { return cmp.Compare(a.delay, b.delay) }).delay
	if least > tolerated {
		tolerated = least + least/100
	}
	holding := slices.DeleteFunc(eligible, func(o Option) bool { return o.delay > tolerated })
	best = holding[0]
	worthAStop := resource.USD(b.Settings.Limits.MinSavingUSD)
	i := slices.IndexFunc(holding, func(o Option) bool { return !o.NeedsStop })
	if i >= 0 && (holding[i].MonthlyUSD-best.MonthlyUSD).Cents() < worthAStop {
		best = holding[i]
	}

	held, failed := 0, 0
	for _, o := range options {
		if o.Config() == best.Config() {
			continue
		}
		count := &failed
		if o.Lost == "" && o.delay <= tolerated {
			count = &held
		}
		// The other credit mode is always shown, since it is the first thing that people would try.
		sameInstance := o.Type != "" && !o.NeedsStop
		*count++
		if *count <= runnersUp || sameInstance {
			o.Lost = cmp.Or(o.Lost, b.whyNot(o, best, tolerated))
			others = append(others, o)
		}
	}
	return best, others
}

func (b *backtest) whyNot(o, best Option, tolerated time.Duration) string {
	switch saving := (best.MonthlyUSD - o.MonthlyUSD).Cents(); {
	case o.delay > tolerated && b.Queued:
		return fmt.Sprintf("a run takes over the tolerated %s", resource.Span(b.RunTime))
	case o.delay > tolerated:
		return "is throttled by " + o.limits()
	case saving > 0:
		return fmt.Sprintf("saves %s a month, and a stop has to earn %s",
			saving, resource.USD(b.Settings.Limits.MinSavingUSD))
	case saving == 0:
		return "is no cheaper"
	}
	return "is dearer"
}

// limits names what throttled the option.
func (o Option) limits() string {
	var names []string
	for _, limit := range slices.Sorted(maps.Keys(o.ThrottledBy)) {
		if limit == settings.NetworkIn || limit == settings.NetworkOut {
			limit += " (estimate)"
		}
		names = append(names, string(limit))
	}
	return report.Join(names)
}

// graviton is the cheapest Arm option that holds, if it beats the best.
func (b *backtest) graviton(best Option) []Option {
	if best.Type == "" || b.Database != nil || b.architecture() == resource.Arm || best.delay > b.RunTime {
		return nil
	}
	if b.Platform.Windows() {
		return nil
	}
	options := slices.DeleteFunc(b.otherTypes(resource.Arm, best.Volume), func(o Option) bool {
		return o.Lost != "" || o.delay > b.RunTime || o.MonthlyUSD >= best.MonthlyUSD
	})
	if len(options) == 0 {
		return nil
	}
	cheapest := slices.MinFunc(options, byPrice)
	cheapest.Lost = "advice only: it is cheaper, but Graviton needs an arm64 image"
	return []Option{cheapest}
}
