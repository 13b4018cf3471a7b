package rds

import (
	"fmt"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Rules diagnose and plan one database.
type Rules struct{}

// Kinds implements family.Rules.
func (Rules) Kinds() []resource.Kind { return []resource.Kind{resource.KindDatabase} }

// shownBy are the metrics of each limit: that of its bucket's level, and those that add up to its use.
var shownBy = map[settings.Limit]struct {
	level resource.Metric
	use   []resource.Metric
}{
	settings.VolumeBurst:           {level: burstBalance},
	settings.VolumeIOPS:            {use: []resource.Metric{readIOPS, writeIOPS}},
	settings.VolumeThroughput:      {use: []resource.Metric{readBytes, writeBytes}},
	settings.InstanceEBSIOPS:       {ioBalance, []resource.Metric{readIOPS, writeIOPS}},
	settings.InstanceEBSThroughput: {byteBalance, []resource.Metric{readBytes, writeBytes}},
	settings.NetworkIn:             {use: []resource.Metric{received}},
	settings.NetworkOut:            {use: []resource.Metric{transmitted}},
}

// Alarms implements family.Rules. A limit of the class that the storage cannot reach gets none.
func (Rules) Alarms(
	o diagnose.Observation, t diagnose.Thresholds, watched func(resource.ID) bool,
) []resource.AlarmRule {
	d := Of(o)
	if !watched(d.ID) {
		return nil
	}
	storage := d.Engine.StorageLimits(d.Spec.Storage)
	reach := map[settings.Limit]float64{
		settings.InstanceEBSIOPS: storage.IOPS.Peak, settings.InstanceEBSThroughput: storage.Bytes.Peak,
	}
	var rules []resource.AlarmRule
	for _, g := range d.Gauges(o) {
		reached, behindStorage := reach[g.Limit]
		switch shown := shownBy[g.Limit]; {
		case g.Dormant, behindStorage && reached <= g.Bucket.Refill:
		case g.Limit == settings.CPUCeiling:
			rules = append(rules, t.RateAlarm(d.ID, g.Limit, 100, cpuUtilization))
		case g.Limit == settings.CPUCredits || g.Limit == settings.CPUSurplus:
			cpu, _, _ := Credits(d.Spec.Class)
			rules = append(rules, t.BalanceAlarm(d.ID, settings.CPUCredits, creditBalance, g.Bucket, g.Lead, cpu.Cap()))
		case g.Bucket.Bursts():
			rule := t.GaugeAlarm(d.ID, g, shown.level)
			rule.Period = resource.DetailedPeriod
			rules = append(rules, rule)
		default:
			rules = append(rules, t.RateAlarm(d.ID, g.Limit, g.Bucket.Peak, shown.use...))
		}
	}
	return rules
}

// Probes implements family.Rules.
func (Rules) Probes(o diagnose.Observation) (history, recent []resource.Probe) {
	d := Of(o)
	if d.NotJudged() != "" {
		if d.Spec.Storage.Type == resource.GP2 {
			recent = resource.Probes(d.ID, burstBalance, readIOPS, writeIOPS)
		}
		return recent, recent
	}
	recent = d.LoadProbes()
	for _, g := range d.Gauges(o) {
		if level := shownBy[g.Limit].level; !g.Dormant && g.Bucket.Bursts() && level.Name != "" {
			recent = append(recent, resource.Probes(d.ID, level)...)
		}
	}
	history = append(resource.Probes(d.ID, freeMemory, swapUsage), recent...)
	if _, _, burstable := Credits(d.Spec.Class); burstable {
		history = append(history, resource.Probes(d.ID, creditBalance, surplusBalance)...)
	}
	if d.MaxStorage > 0 {
		history = append(history, resource.Probes(d.ID, freeStorage)...)
	}
	if d.Source != "" {
		history = append(history, resource.Probes(d.ID, replicaLag)...)
	}
	return history, recent
}

// LoadProbes are the metrics of the database's load, without its balances.
func (d Database) LoadProbes() []resource.Probe {
	return resource.Probes(d.ID, cpuUtilization, readIOPS, writeIOPS, readBytes, writeBytes, received, transmitted)
}

// Diagnose implements family.Rules.
func (Rules) Diagnose(o diagnose.Observation) diagnose.Diagnosis {
	d := Of(o)
	if d.NotJudged() != "" {
		return d.diagnoseUnknown(o)
	}
	if d.State == Stopped {
		return diagnose.NotJudged(d.ID, "the database is stopped, so it reports no metrics")
	}
	readings := diagnose.Diagnose(o)
	for i := range readings {
		switch r := &readings[i]; {
		case r.Limit == settings.NetworkIn || r.Limit == settings.NetworkOut:
			d.weighNetwork(o, r)
		case r.Limit == settings.CPUCeiling && r.Binds():
			weighFullCPU(o, r)
		case onDisk(r.Limit) && r.Binds():
			d.addDiskEvidence(o, r)
			weighClassBurst(o, r)
		}
	}
	readings.Sort()
	return readings
}

// Verify implements family.Rules.
func (Rules) Verify(o diagnose.Observation, c *casefile.Case, since time.Time) (diagnose.Effect, string) {
	if strings.HasSuffix(c.Finding.Summary, blamesMemory) { // more memory ends that load, so it is not awaited
		forMemory := *c
		forMemory.Limit = ""
		c = &forMemory
	}
	effect, shown := diagnose.Verify(o, c, since)
	if effect == diagnose.Worked && (c.Limit == "" || c.Action.Lowers()) {
		shown = loadSince(o, since) + ", and no limit binds"
	}
	return effect, shown
}

// loadSince words the load after a change that answers no one limit.
func loadSince(o diagnose.Observation, since time.Time) string {
	cpu := o.Signal(cpuUtilization).History.Since(since)
	shown := fmt.Sprintf("%s of later metrics show %.0f%% CPU", resource.Span(cpu.Length()), cpu.Mean())
	if iops := o.Signal(readIOPS).Plus(o.Signal(writeIOPS)).History.Since(since); iops.Covered() > 0 {
		shown += " and " + diagnose.InIOPS.Format(iops.Mean())
	}
	return shown
}

func onDisk(limit settings.Limit) bool { return diagnose.Chained(limit, settings.VolumeIOPS) }

func onStorage(limit settings.Limit) bool {
	return limit == settings.VolumeBurst || limit == settings.VolumeIOPS || limit == settings.VolumeThroughput
}

const (
	// fullCPUSpan of a day at full CPU is worth a restart. Less is more often one bad query.
	fullCPUSpan = 3 * time.Hour
	// aboveBaseline tells a burst from a plateau at the baseline.
	aboveBaseline = 1.1
	// notableLag is how many seconds a replica is behind before that is worth a mention.
	notableLag = 30
)

func weighFullCPU(o diagnose.Observation, r *diagnose.Reading) {
	full := func(vcpus float64) bool { return vcpus >= r.Bucket.Peak*heldShare }
	r.Lasting = r.Use.History.Since(o.Now.Add(-resource.Day)).TimeWhere(full) >= fullCPUSpan
	r.Evidence = append(r.Evidence, "one bad query can fill any CPU, so look at its top SQL first")
}

// weighClassBurst keeps a restart from resting on the present drain alone, where earlier bursts have ended by
// themselves. One that goes deeper than they did may still end in time.
func weighClassBurst(o diagnose.Observation, r *diagnose.Reading) {
	fromDrain := r.Status == casefile.WillThrottle && r.Confidence == casefile.High && r.HeldAt.IsZero()
	if onStorage(r.Limit) || !fromDrain {
		return
	}
	if _, recovered := diagnose.EarlierLow(o.Signal(shownBy[r.Limit].level).Scaled(0.01).History); recovered {
		r.Lasting = false
		r.Evidence = append(r.Evidence, "earlier bursts ended before it was empty, so this one may too")
	}
}

// weighNetwork allows for the link's bucket, whose size AWS does not publish.
func (d Database) weighNetwork(o diagnose.Observation, r *diagnose.Reading) {
	link := catalog.LimitsOfInstance(d.Type, "").Network
	rate := r.Use.Finest().Last(15 * time.Minute).Mean()
	switch {
	case !link.Bursts():
	case r.Binds() && r.Use.History.Max() <= link.Refill*aboveBaseline:
		r.Confidence = casefile.Low
		r.Evidence = append(r.Evidence, "it has not been seen above its baseline, so this may be all the demand")
	case r.Status == casefile.Fine && rate > link.Refill*aboveBaseline:
		level := link.Replay(link.Capacity, r.Use.History.Load()).Level
		left, _ := link.TimeToEmpty(level, rate)
		r.Status, r.Confidence, r.Again = casefile.Draining, casefile.Low, min(max(left, 15*time.Minute), 6*time.Hour)
		r.Summary = fmt.Sprintf("its traffic of %s is above the baseline of %s, to which it can be cut at any time",
			diagnose.InGbps.Format(rate), diagnose.InGbps.Format(link.Refill))
		if left > 0 {
			r.EmptyAt = o.Now.Add(left).Truncate(time.Minute)
			r.Evidence = append(r.Evidence, "AWS publishes no size for this bucket, so the time is an estimate")
		}
	}
}

func (d Database) addDiskEvidence(o diagnose.Observation, r *diagnose.Reading) {
	if short := d.shortOfMemory(o); short != "" {
		r.Summary += blamesMemory
		r.Evidence = append(r.Evidence, short)
	}
	if lag, known := o.Signal(replicaLag).History.Latest(); known && lag.Value >= notableLag {
		behind := resource.Span(time.Duration(lag.Value) * time.Second)
		r.Evidence = append(r.Evidence, fmt.Sprintf("it is a replica of %s, and %s behind", d.Source, behind))
	}
}
