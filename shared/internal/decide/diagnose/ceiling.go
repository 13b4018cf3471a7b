package diagnose

import (
	"fmt"
	"math"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	// atCeiling is the share of a ceiling from which the load counts as held by it.
	atCeiling = 0.98
	// reachedShare is the share that a held load reaches at some point, and that flat demand just under it does not.
	reachedShare = 0.995
	// plateauSpan at a limit tells a plateau from a spike, and plateauBand is how far a plateau strays from it.
	plateauSpan = 15 * time.Minute
	plateauBand = 0.025
	// nearCeiling is where ceiling alarms fire.
	nearCeiling = 0.9
	// patternDays with a plateau make a pattern. One spell can fall on two.
	patternDays = 3
)

// ceiling reads the bucket's peak as a fixed limit.
func (g gauge) ceiling() Reading {
	rate := g.use.current(g.now)
	if math.IsNaN(rate) {
		return g.unknown()
	}
	r, peak := g.reading(), g.bucket.Peak
	// Use well above the ceiling dates from before somebody lowered it.
	pinned := func(v float64) bool { return v >= peak*atCeiling && v <= peak*1.1 }
	highest := g.use.History.Max()
	var held resource.Series
	if highest >= peak*atCeiling { // most limits are never near
		held = plateaus(g.use.History, pinned)
	}
	before, lasting := g.recurrence(held, lastingSpan)
	reached := highest >= peak*reachedShare
	if reached {
		r.Held, r.HeldAt, r.Recurring = held, lastHeld(held), g.pattern(held)
	}
	r.Wanted, r.Lasting = peak*hiddenFactor, lasting
	r.Pressed = mostly(g.use.Finest(), plateauSpan, 0.66, pinned)
	switch {
	case r.Pressed:
		r.conclude(casefile.Throttled, casefile.High, "%s is at its ceiling of %s", g.name, g.unit.Format(peak))
		r.note("use averaged %s over the last %s; the ceiling hides how much more is wanted",
			g.unit.Format(g.use.Finest().Last(plateauSpan).Mean()), resource.Span(plateauSpan))
	case before != "" && reached:
		r.conclude(casefile.WillThrottle, casefile.Medium,
			"%s was at its ceiling of %s %s", g.name, g.unit.Format(peak), before)
	default:
		r.conclude(casefile.Fine, casefile.High,
			"%s is at %s against a ceiling of %s", g.name, g.unit.Format(rate), g.unit.Format(peak))
		if rate >= peak*nearCeiling {
			r.AgainInAlarm = time.Hour
		}
		if pinned(rate) {
			r.Again = shortestWait
		}
	}
	if r.Pressed && !reached {
		r.Confidence = casefile.Low
		r.note("it has never quite reached the ceiling, so this may be all the demand")
	}
	return r
}

// pattern says how often a limit held the load back, or nothing if that was on too few days.
func (g gauge) pattern(held resource.Series) string {
	total, days := held.TimeWhere(atLeast(1)), 0
	for from := g.now.Add(-resource.Day); len(held.Values) > 0; from = from.Add(-resource.Day) {
		day := held.Since(from)
		if day.TimeWhere(atLeast(1)) >= plateauSpan {
			days++
		}
		held = held.Slice(0, len(held.Values)-len(day.Values))
	}
	if days < patternDays {
		return ""
	}
	return fmt.Sprintf("%s has been at its ceiling on %d days, for %s in all", g.name, days, resource.Span(total))
}

// plateaus is 1 where the test holds for plateauSpan of the 25 minutes around, so that spikes do not add up to one.
func plateaus(series resource.Series, test func(float64) bool) resource.Series {
	return flags(series, func(i int, v float64) bool {
		if !test(v) {
			return false
		}
		nearby := series // Slice would also work out when it starts, which is slow
		nearby.Values = series.Values[max(i-2, 0):min(i+3, len(series.Values))]
		return nearby.TimeWhere(test) >= plateauSpan
	})
}

// read reads a bucket and its peak together, or only the ceiling if it cannot burst.
func (g gauge) read() Reading {
	if !g.bucket.Bursts() {
		return g.ceiling()
	}
	return worse(g.balance(), g.ceiling())
}
