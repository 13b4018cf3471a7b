package backtest

import (
	"math"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/settings"
)

// slack keeps a demand that equals a limit, but for rounding, from counting as throttled.
const slack = 1 + 1e-9

// gate is one limit that a stream passes through.
type gate struct {
	bucket.Bucket
	// dry names the limit when the bucket is empty, and ceiling when the peak rate binds.
	dry, ceiling settings.Limit
	level        float64
	// grant is spent before the bucket, as T2 launch credits are.
	grant float64
	// cost is the tokens that one request of a size takes. Nil is one.
	cost func(ioBytes float64) float64
	// trail grows with each passage, unless it is nil.
	trail []passage
}

// passage is a stretch at one rate, in tokens per second, and the level at its end.
type passage struct {
	lasts                 time.Duration
	wanted, served, level float64
}

func fullGate(b bucket.Bucket, dry, ceiling settings.Limit, cost func(float64) float64) *gate {
	return &gate{Bucket: b, dry: dry, ceiling: ceiling, level: b.Capacity, cost: cost}
}

func (g *gate) tokens(ioBytes float64) float64 {
	if g.cost == nil {
		return 1
	}
	return g.cost(ioBytes)
}

// allows is the most tokens per second that the gate passes now, and the limit that says so.
func (g *gate) allows() (float64, settings.Limit) {
	switch {
	case g.Peak == 0: // AWS states no figure
		return math.Inf(1), ""
	case g.Bursts() && g.level == 0 && g.grant == 0:
		return g.Refill, g.dry
	}
	return g.Peak, g.ceiling
}

// lasts is how long a use can go on before the gate's grant or bucket runs out.
func (g *gate) lasts(use float64) (time.Duration, bool) {
	if g.grant > 0 {
		return timeToSpend(g.grant, use)
	}
	if g.level == 0 {
		return 0, false
	}
	return g.TimeToEmpty(g.level, use)
}

func (g *gate) pass(use float64, d time.Duration) {
	lasts, runsOut := g.lasts(use)
	spent := runsOut && lasts <= d
	if g.grant > 0 {
		g.level, g.grant = g.Step(g.level, 0, d).Level, max(g.grant-use*d.Seconds(), 0)
		if spent {
			g.grant = 0
		}
	} else if g.level = g.Step(g.level, use, d).Level; spent {
		g.level = 0
	}
}

func timeToSpend(tokens, rate float64) (time.Duration, bool) {
	return bucket.Bucket{Capacity: tokens, Peak: math.Inf(1)}.TimeToEmpty(tokens, rate)
}

// flow is a stream's passage through its gates. It moves from one change of rate to the next, so it is exact, and
// since the slowest gate sets the rate for all, a throttled volume spares its instance's buckets.
type flow struct {
	gates  []*gate
	queued bool

	elapsed   time.Duration
	backlog   float64
	served    bucket.Load
	throttled map[settings.Limit][]interval
}

func pour(s stream, queued bool, gates ...*gate) *flow {
	f := &flow{gates: gates, queued: queued, served: make(bucket.Load, 0, len(s)), throttled: map[settings.Limit][]interval{}}
	for _, part := range s {
		for part.Duration > 0 {
			part.Duration -= f.advance(part)
		}
	}
	for f.backlog > 0 && f.elapsed < 2*longestSeries {
		f.advance(span{bucket.Span{Duration: longestSeries}, s[len(s)-1].ioBytes})
	}
	return f
}

// advance serves a demand until it ends, a bucket empties or the backlog clears, and returns how long that was.
func (f *flow) advance(s span) time.Duration {
	rate, binding := math.Inf(1), settings.Limit("")
	for _, g := range f.gates {
		if allowed, limit := g.allows(); allowed/g.tokens(s.ioBytes) < rate {
			rate, binding = allowed/g.tokens(s.ioBytes), limit
		}
	}
	if f.backlog == 0 && s.Rate <= rate*slack {
		rate, binding = min(rate, s.Rate), ""
	}
	d := s.Duration
	for _, g := range f.gates {
		if lasts, runsOut := g.lasts(rate * g.tokens(s.ioBytes)); runsOut {
			d = min(d, lasts)
		}
	}
	if f.queued && binding != "" {
		if clears, ever := timeToSpend(f.backlog, rate-s.Rate); ever && clears <= d {
			d, f.backlog = clears, 0
		} else {
			f.backlog = max(f.backlog+(s.Rate-rate)*d.Seconds(), 0)
		}
	}
	for _, g := range f.gates {
		tokens := g.tokens(s.ioBytes)
		if g.pass(rate*tokens, d); g.trail != nil {
			g.trail = append(g.trail, passage{d, s.Rate * tokens, rate * tokens, g.level})
		}
	}
	// Rounding can leave a bucket short by a few nanoseconds at the very end of a span.
	if binding != "" && d > time.Microsecond {
		f.throttled[binding] = append(f.throttled[binding], interval{f.elapsed, f.elapsed + d})
	}
	f.served, f.elapsed = append(f.served, bucket.Span{Duration: d, Rate: rate}), f.elapsed+d
	return d
}
