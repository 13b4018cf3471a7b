package check

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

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

// excess is what volumes buy on one axis beyond what their instance can use.
type excess struct {
	bought supply
	// enough is what to lower them to, and can what the instance does.
	enough float64
	can    string
}

func excessOver(l limit, volumes []*subject) (excess, bool) {
	bought, unit := supplyOf(volumes, l.axis), storageUnits[l.axis]
	// What comes with the volumes cannot be given back, and a rate is typed as a whole number.
	step := map[axis]float64{iopsAxis: 1, bytesAxis: resource.MiBps(1).BytesPerSecond()}[l.axis]
	e := excess{bought: bought, enough: math.Floor(l.Peak/step) * step}
	if bought.paid > 0 {
		e.enough = math.Floor(max(l.Refill, bought.total-bought.paid)/step) * step
	}
	// The throughput of io1 and io2 comes with their I/Os, and is not bought.
	comesFree := l.axis == bytesAxis && bought.paid == 0
	switch {
	case bought.total > l.Peak && (bought.paid > 0 || (bought.large && !comesFree) || hasLargeHDD(volumes)):
		e.can = "can use at most " + unit.Format(l.Peak)
		if l.Bursts() {
			e.can += " (and sustains " + unit.Format(l.Refill) + ")"
		}
	case bought.total > l.Refill && bought.paid > 0 && bought.large:
		lasts, _ := l.TimeToEmpty(l.Capacity, bought.total)
		e.can = fmt.Sprintf("holds %s for only %s (and sustains %s)",
			unit.Format(bought.total), resource.Span(lasts), unit.Format(l.Refill))
	}
	return e, e.can != ""
}

// checkInstanceLimit is the rule over-instance-limit. I/Os and throughput share a finding, so that one fix meets both.
func (c *checker) checkInstanceLimit(s *subject) {
	volumes := s.volumes()
	if len(volumes) == 0 {
		return
	}
	var bought, can, enough []string
	var rates [axes]float64
	var saved resource.USD
	for _, l := range s.limits(s.After) {
		unit, ofStorage := storageUnits[l.axis]
		if l.part != machine || !ofStorage {
			continue
		}
		e, found := excessOver(l, volumes)
		if !found {
			continue
		}
		rates[l.axis] = e.bought.total
		bought, can = append(bought, unit.Format(e.bought.total)), append(can, e.can)
		enough = append(enough, unit.Format(e.enough))
		if e.bought.paid > 0 {
			saved += e.bought.usd * resource.USD(min((e.bought.total-e.enough)/e.bought.paid, 1)) * s.count()
		}
	}
	if len(bought) == 0 {
		return
	}
	fix := "lower them to " + strings.Join(enough, " and ") + " in all"
	if saved > 0 {
		fix += " (about " + monthly(-saved) + ")"
	}
	if larger := c.cheapest(s, machine, nil, rates); larger.found {
		fix += ", or " + larger.String()
	}
	c.add(s, Finding{Rule: OverInstanceLimit, Severity: Warning, Fix: fix, Reason: fmt.Sprintf(
		"its volumes together buy %s, but %s %s",
		strings.Join(bought, " and "), nameOf(s, s.After, machine), strings.Join(can, ", and "))})
}

// hasLargeHDD reports whether a volume buys throughput by its size.
func hasLargeHDD(volumes []*subject) bool {
	return slices.ContainsFunc(volumes, func(v *subject) bool {
		return v.After.Volume.Type.HDD() && v.sustains(v.After, bytesAxis) > catalog.GP3FreeThroughput.BytesPerSecond()
	})
}
