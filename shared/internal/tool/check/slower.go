package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// baseline is what a limit sustains. A small gp2 volume has too few I/Os to keep up its stated throughput.
func baseline(p *iac.Properties, l limit, all []limit) float64 {
	isGP2 := p.Volume.Type == resource.GP2 || p.Config.Database.Storage.Type == resource.GP2
	i := slices.IndexFunc(all, func(other limit) bool { return other.part == storage && other.axis == iopsAxis })
	if isGP2 && l.part == storage && l.axis == bytesAxis && i >= 0 {
		return min(l.Refill, all[i].Refill*catalog.SSDIOBytes)
	}
	return l.Refill
}

// drop is a baseline that a change lowers.
type drop struct {
	limit
	from, to float64
}

func (s *subject) drops(before, after *iac.Properties) []drop {
	const rounding = 0.995
	was, will := s.limits(before), s.limits(after)
	var drops []drop
	for _, old := range was {
		i := slices.IndexFunc(will, func(l limit) bool { return l.name == old.name })
		if i < 0 || old.axis == outboundAxis { // it is the same as inbound
			continue
		}
		d := drop{old, baseline(before, old, was), baseline(after, will[i], will)}
		if old.borrows && !will[i].borrows {
			d.from = old.Peak
		}
		if d.to < d.from*rounding {
			d.name = strings.TrimPrefix(d.name, "inbound ")
			drops = append(drops, d)
		}
	}
	return drops
}

// checkSlower is the rule slower-than-before.
func (c *checker) checkSlower(s *subject, result outcome) {
	if s.Before == nil || s.Action == iac.Keep {
		return
	}
	if f, found := c.slowerFinding(s, result); found {
		c.add(s, f)
	}
	for _, volume := range s.memberVolumes() {
		if volume.Before == nil {
			continue
		}
		if f, found := c.slowerFinding(volume, outcome{}); found {
			c.add(s, ofMemberVolume(f, volume))
		}
	}
}

func (c *checker) slowerFinding(s *subject, result outcome) (Finding, bool) {
	drops := s.drops(s.Before, s.After)
	worse := s.usage != nil && result.throttled > run(s.limits(s.Before), s.usage).throttled
	if len(drops) == 0 && !worse {
		return Finding{}, false
	}
	lowered := []string{}
	for _, d := range drops {
		lowered = append(lowered, fmt.Sprintf("%s from %s to %s", d.name, d.unit.Format(d.from), d.unit.Format(d.to)))
	}
	what := "its peak"
	if len(drops) > 0 {
		what = "the baseline of " + strings.Join(lowered, ", ")
	}
	f := Finding{Rule: SlowerThanBefore, Severity: Warning, Fix: c.adviceToKeepUp(s), Reason: fmt.Sprintf(
		"changing %s to %s lowers %s", describe(s.Kind, s.Before), describe(s.Kind, s.After), what)}
	if s.usage != nil {
		f.Reason += "; " + s.usage.verdict(result.throttled)
	}
	if worse {
		f.Severity = Error
	}
	return f, true
}

func (c *checker) adviceToKeepUp(s *subject) string {
	kept := *s.Before
	kept.Group.Desired = s.After.Group.Desired
	before, after := s.price(&kept), s.price(s.After)
	keep := "keep " + describe(s.Kind, &kept)
	if before.known && after.known {
		keep += " (" + monthly(before.usd-after.usd) + ")"
	}
	if s.Kind != resource.KindVolume {
		return keep
	}
	var rates [axes]float64
	for _, l := range s.limits(s.Before) {
		rates[l.axis] = l.Refill
	}
	if other := c.cheapest(s, storage, nil, rates); other.found && other.added.usd < before.usd-after.usd {
		return other.String() + ", or " + keep
	}
	return keep
}
