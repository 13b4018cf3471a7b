package check

import (
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// checkInstanceLimits is the rule over-instance-limit.
func (c *checker) checkInstanceLimits() {
	attached := map[iac.Address][]*subject{}
	for _, s := range c.subjects {
		if s.After != nil && s.After.AttachedTo != "" {
			attached[s.After.AttachedTo] = append(attached[s.After.AttachedTo], s)
		}
	}
	for _, s := range c.subjects {
		if s.After == nil {
			continue
		}
		volumes := slices.Concat(attached[s.Address], s.memberVolumes())
		if s.Kind == resource.KindDatabase {
			volumes = []*subject{s}
		}
		if len(volumes) == 0 {
			continue
		}
		for _, l := range s.limits(s.After) {
			if l.part == machine && (l.axis == iopsAxis || l.axis == bytesAxis) {
				c.checkInstanceLimit(s, l, volumes)
			}
		}
	}
}

// supply is what volumes sustain together on one axis.
type supply struct {
	total float64
	// paid is the part that is bought beyond what comes with their size, and usd its price.
	paid float64
	usd  resource.USD
	// large means that some volume sustains more than the least that gp3 has.
	large bool
}

func supplyOf(volumes []*subject, on axis) supply {
	least := map[axis]float64{
		iopsAxis: float64(catalog.GP3FreeIOPS), bytesAxis: catalog.GP3FreeThroughput.BytesPerSecond(),
	}[on]
	var sum supply
	for _, v := range volumes {
		plain := withoutExtras(*v.After, on)
		rate, extra := v.sustains(v.After, on), v.price(v.After).usd-v.price(&plain).usd
		sum.total, sum.large = sum.total+rate, sum.large || (rate > least && v.Kind == resource.KindVolume)
		if extra > 0 {
			sum.paid, sum.usd = sum.paid+rate-v.sustains(&plain, on), sum.usd+extra
		}
	}
	return sum
}

func (s *subject) sustains(p *iac.Properties, on axis) float64 {
	limits := s.limits(p)
	for _, l := range limits {
		if l.part == storage && l.axis == on {
			return baseline(p, l, limits)
		}
	}
	return 0
}

// withoutExtras takes away the I/Os or the throughput that are paid for by themselves.
func withoutExtras(p iac.Properties, on axis) iac.Properties {
	const leastIOPS = 100
	spec := &p.Volume
	included := resource.VolumeSpec{IOPS: catalog.GP3FreeIOPS, Throughput: catalog.GP3FreeThroughput}
	if p.Config.Database.Class != "" {
		spec = &p.Config.Database.Storage
		included = rds.Engine(p.Database.Engine).IncludedGP3(spec.Size)
	}
	switch {
	case spec.Type == resource.GP3 && on == bytesAxis:
		spec.Throughput = min(spec.Throughput, included.Throughput)
	case spec.Type == resource.GP3:
		spec.IOPS = min(spec.IOPS, included.IOPS)
	case spec.Type.Provisioned() && on == iopsAxis:
		spec.IOPS = min(spec.IOPS, leastIOPS)
	}
	return p
}

func (c *checker) checkInstanceLimit(s *subject, l limit, volumes []*subject) {
	bought := supplyOf(volumes, l.axis)
	// The throughput of io1 and io2 comes with their I/Os, and is not bought.
	comesFree := l.axis == bytesAxis && bought.paid == 0
	var usable float64
	var can string
	switch {
	case bought.total > l.Peak && (bought.paid > 0 || (bought.large && !comesFree) || hasLargeHDD(volumes)):
		usable, can = l.Peak, "can use at most "+l.unit.Format(l.Peak)
	case bought.total > l.Refill && bought.paid > 0 && bought.large:
		lasts, _ := l.TimeToEmpty(l.Capacity, bought.total)
		usable = l.Refill
		can = fmt.Sprintf("sustains only %s, and reaches that much for %s",
			l.unit.Format(l.Refill), resource.Span(lasts))
	default:
		return
	}
	var rates [axes]float64
	rates[l.axis] = bought.total
	fix := "lower them to " + l.unit.Format(usable) + " in all"
	if bought.paid > 0 {
		saved := bought.usd * resource.USD(min((bought.total-usable)/bought.paid, 1)) * s.count()
		fix += " (about " + monthly(-saved) + ")"
	}
	if larger := c.cheapest(s, machine, nil, rates); larger.found {
		fix += ", or " + larger.String()
	}
	c.add(s, Finding{Rule: OverInstanceLimit, Severity: Warning, topic: l.name, Fix: fix, Reason: fmt.Sprintf(
		"its volumes together buy %s, and %s %s", l.unit.Format(bought.total), nameOf(s, s.After, machine), can)})
}

// hasLargeHDD reports whether a volume buys throughput by its size.
func hasLargeHDD(volumes []*subject) bool {
	return slices.ContainsFunc(volumes, func(v *subject) bool {
		return v.After.Volume.Type.HDD() && v.sustains(v.After, bytesAxis) > catalog.GP3FreeThroughput.BytesPerSecond()
	})
}
