package backtest

import (
	"math"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/catalog"
	"github.com/burstguard/burstguard/shared/internal/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// gates are all the limits of a configuration.
type gates struct {
	instance               catalog.InstanceLimits
	cpu, inbound, outbound *gate
	io                     []*gate
}

func (b *backtest) gates(config resource.Config) gates {
	spec, _ := typetable.Find(config.Type)
	limits := catalog.LimitsOfInstance(spec, "")
	return gates{
		instance: limits, cpu: b.cpuGate(config, limits), io: ioGates(config.Volume, limits),
		inbound:  fullGate(limits.Network, settings.NetworkIn, settings.NetworkIn, nil),
		outbound: fullGate(limits.Network, settings.NetworkOut, settings.NetworkOut, nil),
	}
}

// replay runs the workload through every bucket of a configuration, which may lack the instance or the volume.
func (b *backtest) replay(config resource.Config) Option {
	o := Option{
		Type: config.Type, CreditMode: config.CreditMode, Volume: config.Volume,
		NeedsStop: config.Type != "" && config.Type != b.Type.Name, ThrottledBy: map[settings.Limit]float64{},
	}
	all := b.gates(config)
	cpu, io := pour(b.work.cpu, b.Queued, all.cpu), pour(b.work.io, b.Queued, all.io...)
	inbound, outbound := pour(b.work.networkIn, b.Queued, all.inbound), pour(b.work.networkOut, b.Queued, all.outbound)

	for _, f := range []*flow{cpu, io, inbound, outbound} {
		for limit, intervals := range f.throttled {
			o.ThrottledBy[limit], o.throttled = minutes(total(intervals)), append(o.throttled, intervals...)
		}
	}
	o.throttled = merged(o.throttled, time.Millisecond)
	o.lateness = total(o.throttled)
	if o.ThrottledMinutes = minutes(o.lateness); len(o.throttled) > 0 {
		o.FirstThrottle = b.work.start.Add(o.throttled[0].from).Round(time.Second)
	}

	months := resource.USD(b.work.length.Hours() / resource.HoursPerMonth)
	monthly := b.listPrice(config)
	if model, burstable := bucket.CPUFor(string(config.Type)); burstable && config.CreditMode == resource.Unlimited {
		credits, _ := model.Replay(b.startCredits(config), bucket.Unlimited, cpu.served)
		o.SurplusUSD = resource.USD(model.SurplusCost(credits.Owed())) / months
	}
	o.MonthlyUSD, o.SurplusUSD = (monthly + o.SurplusUSD).Cents(), o.SurplusUSD.Cents()
	if b.Queued {
		o.lateness = longestRun(b.work.runs, o.throttled)
		o.RunMinutes, o.RunUSD = minutes(o.lateness), (o.MonthlyUSD * months / resource.USD(max(len(b.work.runs), 1))).Cents()
	}
	// Where AWS states no figure the replay passes anything, which must not count in a candidate's favour.
	unstatedEBS := len(b.work.io) > 0 && all.instance.EBSBytes.Peak == 0
	unstatedNetwork := len(b.work.networkIn)+len(b.work.networkOut) > 0 && all.instance.Network.Peak == 0
	if config.Type != "" && (unstatedEBS || unstatedNetwork) {
		o.unstated = true
	}
	return o
}

// minutes rounds to hundredths, but never to nothing.
func minutes(d time.Duration) float64 {
	if d == 0 {
		return 0
	}
	return max(math.Round(d.Minutes()*100)/100, 0.01)
}

func (b *backtest) listPrice(config resource.Config) resource.USD {
	hourly, _ := b.market.Prices.Hourly(config.Type)
	return hourly*resource.HoursPerMonth + b.market.Prices.Monthly(config.Volume)
}

// startCredits leaves another type with only its launch credits, as a change of type may.
func (b *backtest) startCredits(config resource.Config) bucket.Credits {
	model, _ := bucket.CPUFor(string(config.Type))
	if config.Type != b.Type.Name {
		return bucket.Credits{Launch: model.LaunchCredits}
	}
	if b.StartBalance == nil {
		return bucket.Credits{Earned: model.Cap()}
	}
	return bucket.Credits{Earned: min(*b.StartBalance, model.Cap()), Launch: max(*b.StartBalance-model.Cap(), 0)}
}

func (b *backtest) cpuGate(config resource.Config, limits catalog.InstanceLimits) *gate {
	g := &gate{Bucket: limits.CPU, dry: settings.CPUCredits, ceiling: settings.CPUCeiling}
	if model, burstable := bucket.CPUFor(string(config.Type)); burstable && config.CreditMode == resource.Standard {
		credits := b.startCredits(config)
		g.Bucket, g.level, g.grant = model.Bucket(), credits.Earned*bucket.TokensPerCredit, credits.Launch*bucket.TokensPerCredit
	}
	return g
}

func ioGates(volume resource.VolumeSpec, instance catalog.InstanceLimits) []*gate {
	limits, bytes := catalog.LimitsOfVolume(volume), func(size float64) float64 { return size }
	operations, volumeBytes := ssdOperations, bytes
	if volume.Type.HDD() {
		operations = func(size float64) float64 { return math.Ceil(size / catalog.HDDIOBytes / slack) }
		volumeBytes = func(size float64) float64 { return operations(size) * catalog.HDDIOBytes }
	}
	return []*gate{
		fullGate(limits.IOPS, settings.VolumeBurst, settings.VolumeIOPS, operations),
		fullGate(limits.Bytes, settings.VolumeBurst, settings.VolumeThroughput, volumeBytes),
		fullGate(instance.EBSIOPS, settings.InstanceEBSIOPS, settings.InstanceEBSIOPS, operations),
		fullGate(instance.EBSBytes, settings.InstanceEBSThroughput, settings.InstanceEBSThroughput, bytes),
	}
}

func ssdOperations(ioBytes float64) float64 { return math.Ceil(ioBytes / catalog.SSDIOBytes / slack) }

// longestRun takes a run to last until the work that it queued is done.
func longestRun(runs, backlogged []interval) time.Duration {
	var longest time.Duration
	for _, run := range runs {
		for _, late := range backlogged {
			if late.from <= run.until && late.until > run.until {
				run.until = late.until
			}
		}
		longest = max(longest, run.until-run.from)
	}
	return longest
}
