package check

import (
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// storageUnits are those in which code states a volume's rates.
var storageUnits = map[axis]diagnose.Unit{iopsAxis: diagnose.InIOPS, bytesAxis: diagnose.InMiBps}

// volumes are what an instance, a group's member or a database stores on.
func (s *subject) volumes() []*subject {
	if s.Kind == resource.KindDatabase {
		return []*subject{s}
	}
	return slices.Concat(s.attached, s.memberVolumes())
}

// volumesReach is the most that a machine's volumes deliver together, or zero if that is not known.
func (s *subject) volumesReach(on axis) float64 {
	if s.After.RootUnknown {
		return 0
	}
	var total float64
	for _, v := range s.volumes() {
		limits := v.limits(v.After)
		i := slices.IndexFunc(limits, func(l limit) bool { return l.part == storage && l.axis == on })
		if i < 0 {
			return 0
		}
		total += limits[i].Peak
	}
	return total
}

// volumeCeilings are the limits that a load which is given for an instance or a group passes in its volumes.
// A history is different: each volume has its own.
func (s *subject) volumeCeilings() []limit {
	if s.usage == nil || !s.usage.given || s.Kind == resource.KindDatabase {
		return nil
	}
	var ceilings []limit
	for _, on := range []axis{iopsAxis, bytesAxis} {
		if most := s.volumesReach(on); most > 0 && s.usage.loads[on].Peak() > most {
			ceilings = append(ceilings, limit{
				Bucket: bucket.Ceiling(most), name: fmt.Sprint("volumes ", on), axis: on, part: storage,
				unit: storageUnits[on],
			})
		}
	}
	return ceilings
}

// ceilingFinding blames the volumes, since no type of instance would carry the load on them.
func (c *checker) ceilingFinding(s *subject, ceiling limit, result outcome) Finding {
	needed := s.usage.loads[ceiling.axis].Peak()
	fix := "give its volumes " + ceiling.unit.Format(needed) + " in all"
	if volumes := s.volumes(); len(volumes) == 1 {
		if faster := c.cheapest(volumes[0], storage, s.usage, [axes]float64{}); faster.found {
			fix = "for its volume, " + faster.String()
		}
	}
	limits := slices.DeleteFunc(s.limits(s.After), func(l limit) bool { return l.axis != ceiling.axis })
	if run(limits, s.usage).throttled > 0 {
		fix += fmt.Sprintf("; and since %s cannot keep that up either, %s",
			typeOf(s.After), c.cheapest(s, machine, s.usage, [axes]float64{}))
	}
	return Finding{Rule: BurstBucket, Severity: Error, topic: ceiling.name, Fix: fix, Reason: fmt.Sprintf(
		"its volumes together reach at most %s, and the load asks for %s; %s",
		ceiling.unit.Format(ceiling.Peak), ceiling.unit.Format(needed), s.usage.verdict(result.throttled))}
}
