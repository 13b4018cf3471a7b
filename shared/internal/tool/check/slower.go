package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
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

func (d drop) ofCPU() bool     { return d.axis == cpuAxis }
func (d drop) ofStorage() bool { return d.part == storage }

// isNotable passes over the small differences in EBS and network between types of one size.
func (d drop) isNotable() bool {
	const notable = 0.8
	return !d.routine || d.to < d.from*notable
}

// limitOn is a machine's own limit on an axis. It is zero if there is none.
func (s *subject) limitOn(p *iac.Properties, on axis) limit {
	for _, l := range s.limits(p) {
		if l.part == machine && l.axis == on {
			return l
		}
	}
	return limit{}
}

// cannotFeel reports whether the machine or its volumes, whichever does not drop, never reach even the new baseline.
func (s *subject) cannotFeel(d drop) bool {
	if _, ofStorage := storageUnits[d.axis]; !ofStorage {
		return false
	}
	other := s.limitOn(s.After, d.axis).Peak
	if d.part == machine {
		other = s.volumesReach(d.axis)
	}
	return other > 0 && other <= d.to
}

// gp3ThatKeepsUp is a database's new gp3 storage with the rates of the old, if that is all that it lacks.
func (s *subject) gp3ThatKeepsUp() (alternative, bool) {
	raised, engine := *s.After, s.After.Database.Engine
	spec := &raised.Config.Database.Storage
	if spec.Type != resource.GP3 || !rds.Engine(engine).Adjustable(*spec) {
		return alternative{}, false
	}
	was := s.Before.Config.Database.Storage
	*spec = iac.WithTheBestOf(*spec, was, cmp.Or(engine, "mysql"))
	with, without := s.price(&raised), s.price(s.After)
	added := price{usd: with.usd - without.usd, known: with.known}
	return alternative{found: true, words: spec.String(), added: added}, len(s.drops(s.Before, &raised)) == 0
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
		if volume.Before == nil || s.laterType != "" {
			continue
		}
		if f, found := c.slowerFinding(volume, outcome{}); found {
			c.add(s, ofMemberVolume(f, volume))
		}
	}
}

func (c *checker) slowerFinding(s *subject, result outcome) (Finding, bool) {
	drops := slices.DeleteFunc(s.drops(s.Before, s.After), s.cannotFeel)
	worse := s.usage != nil && run(s.limits(s.After), s.usage).throttled > run(s.limits(s.Before), s.usage).throttled
	cpuFrom, cpuTo := s.limitOn(s.Before, cpuAxis).Refill, s.limitOn(s.After, cpuAxis).Refill
	gainsCPU := cpuFrom > 0 && cpuTo > cpuFrom && !slices.ContainsFunc(drops, drop.ofCPU)
	if !worse && (len(drops) == 0 || (gainsCPU && !slices.ContainsFunc(drops, drop.isNotable))) {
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
	for _, d := range drops {
		if class := s.limitOn(s.After, d.axis); d.part == storage && class.Refill > 0 && class.Refill <= d.to {
			f.Reason += fmt.Sprintf("; %s sustains only %s, so only its bursts are slower",
				nameOf(s, s.After, machine), d.unit.Format(class.Refill))
		}
	}
	if gainsCPU {
		f.Reason += fmt.Sprintf("; it raises that of CPU from %s to %s",
			diagnose.InVCPUs.Format(cpuFrom), diagnose.InVCPUs.Format(cpuTo))
		rates := [axes]float64{cpuAxis: cpuTo}
		for _, d := range drops {
			rates[d.axis] = d.from
		}
		if both := c.cheapest(s, machine, nil, rates); both.found && !slices.ContainsFunc(drops, drop.ofStorage) {
			f.Fix = "to keep both, " + both.String()
		}
	}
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
		keep += " (" + monthly(before.usd-after.usd) + plusSurplus(s.After, &kept) + ")"
	}
	if faster, found := s.gp3ThatKeepsUp(); found {
		return faster.String() + ", or " + keep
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
