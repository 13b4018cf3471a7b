package check

import (
	"fmt"

	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// checkBuckets is the rule burst-bucket.
func (c *checker) checkBuckets(s *subject, result outcome) {
	limits := s.limits(s.After)
	var capped [axes]bool
	for _, ceiling := range s.volumeCeilings() {
		capped[ceiling.axis] = true
		c.add(s, c.ceilingFinding(s, ceiling, result))
	}
	for _, l := range limits {
		if l.Bursts() && !capped[l.axis] && (!l.routine || result.dry[l.name] > 0) {
			c.add(s, c.bucketFinding(s, l, limits, result))
		}
	}
	if s.laterType != "" {
		return // the volumes are the same for every type
	}
	for _, volume := range s.memberVolumes() {
		limits := volume.limits(volume.After)
		for _, l := range limits {
			if l.Bursts() {
				f := c.bucketFinding(volume, l, limits, outcome{})
				c.add(s, ofMemberVolume(f, volume))
			}
		}
	}
}

// memberVolumes are the volumes of one of a group's members, each as a subject of its own.
func (s *subject) memberVolumes() []*subject {
	var volumes []*subject
	for _, config := range s.After.Group.Volumes {
		volume := &subject{market: s.market}
		volume.Kind, volume.Action, volume.After = resource.KindVolume, s.Action, &iac.Properties{Config: config}
		if s.Before != nil {
			for _, was := range s.Before.Group.Volumes {
				if was.Device == config.Device {
					volume.Before = &iac.Properties{Config: was}
				}
			}
		}
		volumes = append(volumes, volume)
	}
	return volumes
}

func ofMemberVolume(f Finding, volume *subject) Finding {
	f.topic += " " + volume.After.Device
	f.Reason = "on each member, " + f.Reason
	f.Fix = "for each member, " + f.Fix
	return f
}

// nameOf names the part of a configuration that sets a limit.
func nameOf(s *subject, p *iac.Properties, of part) string {
	switch database := p.Config.Database; {
	case s.Kind == resource.KindDatabase && of == storage:
		return database.Storage.String()
	case s.Kind == resource.KindDatabase:
		return string(database.Class)
	case of == machine:
		return string(typeOf(p))
	}
	return describe(s.Kind, p)
}

func (c *checker) bucketFinding(s *subject, l limit, limits []limit, result outcome) Finding {
	lasts, _ := l.TimeToEmpty(l.Capacity, l.Peak)
	sustains, peak, then := l.unit.Format(l.Refill), l.unit.Format(l.Peak), "then it is throttled"
	if l.credits != nil {
		sustains, peak = fmt.Sprintf("%s%% CPU", resource.Figure(l.credits.Baseline()*100, 3)), "100%"
	}
	if l.borrows {
		hourly := resource.USD(l.credits.HourlySurplusCost(1))
		then = fmt.Sprintf("then surplus credits cost up to %s a month", hourly*resource.HoursPerMonth)
		if s.Kind == resource.KindGroup {
			then += " for each member"
		}
	}
	if l.routine {
		sustains += " of " + l.name
	}
	if l.axis >= inboundAxis {
		then += " (an estimate)"
	}
	f := Finding{Rule: BurstBucket, Severity: Warning, topic: l.name, Reason: fmt.Sprintf(
		"%s sustains %s; a full bucket lasts %s at its peak of %s, and %s",
		nameOf(s, s.After, l.part), sustains, resource.Span(lasts), peak, then)}
	if s.Kind == resource.KindFileSystem && s.market.fileSystem.StandardBytes == 0 {
		f.Reason += " (while it stores little: the baseline grows with its size)"
	}
	loaded := s.usage != nil && len(s.usage.loads[l.axis]) > 0
	if !loaded {
		f.Fix = c.adviceWithoutLoad(s, l, limits)
		return f
	}
	if result.dry[l.name] == 0 && (!l.borrows || result.surplus == 0) {
		f.Reason += "; under " + s.usage.origin + " it would not have run dry"
		f.Fix = "none is needed for that load; " + c.adviceWithoutLoad(s, l, limits)
		return f
	}
	other := c.cheapest(s, l.part, s.usage, [axes]float64{})
	f.Fix = other.String()
	if l.borrows {
		surplus := result.surplus * s.count()
		f.Reason += fmt.Sprintf("; under %s it runs dry, and surplus costs %s a month", s.usage.origin, surplus)
		// Borrowing is no fault while it is the cheaper way to carry the load.
		switch {
		case !other.added.known:
		case other.added.usd < surplus:
			f.Severity = Error
		default:
			f.Fix = "keep it, since that costs less than to " + f.Fix
		}
		return f
	}
	f.Severity = Error
	f.Reason += "; " + s.usage.verdict(result.dry[l.name])
	if l.credits != nil && s.Kind != resource.KindDatabase {
		l.borrows = true
		if unlimited := run([]limit{l}, s.usage); unlimited.throttled == 0 {
			f.Fix = fmt.Sprintf("set unlimited credits (%s), or %s", monthly(unlimited.surplus*s.count()), f.Fix)
		}
	}
	return f
}

// count is how many machines a subject stands for.
func (s *subject) count() resource.USD {
	if s.Kind == resource.KindGroup {
		return resource.USD(members(s.After.Group, s.After.Group.Desired))
	}
	return 1
}

// adviceWithoutLoad prices what holds the bucket's peak for ever.
func (c *checker) adviceWithoutLoad(s *subject, l limit, limits []limit) string {
	if s.Kind == resource.KindFileSystem {
		prices := s.market.fileSystem.Prices
		return fmt.Sprintf("use elastic throughput (%s a GiB read, %s a GiB written), "+
			"or provision it (%s a month for each MiB/s)", prices.ElasticRead, prices.ElasticWrite, prices.Provisioned)
	}
	var rates [axes]float64
	for _, sibling := range limits {
		if sibling.part == storage && l.part == storage {
			rates[sibling.axis] = baseline(s.After, sibling, limits)
		}
	}
	rates[l.axis] = l.Peak
	advice := c.cheapest(s, l.part, nil, rates).String()
	if l.credits == nil {
		return advice
	}
	advice = "if it is busier than that, " + advice
	if !l.borrows && s.Kind != resource.KindDatabase {
		_, cost := replay.Unlimited{CPU: *l.credits}.Surplus(steadily(rates).loads[cpuAxis])
		most := replay.PerMonth(cost, steadily(rates).length()) * s.count()
		advice += fmt.Sprintf(", or set unlimited credits (at most %s)", monthly(most))
	}
	return advice
}
