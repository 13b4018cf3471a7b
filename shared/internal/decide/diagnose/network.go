package diagnose

import (
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// A plateau at the baseline is throttling if it follows a burst of burstShare of the estimated bucket.
	burstShare = 0.25
	// estimateSpan above baseline is needed before a stop is planned on an estimated bucket alone.
	estimateSpan = 3 * time.Hour
	// flowSpan is longer than a plateau, since any traffic may pass through a flow's cap on its way.
	flowSpan = 2 * plateauSpan
)

func networkReadings(o Observation) Diagnosis {
	link, since := catalog.LimitsOfInstance(o.Type, o.Instance.Weighting).Network, o.limitsSince()
	in, out := o.Network()
	g := gauge{now: o.Now, id: o.Instance.ID, bucket: link, unit: InGbps}
	inbound, outbound := g, g
	inbound.limit, inbound.name, inbound.use = settings.NetworkIn, "inbound bandwidth", in.since(since)
	outbound.limit, outbound.name, outbound.use = settings.NetworkOut, "outbound bandwidth", out.since(since)

	var readings Diagnosis
	if link.Peak > 0 {
		readings = Diagnosis{bandwidth(o, inbound, resource.DroppedIn), bandwidth(o, outbound, resource.DroppedOut)}
		for _, direction := range []gauge{outbound, inbound} {
			if r, capped := flowCap(o, direction); capped {
				readings = append(readings, r)
				break
			}
		}
	}
	return slices.Concat(readings,
		allowance(o, settings.NetworkPackets, resource.DroppedPackets, "packets per second"),
		allowance(o, settings.NetworkConnections, resource.DroppedConnections, "tracked connections"))
}

// bandwidth reads one direction, and lets the ENA driver's counter confirm or overrule what the shape suggests.
func bandwidth(o Observation, g gauge, counter resource.Metric) Reading {
	r := g.ceiling()
	if r.Binds() {
		r.capConfidence()
	}
	if g.bucket.Bursts() && r.Status != casefile.Unknown {
		r = worse(g.link(o.Instance.StartedAt), r)
	}
	switch rising, known := o.rising(counter); {
	case rising && r.Status == casefile.Throttled:
		r.Confidence = casefile.High
		r.note("%s is rising", counter.Name)
	case rising && r.Status == casefile.Fine && r.Pressed:
		r.Lasting = g.timePressed() >= lastingSpan
		r.conclude(casefile.Throttled, casefile.High,
			"%s is held to its baseline of %s", g.name, g.unit.Format(g.bucket.Refill))
		r.note("%s is rising", counter.Name)
	case rising && r.Status == casefile.Fine:
		r.conclude(casefile.Throttled, casefile.Low,
			"%s averages %s, but bursts too short for CloudWatch to show pass the allowance",
			g.name, g.unit.Format(g.use.current(g.now)))
		r.note("%s is rising", counter.Name)
	case known && !rising && r.Status == casefile.Throttled:
		r.Evidence, r.AgainInAlarm, r.HeldAt = nil, time.Hour, time.Time{}
		r.conclude(casefile.Fine, casefile.High,
			"%s is flat, but %s is not rising, so that is all the demand", g.name, counter.Name)
	}
	return r
}

// link reads a bucket whose level AWS does not report, from the shape of the traffic.
func (g gauge) link(fullAt time.Time) Reading {
	r, baseline := g.reading(), g.bucket.Refill
	past := g.replayLink()
	rate := g.use.current(g.now)
	flat := mostly(g.use.Finest(), plateauSpan, 0.8, around(baseline))
	r.Wanted = wanted(g.use, g.bucket)
	r.Pressed = rate >= baseline*pressedShare
	r.Estimated = true
	before, lasting := g.recurrence(past.held, lastingSpan)
	r.Lasting, r.Held, r.HeldAt = lasting, past.held, lastHeld(past.held)
	percent := math.Round(max(1-past.debt/past.capacity, 0) * 100)
	r.LevelPct = &percent
	burstPredatesMetrics := g.use.History.Start.Sub(fullAt) > time.Hour &&
		g.use.History.Length() > HistorySpan-resource.Day

	switch {
	case flat && past.debt >= g.bucket.Capacity*burstShare:
		*r.LevelPct, r.Estimated = 0, false
		r.Lasting = lasting || g.timePressed() >= lastingSpan
		r.conclude(casefile.Throttled, casefile.High,
			"%s burst to %s, then fell to its baseline of %s and stayed there",
			g.name, g.unit.Format(r.Wanted), g.unit.Format(baseline))
	case flat && past.flatThroughout && burstPredatesMetrics:
		r.conclude(casefile.Throttled, casefile.Low,
			"%s has been flat at its baseline of %s for as long as the metrics go back",
			g.name, g.unit.Format(baseline))
	case flat:
		r.AgainInAlarm = time.Hour
		r.conclude(casefile.Fine, casefile.Medium,
			"%s is flat near its baseline of %s, but no burst came first, so that is the demand",
			g.name, g.unit.Format(baseline))
	case before != "":
		r.conclude(casefile.WillThrottle, casefile.Medium,
			"%s burst and was then held to its baseline of %s %s", g.name, g.unit.Format(baseline), before)
	case rate > baseline*(1+plateauBand) && past.debt > 0:
		g.forecastLink(&r, past, rate)
	default:
		r.conclude(casefile.Fine, casefile.High,
			"%s is %s against a baseline of %s", g.name, g.unit.Format(rate), g.unit.Format(baseline))
		if rate >= baseline*nearCeiling {
			r.AgainInAlarm = time.Hour
		}
	}
	return r
}

func (g gauge) forecastLink(r *Reading, past linkHistory, rate float64) {
	estimate := g.bucket
	estimate.Capacity = past.capacity
	left, _ := estimate.TimeToEmpty(past.capacity-past.debt, rate)
	status := casefile.Draining
	if past.debt >= past.capacity*(1-lowShare) {
		status, r.Lasting = casefile.WillThrottle, g.timePressed() >= estimateSpan
	}
	r.EmptyAt = g.now.Add(min(left, deficitHorizon)).Truncate(time.Minute)
	r.Again = min(max(left/2, 2*shortestWait), slowLead)
	r.conclude(status, casefile.Medium,
		"%s is %s against a baseline of %s; the burst allowance lasts an estimated %s more",
		g.name, g.unit.Format(rate), g.unit.Format(g.bucket.Refill), resource.Span(left))
	size := time.Duration(past.capacity/g.bucket.Refill) * time.Second
	r.note("AWS publishes no size for this bucket; the estimate is %s of baseline", resource.Span(size))
}

// linkHistory is what the traffic so far says of a network bucket.
type linkHistory struct {
	// debt is how far below full the bucket is, and capacity the estimate of its size.
	debt, capacity float64
	// held is 1 where the traffic sat at the baseline after a burst.
	held           resource.Series
	flatThroughout bool
}

// replayLink raises the estimated capacity to any burst that the link is known to have carried without throttling.
func (g gauge) replayLink() linkHistory {
	h := linkHistory{capacity: g.bucket.Capacity, flatThroughout: true}
	// Most links have never been near their baseline, and so have spent nothing.
	if use := g.use.History; len(use.Values) > 0 && use.Max() < g.bucket.Refill*(1-2*plateauBand) {
		return linkHistory{capacity: g.bucket.Capacity}
	}
	atBaseline, seconds := around(g.bucket.Refill), g.use.History.Period.Seconds()
	var deepest, previous float64
	flatFor, wasHeld := 0, false
	h.held = g.use.History.Map(func(_ int, v float64) float64 {
		if math.IsNaN(v) {
			v = previous // a burst is a few datapoints long, so a lost one must not erase it
		}
		previous = v
		// A five-minute sum that lacks a minute or two reads low, but the bucket has not refilled.
		if atBaseline(v) || (flatFor > 0 && (atBaseline(v*5/4) || atBaseline(v*5/3))) {
			flatFor++
			if flatFor >= 3 && h.debt >= g.bucket.Capacity*burstShare {
				wasHeld = true
				return 1
			}
			return 0
		}
		flatFor, h.flatThroughout = 0, false
		h.debt = max(h.debt+(v-g.bucket.Refill)*seconds, 0)
		deepest = max(deepest, h.debt)
		if h.debt == 0 {
			if !wasHeld {
				h.capacity = max(h.capacity, deepest/(1-lowShare)*1.1)
			}
			deepest, wasHeld = 0, false
		}
		return 0
	})
	return h
}

// flowCap recognises a plateau at a cap that is not the instance's own, and that a larger size would not lift.
func flowCap(o Observation, g gauge) (Reading, bool) {
	if _, fresh := g.use.latest(o.Now); !fresh {
		return Reading{}, false
	}
	single := catalog.FlowCap
	switch {
	case o.Instance.ENAExpress:
		single = catalog.ExpressFlowCap
	case o.Instance.PlacementStrategy == resource.Cluster:
		single = catalog.ClusterFlowCap
	}
	gateway, highest := catalog.GatewayCap(o.Type), g.use.History.Max()
	for _, limit := range []resource.Gbps{single, gateway} {
		rate := limit.BytesPerSecond()
		// Where the baseline is the cap too, only the cap stops a link with a full bucket from ever passing it.
		neverPassed := highest >= rate*reachedShare && around(rate)(highest)
		own := rate >= g.bucket.Peak*(1-plateauBand) || (around(g.bucket.Refill)(rate) && !neverPassed)
		day := g.lastDay(g.use.History)
		spent, now := day.TimeWhere(around(rate)), mostly(g.use.Finest(), flowSpan, 0.8, around(rate))
		// Noisy or past traffic shows a cap by often meeting it and never passing it.
		if often := spent >= flowSpan && around(rate)(day.Max()); own || (!now && !often) {
			continue
		}
		g.limit = settings.NetworkFlow
		r := g.reading()
		r.Bucket.Refill, r.Bucket.Peak, r.Pressed = rate, rate, now
		r.Lasting = spent >= lastingSpan
		r.Held = plateaus(day, around(rate))
		r.HeldAt = lastHeld(r.Held)
		cause := "the most that one flow carries"
		if limit != single {
			cause = "the most that passes an internet gateway"
		} else if limit == gateway {
			cause += ", and that passes an internet gateway"
		}
		status, when := casefile.Throttled, "is"
		if !now {
			status, when = casefile.WillThrottle, "was for "+resource.Span(spent)+" of the last day"
		}
		r.conclude(status, casefile.Medium, "%s %s flat at %s, %s, although the instance can reach %s",
			g.name, when, g.unit.Format(rate), cause, g.unit.Format(g.bucket.Peak))
		return r, true
	}
	return Reading{}, false
}
