package diagnose

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Distance is how a limit's metrics stand to its alarm's threshold.
type Distance int

// The distances. Missing data is never Far.
const (
	NotKnown Distance = iota
	Far
	Near
)

const (
	// Use comes near at nearShare of its alarm's threshold, and is far again under farShare. The gap keeps an alarm
	// from coming and going.
	nearShare, farShare = 0.8, 0.65
	// A balance can empty between two checks, so it comes near as soon as it has clearly begun to fall.
	nearBalancePct, farBalancePct = 95, 98
	// CalmSpan is how long a limit has to stay far to lose its alarm. It covers two runs of a nightly job.
	CalmSpan = 2 * resource.Day
	// calmEvidence is how much of CalmSpan has to have datapoints.
	calmEvidence = 6 * time.Hour
	// boundStaleAfter is shorter than staleAfter, since the limit's own metrics may be newer.
	boundStaleAfter = 15 * time.Minute
)

// batchedLimits are the ceilings and an instance's EBS buckets. Most resources never come near them.
var batchedLimits = []settings.Limit{
	settings.CPUCeiling, settings.VolumeIOPS, settings.VolumeThroughput,
	settings.InstanceEBSIOPS, settings.InstanceEBSThroughput, settings.FileSystemThroughput,
}

func isBatched(limit settings.Limit) bool { return slices.Contains(batchedLimits, limit) }

// DistanceNow judges a limit that has no alarm, by the sum of its rule's probes since the last check.
func DistanceNow(rule resource.AlarmRule, sum resource.Series, now time.Time) Distance {
	return distance(rule, sum, now, nearShare, nearBalancePct)
}

// StayedFar reports whether a limit can do without its alarm, by the sum of its rule's probes over CalmSpan.
func StayedFar(rule resource.AlarmRule, sum resource.Series, now time.Time) bool {
	return sum.Covered() >= calmEvidence && distance(rule, sum, now, farShare, farBalancePct) == Far
}

// BoundIsFar reports whether the sum of a bound's probes shows its limit to be far.
func BoundIsFar(bound resource.Bound, sum resource.Series, now time.Time) bool {
	latest, found := sum.Latest()
	return found && now.Sub(latest.At) < boundStaleAfter && sum.Max() < nearShare*bound.Rate
}

func distance(rule resource.AlarmRule, sum resource.Series, now time.Time, share, balancePct float64) Distance {
	near := atLeast(share * rule.Level())
	if rule.Below {
		near = func(v float64) bool { return v <= max(balancePct, rule.Threshold) }
	}
	latest, found := sum.Latest()
	switch {
	case sum.TimeWhere(near) > 0:
		return Near
	case !found || now.Sub(latest.At) > staleAfter:
		return NotKnown
	}
	return Far
}

// BoundByInstance lets four metrics of an instance stand for the EBS limits among the rules, however many volumes it
// has: no volume does more I/O than all of them together, and no bucket drains below its baseline.
func BoundByInstance(rules []resource.AlarmRule, o Observation) {
	if o.Instance == nil || o.Type.Xen() { // only Nitro reports the totals
		return
	}
	ops := resource.Probes(o.Subject, resource.EBSReadOps, resource.EBSWriteOps)
	bytes := resource.Probes(o.Subject, resource.EBSReadBytes, resource.EBSWriteBytes)
	limits := catalog.LimitsOfInstance(o.Type, o.Instance.Weighting)
	for i, rule := range rules {
		probe := rule.Probes[0]
		shared := func(v resource.Volume) bool { return v.ID == probe.Resource && v.MultiAttach }
		if slices.ContainsFunc(o.Volumes, shared) { // other instances add to its I/O
			continue
		}
		switch probe.Metric {
		case resource.VolumeReadOps:
			rules[i].Bound = resource.Bound{Probes: ops, Rate: rule.Level()}
		case resource.VolumeReadBytes:
			rules[i].Bound = resource.Bound{Probes: bytes, Rate: rule.Level()}
		case resource.EBSIOBalance:
			rules[i].Bound = resource.Bound{Probes: ops, Rate: limits.EBSIOPS.Refill}
		case resource.EBSByteBalance:
			rules[i].Bound = resource.Bound{Probes: bytes, Rate: limits.EBSBytes.Refill}
		}
	}
}
