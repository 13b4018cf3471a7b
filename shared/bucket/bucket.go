// Package bucket is the token-bucket math behind EC2 CPU credits, EBS burst balance and "up to" network links.
//
// It forecasts somebody else's bucket rather than admitting requests, so a [Bucket] is an immutable value and its
// level is an argument. Results are exact for a constant demand: nothing ticks.
package bucket

import (
	"math"
	"slices"
	"time"
)

// Bucket lets a workload run at up to Peak while it holds tokens, and at Refill once it is empty. Rates are tokens
// per second. A plain ceiling is a bucket whose Refill equals its Peak.
type Bucket struct {
	Capacity float64
	Refill   float64
	Peak     float64
}

// Ceiling is a fixed limit with no burst.
func Ceiling(rate float64) Bucket { return Bucket{Refill: rate, Peak: rate} }

// Bursts reports whether the bucket can ever run dry.
func (b Bucket) Bursts() bool { return b.Capacity > 0 && b.Peak > b.Refill }

// Outcome is what a bucket made of a demand.
type Outcome struct {
	// Level is the tokens left at the end, and Lowest the fewest at any time.
	Level, Lowest float64
	// Unmet is the tokens that were asked for and not served.
	Unmet float64
	// Throttled is the time with demand unmet, whether by an empty bucket or by the peak rate.
	Throttled time.Duration
	// FirstThrottle is when that first happened. It means nothing if Throttled is zero.
	FirstThrottle time.Duration
}

// Step holds one demand for a while, starting from level. Unmet demand is dropped. A level outside the bucket is
// clamped to it, and a negative demand or duration counts as zero.
func (b Bucket) Step(level, demand float64, d time.Duration) Outcome {
	level, demand, d = b.clamp(level), max(demand, 0), max(d, 0)
	seconds := d.Seconds()
	rate := min(demand, b.Peak)
	end := level + (b.Refill-rate)*seconds
	out := Outcome{Level: b.clamp(end), Unmet: (demand-rate)*seconds + max(-end, 0)}
	out.Lowest = min(level, out.Level)
	switch {
	case demand > b.Peak:
		out.Throttled = d
	case end < 0:
		out.FirstThrottle = min(duration(level/(rate-b.Refill)), d)
		out.Throttled = d - out.FirstThrottle
	}
	return out
}

// TimeToEmpty is how long the bucket lasts under a constant demand. It reports false if it never empties.
func (b Bucket) TimeToEmpty(level, demand float64) (time.Duration, bool) {
	drain := min(demand, b.Peak) - b.Refill
	if !(drain > 0) {
		return 0, false
	}
	return duration(b.clamp(level) / drain), true
}

// TimeToFull is how long the bucket takes to fill under a constant demand. It reports false if it never does.
func (b Bucket) TimeToFull(level, demand float64) (time.Duration, bool) {
	missing, gain := b.Capacity-b.clamp(level), b.Refill-max(demand, 0)
	if missing == 0 && gain >= 0 {
		return 0, true
	}
	if !(gain > 0) {
		return 0, false
	}
	return duration(missing / gain), true
}

// TimeToServe is how long queued work takes, starting from level: at the peak while tokens last, then at the refill
// rate. It reports false if the work never ends.
func (b Bucket) TimeToServe(level, tokens float64) (time.Duration, bool) {
	if tokens <= 0 {
		return 0, true
	}
	if b.Peak <= 0 {
		return 0, false
	}
	atPeak := tokens / b.Peak
	beyondLevel := tokens - b.clamp(level)
	if beyondLevel <= 0 {
		return duration(atPeak), true
	}
	if b.Refill <= 0 {
		return 0, false
	}
	return duration(max(atPeak, beyondLevel/b.Refill)), true
}

// Replay runs a load through the bucket, starting from level.
func (b Bucket) Replay(level float64, load Load) Outcome {
	level = b.clamp(level)
	total := Outcome{Level: level, Lowest: level}
	var elapsed time.Duration
	for _, span := range load {
		step := b.Step(total.Level, span.Rate, span.Duration)
		if total.Throttled == 0 && step.Throttled > 0 {
			total.FirstThrottle = elapsed + step.FirstThrottle
		}
		total.Level, total.Lowest = step.Level, min(total.Lowest, step.Lowest)
		total.Unmet += step.Unmet
		total.Throttled += step.Throttled
		elapsed += span.Duration
	}
	return total
}

// SustainableRefill is the lowest refill rate at which a bucket of this capacity, starting full, could carry the
// load over and over without running dry. The peak rate plays no part.
func (b Bucket) SustainableRefill(load Load) float64 {
	low, high := load.Mean(), load.Peak()
	// Two passes, because the worst stretch may straddle the end of one repeat and the start of the next.
	twice := slices.Repeat(load, 2)
	for range 50 {
		trial := Bucket{Capacity: b.Capacity, Refill: (low + high) / 2, Peak: math.Inf(1)}
		if trial.Replay(b.Capacity, twice).Unmet > 0 {
			low = trial.Refill
		} else {
			high = trial.Refill
		}
	}
	return high
}

func (b Bucket) clamp(level float64) float64 { return min(max(level, 0), b.Capacity) }

// duration saturates, because a slow drain can outlast the 292 years that a time.Duration holds.
func duration(seconds float64) time.Duration {
	if seconds >= math.MaxInt64/1e9 {
		return math.MaxInt64
	}
	return time.Duration(math.Round(seconds * 1e9))
}
