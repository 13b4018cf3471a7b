package diagnose

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// burstOnset is how long an exceeded check has to have been set for a look to be planned.
const burstOnset = 10 * time.Minute

// exceededCheck is the probe of one of EBS's exceeded checks. It reports false for a volume whose check tells nothing.
func exceededCheck(o Observation, v resource.Volume, check resource.Metric) (resource.Probe, bool) {
	onInstance := []resource.Dimension{v.ID.Dimension(), v.AttachedTo.Dimension()}
	telling := v.AttachedTo != "" && v.Spec.Type.Provisioned() && !o.Type.Xen() && !v.MultiAttach
	return resource.Probe{Resource: v.ID, Metric: check, Dimensions: onInstance}, telling
}

// AddExceededChecks gives each rule on a volume's ceiling the check that shows the bursts which its sums hide.
func AddExceededChecks(rules []resource.AlarmRule, o Observation) {
	for i, rule := range rules {
		var check resource.Metric
		switch rule.Probes[0].Metric {
		case resource.VolumeReadOps:
			check = resource.IOPSExceeded
		case resource.VolumeReadBytes:
			check = resource.BytesExceeded
		default:
			continue
		}
		check.Statistic = resource.Average // the share of a period's minutes in which it was set
		volume, _ := o.Volume(rule.Probes[0].Resource)
		if probe, telling := exceededCheck(o, volume, check); telling {
			rules[i].Exceeded = []resource.Probe{probe}
		}
	}
}

// BurstsShowAt is when a look can tell whether short bursts hold a volume back, by the series of a rule's Exceeded.
// It reports false unless they are coming now.
func BurstsShowAt(exceeded resource.Series, now time.Time) (time.Time, bool) {
	latest, found := exceeded.Latest()
	if !found || now.Sub(latest.At) > staleAfter {
		return time.Time{}, false
	}
	var began time.Time
	for span := burstOnset; span <= min(microburstSpan, exceeded.Length()); span += exceeded.Period {
		if spell := exceeded.Last(span); spell.Values[0] >= microburstShare && spell.Mean() >= microburstShare {
			began = exceeded.End().Add(-span)
		}
	}
	return began.Add(microburstSpan), !began.IsZero()
}
