package backtest

import (
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/settings"
)

// limitNames is what a limit is called when its bucket is empty and when its peak binds, and how it is drawn.
type limitNames struct {
	empty, atPeak settings.Limit
	meter         html.Meter
}

// allLimits is in the order of runLimits' outcomes.
var allLimits = []limitNames{
	{settings.CPUCredits, settings.CPUCeiling, html.CPU},
	{settings.VolumeBurst, settings.VolumeIOPS, html.VolumeIOPS},
	{settings.VolumeBurst, settings.VolumeThroughput, html.VolumeBytes},
	{settings.InstanceEBSIOPS, settings.InstanceEBSIOPS, html.InstanceIOPS},
	{settings.InstanceEBSThroughput, settings.InstanceEBSThroughput, html.InstanceBytes},
	{settings.NetworkIn, settings.NetworkIn, html.NetworkIn},
	{settings.NetworkOut, settings.NetworkOut, html.NetworkOut},
}

// runLimits runs the workload through every limit of a configuration, which may lack the instance or the volume.
func (b *backtest) runLimits(config resource.Config, traced bool) []replay.Outcome {
	run := func(demand replay.Demand, after restart, limits ...replay.Limit) []replay.Outcome {
		for i := range limits {
			limits[i].Traced = limits[i].Traced || traced
		}
		return b.work.run(demand, after, limits...)
	}
	instance := limitsOf(config.Type)
	return slices.Concat(
		run(b.work.cpu, b.restartCPU(config), b.cpuLimit(config, instance)),
		run(b.work.io, refill, b.ioLimits(config.Volume, instance)...),
		run(b.work.networkIn, startFull, replay.Full(instance.Network)),
		run(b.work.networkOut, startFull, replay.Full(instance.Network)),
	)
}

func limitsOf(name resource.TypeName) catalog.InstanceLimits {
	spec, _ := typetable.Find(ec2Name(name))
	return catalog.LimitsOfInstance(spec, "")
}

// replay says how a configuration fares under the workload, and what it costs.
func (b *backtest) replay(config resource.Config) Option {
	o := Option{
		Type: config.Type, CreditMode: config.CreditMode, Volume: config.Volume,
		NeedsStop: config.Type != "" && config.Type != b.Type.Name, ThrottledBy: map[settings.Limit]float64{},
	}
	outcomes := b.runLimits(config, false)
	byLimit := map[settings.Limit]time.Duration{}
	for i, outcome := range outcomes {
		byLimit[allLimits[i].empty] += outcome.Empty.Total()
		byLimit[allLimits[i].atPeak] += outcome.AtPeak.Total()
		o.throttled = slices.Concat(o.throttled, outcome.Empty, outcome.AtPeak)
	}
	for limit, throttled := range byLimit {
		if throttled > 0 {
			o.ThrottledBy[limit] = minutes(throttled)
		}
	}
	o.throttled = o.throttled.Merged(time.Millisecond)
	o.delay = o.throttled.Total()
	o.ThrottledMinutes = minutes(o.delay)
	if len(o.throttled) > 0 {
		o.FirstThrottle = b.work.start.Add(o.throttled[0].From).Round(time.Second)
	}

	if config.CreditMode == resource.Unlimited {
		o.SurplusUSD = replay.PerMonth(b.surplusCost(config, outcomes[0].Trace), b.work.length)
	}
	o.MonthlyUSD = (b.price(config, o.throttled) + o.SurplusUSD).Cents()
	o.SurplusUSD = o.SurplusUSD.Cents()
	if b.Queued {
		o.delay = replay.LongestRun(b.work.runs, o.throttled)
		o.RunMinutes = minutes(o.delay)
		o.RunUSD = (replay.CostOver(o.MonthlyUSD, b.work.length) / resource.USD(max(len(b.work.runs), 1))).Cents()
	}
	// Where AWS states no figure the replay passes anything, which must not count in a candidate's favour.
	instance := limitsOf(config.Type)
	unknownEBS := len(b.work.io.Load) > 0 && instance.EBSBytes.Peak == 0
	unknownNetwork := (b.NetworkIn.known() || b.NetworkOut.known()) && instance.Network.Peak == 0
	o.unpublished = config.Type != "" && (unknownEBS || unknownNetwork)
	return o
}

// minutes rounds to hundredths, but never down to zero.
func minutes(d time.Duration) float64 {
	if d == 0 {
		return 0
	}
	return max(math.Round(d.Minutes()*100)/100, 0.01)
}

// startCredits leaves another type with only its launch credits, as a change of type may.
func (b *backtest) startCredits(name resource.TypeName, model bucket.CPU) bucket.Credits {
	if name != b.Type.Name {
		return bucket.Credits{Launch: model.LaunchCredits}
	}
	if b.StartBalance == nil {
		return bucket.Credits{Earned: model.Cap()}
	}
	return bucket.Credits{Earned: min(*b.StartBalance, model.Cap()), Launch: max(*b.StartBalance-model.Cap(), 0)}
}

func (b *backtest) unlimited(config resource.Config) replay.Unlimited {
	model, _ := b.creditsOf(config.Type)
	return replay.Unlimited{CPU: model, Start: b.startCredits(config.Type, model)}
}

// cpuLimit traces an unlimited CPU, since its surplus is priced by what it served.
func (b *backtest) cpuLimit(config resource.Config, instance catalog.InstanceLimits) replay.Limit {
	if config.CreditMode != resource.Standard {
		return replay.Limit{Bucket: instance.CPU, Traced: config.CreditMode == resource.Unlimited}
	}
	model, _ := b.creditsOf(config.Type)
	credits := b.startCredits(config.Type, model)
	return replay.Limit{
		Bucket: model.Bucket(),
		Level:  credits.Earned * bucket.TokensPerCredit,
		Grant:  credits.Launch * bucket.TokensPerCredit,
	}
}

func (b *backtest) ioLimits(spec resource.VolumeSpec, instance catalog.InstanceLimits) []replay.Limit {
	volume := b.volumeLimits(spec)
	bytes := func(size float64) float64 { return size }
	operations, volumeBytes := ssdOperations, bytes
	if spec.Type.HDD() {
		operations = func(size float64) float64 { return math.Ceil(size / catalog.HDDIOBytes / replay.Tolerance) }
		volumeBytes = func(size float64) float64 { return operations(size) * catalog.HDDIOBytes }
	}
	return []replay.Limit{
		{Bucket: volume.IOPS, Level: volume.IOPS.Capacity, Cost: operations},
		{Bucket: volume.Bytes, Level: volume.Bytes.Capacity, Cost: volumeBytes},
		{Bucket: instance.EBSIOPS, Level: instance.EBSIOPS.Capacity, Cost: operations},
		{Bucket: instance.EBSBytes, Level: instance.EBSBytes.Capacity, Cost: bytes},
	}
}

func ssdOperations(ioBytes float64) float64 {
	return math.Ceil(ioBytes / catalog.SSDIOBytes / replay.Tolerance)
}
