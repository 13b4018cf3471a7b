package diagnose

import (
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// A fix that takes hours, as a volume's does, has to begin while the bucket is still nearly full. So much less has
// been seen of the burst by then that it needs more care than a low balance.
const (
	// sustainedSpan is how long a drain must have gone on, so that a boot or a short job starts no change.
	sustainedSpan = 10 * time.Minute
	// lullShare of the baseline is the rate below which a drain has paused, and is not just uneven.
	lullShare = 0.75
	// A burst is unusual once it has spent deeperBurst times as much as the deepest one that recovered.
	deeperBurst = 1.25
	// leastDip is the share of a bucket below which a fall or a rise is noise.
	leastDip = 0.05
	// A fix's duration is an upper estimate, so a head start is worth having down to hopefulShare of it.
	hopefulShare = 0.25
)

// earliestShare is the highest level at which a fix may begin. It is what a bucket that only just outlasts the fix
// and the lead has left after sustainedSpan.
func earliestShare(lead, takes time.Duration) float64 {
	if takes == 0 {
		return mostAlarmShare
	}
	return min(max(1-sustainedSpan.Seconds()/(lead+takes).Seconds(), mostAlarmShare), nearlyFull)
}

// fixIsDue reports whether the fix has to begin now, if it is to land before the bucket empties.
func (g gauge) fixIsDue(share, rate float64) bool {
	if g.takes == 0 {
		return false
	}
	use := g.use.Finest()
	span := max(sustainedSpan, 4*use.Period) // a short burst can show in three coarse datapoints
	if !mostly(use, span, 1, atLeast(g.bucket.Refill*lullShare)) {
		return false
	}
	wait, drains := g.untilFixIsDue(share, min(rate, use.Last(span).Mean()))
	return drains && wait <= 0
}

// untilFixIsDue is how long a rate can go on before the fix has to begin. It reports false if that drains nothing.
func (g gauge) untilFixIsDue(share, rate float64) (time.Duration, bool) {
	fromFull, drains := g.bucket.TimeToEmpty(g.bucket.Capacity, rate)
	if !drains || fromFull <= 0 {
		return 0, false
	}
	due := min((g.lead+g.takes).Seconds()/fromFull.Seconds(), earliestShare(g.lead, g.takes), g.unusualShare())
	if fromFull.Seconds() < g.takes.Seconds()*hopefulShare { // it lands late anyway, so the burst gets time to end
		due = min(due, mostAlarmShare)
	}
	return time.Duration((share - due) * float64(fromFull)), true
}

// unusualShare is the level below which a burst has gone clearly deeper than the earlier ones, if all those recovered.
func (g gauge) unusualShare() float64 {
	levels := slices.DeleteFunc(slices.Clone(g.level.History.Values), math.IsNaN)
	if len(levels) == 0 {
		return 1
	}
	levels = levels[slices.IndexFunc(levels, atLeast(0.8*slices.Max(levels))):] // not the first filling of a new bucket
	lowest, highestSince := 1.0, 0.0
	for _, level := range slices.Backward(levels) {
		highestSince = max(highestSince, level)
		if highestSince-level >= leastDip {
			lowest = min(lowest, level)
		}
	}
	if lowest == 1 || lowest <= 4*emptyShare {
		return 1
	}
	return min(1-(1-lowest)*deeperBurst, lowest-leastDip)
}

// beforeFix shortens a wait so that a drain at a rate is seen when its fix is due, but to no less than floor.
func (g gauge) beforeFix(wait time.Duration, share, rate float64, floor time.Duration) time.Duration {
	if g.takes == 0 {
		return wait
	}
	if until, drains := g.untilFixIsDue(share, rate); drains {
		return min(wait, max(until, floor))
	}
	return wait
}

func (g gauge) noteFix(r *Reading) {
	if g.takes > 0 {
		r.note("a change can take %s to have its full effect", resource.Span(g.takes))
	}
}
