package diagnose

import (
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	// emptyShare is not zero, because a throttled balance hovers just above it.
	emptyShare = 0.005
	// A slow drain is acted on at lowShare, if the bucket then has less than slowLead left.
	lowShare = 0.25
	slowLead = 6 * time.Hour
	// Under nearlyFull, the bucket's alarm may be firing already, whatever threshold the settings gave it.
	nearlyFull = 0.95
	// deficitHorizon is how far ahead a daily or weekly cycle is carried.
	deficitHorizon = 14 * resource.Day
)

// balance reads a bucket whose level AWS reports. It forecasts from the level, the present drain and the history.
func (g gauge) balance() Reading {
	sample, fresh := g.level.latest(g.now)
	if !fresh {
		return g.unknown()
	}
	r, share, rate := g.reading(), sample.Value, g.presentRate()
	percent := math.Round(share*1000) / 10
	r.LevelPct = &percent
	r.Pressed = rate >= g.bucket.Refill*pressedShare
	r.Wanted = wanted(g.use, g.bucket)
	inUse, baseline := g.unit.Format(rate), g.unit.Format(g.bucket.Refill)
	if !math.IsNaN(rate) {
		r.note("%s is at %.0f%%, with %s in use against a baseline of %s", g.name, percent, inUse, baseline)
	}
	left, empties := g.bucket.TimeToEmpty(share*g.bucket.Capacity, rate)
	draining := empties && left < deficitHorizon && share < 1
	if draining {
		r.EmptyAt = sample.At.Add(left).Truncate(time.Minute)
		left = max(r.EmptyAt.Sub(g.now), 0)
	}
	if g.use.Empty() && draining {
		r.Wanted = rate
	}
	empty := g.timesEmpty()
	ranEmpty, lasting := g.recurrence(empty, repeatSpan)
	r.Held, r.HeldAt = empty, lastHeld(empty)
	r.Lasting = lasting || (r.Pressed && g.timePressed() >= lastingSpan)
	recoveredBefore := draining && g.recoveredFrom(share)
	emptiesSoon := (share <= mostAlarmShare && left <= g.lead) || (share <= lowShare && left <= slowLead)
	cycle, cycleLeft, inDeficit := g.deficit(share)

	switch {
	case share <= emptyShare && r.Pressed:
		r.EmptyAt = time.Time{}
		r.conclude(casefile.Throttled, casefile.High, "%s is empty, which holds the load to %s", g.name, baseline)
	case draining && ((emptiesSoon && !recoveredBefore) || g.fixIsDue(share, rate)):
		r.conclude(casefile.WillThrottle, casefile.High,
			"%s is at %.0f%% and empties in %s; then the load falls from %s to %s",
			g.name, percent, resource.Span(left), inUse, baseline)
		g.noteFix(&r)
	case ranEmpty != "":
		r.conclude(casefile.WillThrottle, casefile.Medium, "%s was empty %s", g.name, ranEmpty)
	case inDeficit:
		r.EmptyAt, r.Lasting = g.now.Add(cycleLeft).Truncate(time.Minute), true
		r.conclude(casefile.WillThrottle, casefile.Medium,
			"the load averages %s against a baseline of %s, so %s empties in %s",
			g.unit.Format(cycle.Mean()), baseline, g.name, resource.Span(cycleLeft))
		r.note("the last %s spent more than they earned", resource.Span(cycle.Length()))
	case draining:
		r.conclude(casefile.Draining, casefile.High,
			"%s is at %.0f%% and would empty in %s at this rate", g.name, percent, resource.Span(left))
		if recoveredBefore {
			r.Summary += ", but it has been this low before and recovered"
		}
		r.Again = min(max((left-g.lead)/2, shortestWait), slowLead)
		r.Again = g.beforeFix(r.Again, share, (rate+g.bucket.Peak)/2, shortestWait) // the drain may quicken
	default:
		r.conclude(casefile.Fine, casefile.High, "%s is at %.0f%% and not draining", g.name, percent)
	}
	atPeak, emptiesAtPeak := g.bucket.TimeToEmpty(share*g.bucket.Capacity, g.bucket.Peak)
	if emptiesAtPeak && !r.Binds() && share < nearlyFull {
		r.AgainInAlarm = g.beforeFix(max(atPeak-g.lead, shortestWait), share, g.bucket.Peak, sustainedSpan)
	}
	return r
}

// presentRate also reads the drain off the level, for where the use is missing or understates what it costs, as
// random I/O does on an HDD.
func (g gauge) presentRate() float64 {
	rate := g.use.current(g.now)
	levels := g.level.Finest().Last(10 * time.Minute).Trimmed()
	if len(levels.Values) < 2 {
		return rate
	}
	first, last := levels.Values[0], levels.Values[len(levels.Values)-1]
	implied := g.bucket.Refill + (first-last)*g.bucket.Capacity/(levels.Length()-levels.Period).Seconds()
	if staysEmpty := first <= emptyShare && last <= first; staysEmpty && !(rate >= implied) {
		return implied
	}
	if math.IsNaN(rate) && first > last {
		return implied
	}
	return rate
}

// timesEmpty is 1 where the load pushed against an empty bucket. It has no datapoints if the bucket was never empty.
func (g gauge) timesEmpty() resource.Series {
	if !slices.ContainsFunc(g.level.History.Values, func(share float64) bool { return share <= emptyShare }) {
		return resource.Series{}
	}
	use, pressing := g.level.History.Beside(g.use.History), g.bucket.Refill*pressedShare
	return flags(g.level.History, func(i int, share float64) bool {
		return share <= emptyShare && use[i] >= pressing
	})
}

// recoveredFrom reports whether an earlier burst took the bucket about this low and ended by itself.
func (g gauge) recoveredFrom(share float64) bool {
	lowest, recovered := EarlierLow(g.level.History)
	return recovered && share >= lowest-min(0.05, lowest/2)
}

// EarlierLow is the lowest share to which earlier bursts took a bucket. It reports whether there was such a burst, and
// all of them ended by themselves with some left.
func EarlierLow(shares resource.Series) (lowest float64, recovered bool) {
	levels := slices.DeleteFunc(slices.Clone(shares.Values), math.IsNaN)
	if len(levels) == 0 {
		return 0, false
	}
	// Leave out the first filling of a new bucket, and the present burst.
	high := atLeast(0.8 * slices.Max(levels))
	levels = levels[slices.IndexFunc(levels, high):]
	for !high(levels[len(levels)-1]) {
		levels = levels[:len(levels)-1]
	}
	lowest = slices.Min(levels)
	return lowest, !high(lowest) && lowest > 4*emptyShare
}

// deficit reports whether the load's daily or weekly cycle spends more than it earns and so empties the bucket,
// however high the level still is. It returns that cycle and the time left.
func (g gauge) deficit(share float64) (cycle resource.Series, left time.Duration, empties bool) {
	days := min(int(g.use.History.Length()/resource.Day), 7)
	cycle = g.use.History.Last(time.Duration(days) * resource.Day)
	if days == 0 || cycle.Covered() < cycle.Length()*3/4 {
		return cycle, 0, false
	}
	overspends := func(s resource.Series) bool { return s.Mean() > g.bucket.Refill*1.01 }
	if !overspends(cycle) || (days < 7 && !overspends(cycle.Last(resource.Day))) {
		return cycle, 0, false
	}
	horizon := deficitHorizon
	if days == 1 {
		horizon = 2 * resource.Day // one day may be a one-off
	}
	uncapped, load, level := g.bucket, cycle.Load(), share*g.bucket.Capacity
	uncapped.Peak = math.Inf(1)
	for elapsed := time.Duration(0); elapsed < horizon; elapsed += load.Duration() {
		outcome := uncapped.Replay(level, load)
		if left := elapsed + outcome.FirstThrottle; outcome.Throttled > 0 && left <= horizon {
			return cycle, left, true
		}
		level = outcome.Level
	}
	return cycle, 0, false
}
