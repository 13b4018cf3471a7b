package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// The alarm on CPU credits fires when this much time is left at peak drain.
	cpuAlarmLead = time.Hour
	// Thresholds stay between these shares, so that a full bucket is OK and a slow drain is still seen in time.
	// Only a slow fix has a higher one.
	leastAlarmShare = 0.1
	mostAlarmShare  = 0.5
	flexAlarmHours  = 20
)

// Thresholds are the settings' overrides, in percent.
type Thresholds map[settings.Limit]float64

// InstanceAlarms are the alarms for the limits that an instance has and that its volumes can reach. Each is named
// after its resource and limit.
func (t Thresholds) InstanceAlarms(
	instance resource.Instance, spec resource.InstanceType, volumes []resource.Volume,
) []resource.AlarmRule {
	id, limits := instance.ID, catalog.LimitsOfInstance(spec, instance.Weighting)
	full := t.sustained(id, settings.CPUCeiling, 100, 0.95, resource.CPUUtilization)
	full.Threshold = cmp.Or(t[settings.CPUCeiling], 95)
	full.Breaches, full.Periods = 6, 6
	rules := []resource.AlarmRule{full}
	if instance.Type.Flex() {
		rules = append(rules, resource.AlarmRule{
			Name: string(id) + "/cpu-flex", Description: "The CPU has been above the Flex baseline for most of a day.",
			Probes: full.Probes, Threshold: catalog.FlexBaseline * 100,
			Period: time.Hour, Breaches: flexAlarmHours, Periods: 24, Batched: true,
		})
	}
	if cpu, ok := catalog.Credits(instance.Type, instance.Platform); ok {
		credits := t.balance(id, settings.CPUCredits, resource.CreditBalance, cpu.Bucket(), cpuAlarmLead, 0, cpu.Cap())
		rules = append(rules, credits)
	}
	var volumesIOPS, volumesBytes float64
	for _, volume := range volumes {
		own := catalog.LimitsOfVolume(volume.Spec)
		volumesIOPS += own.IOPS.Peak
		volumesBytes += own.Bytes.Peak
	}
	ebs := func(limit settings.Limit, b bucket.Bucket, reach float64, balance, read, write resource.Metric) {
		switch {
		case b.Peak == 0 || reach <= b.Refill:
		case b.Bursts():
			rules = append(rules, t.balance(id, limit, balance, b, instanceEBSLead, 0, 100))
		default:
			rules = append(rules, t.sustained(id, limit, b.Peak, nearCeiling, read, write))
		}
	}
	ebs(settings.InstanceEBSIOPS, limits.EBSIOPS, volumesIOPS,
		resource.EBSIOBalance, resource.EBSReadOps, resource.EBSWriteOps)
	ebs(settings.InstanceEBSThroughput, limits.EBSBytes, volumesBytes,
		resource.EBSByteBalance, resource.EBSReadBytes, resource.EBSWriteBytes)
	if baseline := min(limits.Network.Refill, catalog.FlowCap.BytesPerSecond()); baseline > 0 {
		rules = append(rules,
			t.sustained(id, settings.NetworkIn, baseline, nearCeiling, resource.NetworkIn),
			t.sustained(id, settings.NetworkOut, baseline, nearCeiling, resource.NetworkOut))
	}
	return rules
}

// VolumeAlarms are the alarms for the limits that a volume has. An unattached volume reports nothing, so has none.
func (t Thresholds) VolumeAlarms(volume resource.Volume) []resource.AlarmRule {
	if volume.AttachedTo == "" {
		return nil
	}
	var rules []resource.AlarmRule
	add := func(limit settings.Limit, b bucket.Bucket, read, write resource.Metric) {
		if b.Bursts() {
			takes := catalog.ModificationTakes(volume.Spec.Size)
			rule := t.balance(volume.ID, settings.VolumeBurst, resource.BurstBalance, b, volumeLead, takes, 100)
			rule.Period = resource.DetailedPeriod
			rules = append(rules, rule)
		}
		if hasCeiling(b) {
			rules = append(rules, t.sustained(volume.ID, limit, b.Peak, nearCeiling, read, write))
		}
	}
	limits := catalog.LimitsOfVolume(volume.Spec)
	add(settings.VolumeIOPS, limits.IOPS, resource.VolumeReadOps, resource.VolumeWriteOps)
	add(settings.VolumeThroughput, limits.Bytes, resource.VolumeReadBytes, resource.VolumeWriteBytes)
	return rules
}

// Counters are the agent's counters of limits that nothing else shows.
func Counters() []resource.Metric {
	return []resource.Metric{resource.DroppedPackets, resource.DroppedConnections}
}

// CounterAlarms are the alarms on one of the Counters, summed over each instance's interfaces.
func CounterAlarms(counters []resource.Probe) []resource.AlarmRule {
	const maxAlarmMetrics = 10
	slices.SortFunc(counters, func(a, b resource.Probe) int {
		byDimensions := cmp.Compare(fmt.Sprint(a.Dimensions), fmt.Sprint(b.Dimensions))
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), byDimensions)
	})
	var rules []resource.AlarmRule
	for _, probe := range counters {
		if n := len(rules); n > 0 && rules[n-1].Probes[0].Resource == probe.Resource {
			if len(rules[n-1].Probes) < maxAlarmMetrics {
				rules[n-1].Probes = append(rules[n-1].Probes, probe)
			}
			continue
		}
		limit := settings.NetworkPackets
		if probe.Metric == resource.DroppedConnections {
			limit = settings.NetworkConnections
		}
		rules = append(rules, resource.AlarmRule{
			Name: string(probe.Resource) + "/" + string(limit), Description: probe.Metric.Name + " keeps rising.",
			Probes: []resource.Probe{probe}, Increase: true, Threshold: 1,
			Period: resource.BasicPeriod, Breaches: 3, Periods: 3,
		})
	}
	return rules
}

// balance is the alarm on a bucket's falling level, which leaves lead and the time that the fix takes. full is the
// metric's value when the bucket is full.
func (t Thresholds) balance(
	id resource.ID, limit settings.Limit, metric resource.Metric, b bucket.Bucket,
	lead, takes time.Duration, full float64,
) resource.AlarmRule {
	share := (b.Peak - b.Refill) * (lead + takes).Seconds() / b.Capacity
	share = min(max(share, leastAlarmShare), earliestShare(lead, takes))
	return resource.AlarmRule{
		Name: string(id) + "/" + string(limit), Description: metric.Name + " is running low.",
		Probes: resource.Probes(id, metric), Period: resource.BasicPeriod, Breaches: 1, Periods: 1,
		Below: true, Threshold: math.Round(cmp.Or(t[limit]/100, share)*full*10) / 10, Batched: isBatched(limit),
	}
}

// sustained fires when the sum of the metrics stays near a rate for a quarter of an hour.
func (t Thresholds) sustained(
	id resource.ID, limit settings.Limit, rate, share float64, metrics ...resource.Metric,
) resource.AlarmRule {
	return resource.AlarmRule{
		Name: string(id) + "/" + string(limit), Description: "Use is at or near what can be sustained.",
		Probes: resource.Probes(id, metrics...), Period: resource.BasicPeriod, Breaches: 3, Periods: 4,
		Batched:   isBatched(limit),
		Threshold: math.Round(cmp.Or(t[limit]/100, share) * rate * resource.BasicPeriod.Seconds()),
	}
}
