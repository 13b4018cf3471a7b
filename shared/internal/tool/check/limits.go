package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// axis is one kind of work: vCPUs, I/Os per second, or bytes per second of storage or of the network.
type axis int

const (
	cpuAxis axis = iota
	iopsAxis
	bytesAxis
	inboundAxis
	outboundAxis
	axes
)

// usage is what is asked of a resource. A load that is empty is not known.
type usage struct {
	loads [axes]bucket.Load
	// reading is the share of a file system's bytes that is reads.
	reading float64
	// origin names the load in a sentence.
	origin string
	// given means that the user has stated it.
	given bool
}

func (u *usage) length() (longest time.Duration) {
	for _, load := range u.loads {
		longest = max(longest, load.Duration())
	}
	return longest
}

// part is the part of a configuration that sets a limit, and so has to change to lift it.
type part int

const (
	machine part = iota
	storage
)

// limit is a bucket or a ceiling of one configuration.
type limit struct {
	bucket.Bucket
	name string
	axis axis
	part part
	unit diagnose.Unit
	// credits is set for a burstable CPU, and borrows if it is billed for surplus rather than throttled.
	credits *bucket.CPU
	borrows bool
	// routine marks a bucket that most types have, which is worth a finding only if a load empties it.
	routine bool
}

// enforced is the bucket that really holds a load back.
func (l limit) enforced() bucket.Bucket {
	if l.borrows {
		return bucket.Ceiling(l.Peak)
	}
	return l.Bucket
}

// limits leaves out those that AWS does not state, and those of what is unknown.
func (s *subject) limits(p *iac.Properties) []limit {
	var limits []limit
	switch s.Kind {
	case resource.KindVolume:
		if settled(p.Volume) {
			limits = storageLimits(catalog.LimitsOfVolume(p.Volume))
		}
	case resource.KindFileSystem:
		if p.FileSystem.Mode != "" && (p.FileSystem.Mode != resource.Provisioned || p.FileSystem.MiBps > 0) {
			b := s.market.fileSystemAs(p.FileSystem).Limit()
			limits = []limit{{Bucket: b, name: "throughput", axis: bytesAxis, part: storage, unit: diagnose.InMiBps}}
		}
	default:
		limits = s.machineLimits(p)
		if spec := p.Config.Database.Storage; settled(spec) {
			limits = append(limits, storageLimits(rds.Engine(p.Database.Engine).StorageLimits(spec))...)
		}
	}
	return slices.DeleteFunc(limits, func(l limit) bool { return l.Peak == 0 })
}

func storageLimits(v catalog.VolumeLimits) []limit {
	return []limit{
		{Bucket: v.IOPS, name: "I/O", axis: iopsAxis, part: storage, unit: diagnose.InIOPS},
		{Bucket: v.Bytes, name: "throughput", axis: bytesAxis, part: storage, unit: diagnose.InMiBps},
	}
}

func (s *subject) machineLimits(p *iac.Properties) []limit {
	of := catalog.LimitsOfInstance(s.market.hardware(typeOf(p)), p.Weighting)
	cpu := limit{Bucket: of.CPU, name: "CPU", axis: cpuAxis, unit: diagnose.InVCPUs}
	if model, burstable := bucket.CPUFor(string(typeOf(p))); burstable {
		cpu.borrows = p.CreditMode == resource.Unlimited ||
			(p.CreditMode == "" && model.DefaultMode == bucket.Unlimited)
		if s.Kind == resource.KindDatabase {
			_, cpu.borrows, _ = rds.Credits(p.Config.Database.Class)
			model.SurplusUSD = float64(s.market.databasePrices(p.Database).Surplus)
		}
		cpu.Bucket, cpu.credits = model.Bucket(), &model
	}
	limits := []limit{cpu}
	if !rds.Engine(p.Database.Engine).Aurora() {
		limits = append(limits,
			limit{Bucket: of.EBSIOPS, name: "EBS I/O", axis: iopsAxis, unit: diagnose.InIOPS, routine: true},
			limit{Bucket: of.EBSBytes, name: "EBS throughput", axis: bytesAxis, unit: diagnose.InMBps, routine: true})
	}
	return append(limits,
		limit{Bucket: of.Network, name: "inbound network", axis: inboundAxis, unit: diagnose.InGbps, routine: true},
		limit{Bucket: of.Network, name: "outbound network", axis: outboundAxis, unit: diagnose.InGbps, routine: true})
}

// outcome is how a load fared on a configuration.
type outcome struct {
	throttled time.Duration
	// dry is how long each limit, by name, held the load back for want of tokens.
	dry map[string]time.Duration
	// surplus is a month of the CPU credits that it borrows.
	surplus resource.USD
}

// run replays a load through limits, whose buckets start full.
func run(limits []limit, use *usage) outcome {
	result := outcome{dry: map[string]time.Duration{}}
	var throttled replay.Intervals
	for _, l := range limits {
		load := use.loads[l.axis]
		if len(load) == 0 {
			continue
		}
		traced := replay.Full(l.enforced())
		traced.Traced = l.borrows
		o := replay.Run(replay.Demand{Load: load}, traced)[0]
		throttled = slices.Concat(throttled, o.Empty, o.AtPeak)
		if l.enforced().Bursts() {
			result.dry[l.name] = o.Empty.Total()
		}
		if l.borrows {
			// A month's price is that of the load's second round, since the balance at the start is spent only once.
			unlimited, served := replay.Unlimited{CPU: *l.credits}, o.Served()
			_, once := unlimited.Surplus(served)
			_, twice := unlimited.Surplus(slices.Concat(served, served))
			result.surplus = max(replay.PerMonth(twice-once, load.Duration()).Cents(), 0)
		}
	}
	result.throttled = throttled.Merged(time.Millisecond).Total()
	return result
}

func (s *subject) replayed(result outcome) Replay {
	summary := s.usage.verdict(result.throttled)
	if s.laterType != "" {
		summary = fmt.Sprintf("on %s, %s", s.laterType, summary)
	}
	return Replay{
		Address: s.Address, Hours: s.usage.length().Hours(),
		ThrottledHours: result.throttled.Round(time.Minute).Hours(), Summary: summary,
	}
}

func (u *usage) verdict(throttled time.Duration) string {
	if throttled == 0 {
		return fmt.Sprintf("under %s it would not have throttled", u.origin)
	}
	return fmt.Sprintf("under %s it would have throttled for %s", u.origin, hours(throttled))
}

func hours(d time.Duration) string {
	if d < 90*time.Minute {
		return resource.Span(max(d, time.Minute))
	}
	return fmt.Sprintf("%.0f hours", d.Hours())
}
