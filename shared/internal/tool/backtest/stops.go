package backtest

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Gaps says what a time with no samples means.
type Gaps string

// The meanings. Empty is Hold.
const (
	// Hold keeps the value before the gap.
	Hold Gaps = "hold"
	// Stopped means that the instance was stopped, wherever none of its series has samples.
	Stopped Gaps = "stopped"
)

// creditsKeptFor is how long a stopped T3, T3a or T4g keeps its balance. A T2 loses it at once.
const creditsKeptFor = 7 * resource.Day

// stretch is a time in which a series has a sample at every step.
type stretch struct{ from, until time.Time }

// stretchesOf breaks a series wherever a sample is missing. Half a step allows for a clock that jitters.
func stretchesOf(points []resource.Point, step time.Duration) []stretch {
	var all []stretch
	for _, point := range points {
		if last := len(all) - 1; last >= 0 && point.At.Sub(all[last].until) <= step/2 {
			all[last].until = point.At.Add(step)
		} else {
			all = append(all, stretch{point.At, point.At.Add(step)})
		}
	}
	return all
}

// findStops takes the times in which none of the demands was recorded.
func (w *workload) findStops(demands []Demand) {
	var recorded []stretch
	for _, d := range demands {
		recorded = append(recorded, d.recorded...)
	}
	slices.SortFunc(recorded, func(a, b stretch) int { return a.from.Compare(b.from) })
	var reached time.Duration
	for _, s := range recorded {
		if from := s.from.Sub(w.start); from > reached {
			w.stops = append(w.stops, replay.Interval{From: reached, Until: from})
		}
		reached = max(reached, s.until.Sub(w.start))
	}
}

func (w *workload) stoppedAt(t time.Time) bool {
	at := t.Sub(w.start)
	next, _ := slices.BinarySearchFunc(w.stops, at, func(stop replay.Interval, at time.Duration) int {
		if stop.Until <= at {
			return -1
		}
		return 1
	})
	return next < len(w.stops) && w.stops[next].From <= at
}

// runningShare is the part of the time that is paid for. An instance is not stopped while its work still waits.
func (w *workload) runningShare(throttled replay.Intervals) resource.USD {
	stopped := w.stops.Total()
	for _, stop := range w.stops {
		for _, late := range throttled {
			stopped -= max(min(stop.Until, late.Until)-max(stop.From, late.From), 0)
		}
	}
	return resource.USD(1 - float64(stopped)/float64(w.length))
}

// restart gives a limit the level that it has after a stop of some length.
type restart func(limit *replay.Limit, stopped time.Duration)

// refill is for the buckets of volumes and EBS, which fill as they would when idle.
func refill(limit *replay.Limit, stopped time.Duration) {
	limit.Level = limit.Step(limit.Level, 0, stopped).Level
}

// startFull is for the network, whose buckets are full at every start.
func startFull(limit *replay.Limit, _ time.Duration) { limit.Level = limit.Capacity }

// creditsAfterStop earns nothing while stopped, bills any surplus, and gives a standard T2 its launch credits again.
func creditsAfterStop(
	config resource.Config, model bucket.CPU, c bucket.Credits, stopped time.Duration,
) bucket.Credits {
	after := bucket.Credits{Earned: c.Earned, Charged: c.Owed()}
	if ec2Name(config.Type).Family() == "t2" || stopped > creditsKeptFor {
		after.Earned = 0
	}
	if config.CreditMode == resource.Standard {
		after.Launch = model.LaunchCredits
	}
	return after
}

func (b *backtest) restartCPU(config resource.Config) restart {
	if config.CreditMode != resource.Standard {
		return refill
	}
	model, _ := b.creditsOf(config.Type)
	return func(limit *replay.Limit, stopped time.Duration) {
		after := creditsAfterStop(config, model, bucket.Credits{Earned: limit.Level / bucket.TokensPerCredit}, stopped)
		limit.Level, limit.Grant = after.Earned*bucket.TokensPerCredit, after.Launch*bucket.TokensPerCredit
	}
}

// run is replay.Run from one stop to the next. In a trace, each stop is one step that serves nothing.
func (w *workload) run(demand replay.Demand, after restart, limits ...replay.Limit) []replay.Outcome {
	if len(w.stops) == 0 || len(demand.Load) == 0 {
		return replay.Run(demand, limits...)
	}
	whole := make([]replay.Outcome, len(limits))
	var started time.Duration
	for n, part := range w.between(demand) {
		ended := started
		for _, span := range part.Load {
			ended += span.Duration
		}
		for i, o := range replay.Run(part, limits...) {
			if n > 0 && o.Traced {
				o.Trace = o.Trace[1:] // the stop's step has the starting level
			}
			whole[i].Limit, whole[i].Trace = o.Limit, append(whole[i].Trace, o.Trace...)
			whole[i].Empty = append(whole[i].Empty, shifted(o.Empty, started)...)
			whole[i].AtPeak = append(whole[i].AtPeak, shifted(o.AtPeak, started)...)
			for _, throttled := range slices.Concat(o.Empty, o.AtPeak) {
				ended = max(ended, started+throttled.Until)
			}
		}
		if n == len(w.stops) {
			break
		}
		started = max(ended, w.stops[n].Until)
		for i := range limits {
			limits[i] = whole[i].Limit
			if started > ended {
				after(&limits[i], started-ended)
			}
			if limits[i].Traced {
				stop := replay.Step{Duration: started - ended, Wanted: stoppedMark, Level: limits[i].Level}
				whole[i].Trace = append(whole[i].Trace, stop)
			}
		}
	}
	return whole
}

// stoppedMark is what the step of a stop wants. It is too little to show, and no load has it.
const stoppedMark = -1e-300

// between cuts a demand at the stops, whose spans it leaves out.
func (w *workload) between(demand replay.Demand) []replay.Demand {
	parts := slices.Repeat([]replay.Demand{{Queued: demand.Queued}}, len(w.stops)+1)
	var at time.Duration
	n := 0
	for i, span := range demand.Load {
		for n < len(w.stops) && at >= w.stops[n].Until {
			n++
		}
		if n == len(w.stops) || at < w.stops[n].From {
			parts[n].Load = append(parts[n].Load, span)
			parts[n].RequestBytes = append(parts[n].RequestBytes, demand.RequestBytes[i])
		}
		at += span.Duration
	}
	return parts
}

func shifted(all replay.Intervals, by time.Duration) replay.Intervals {
	moved := make(replay.Intervals, len(all))
	for i, interval := range all {
		moved[i] = replay.Interval{From: interval.From + by, Until: interval.Until + by}
	}
	return moved
}

// eachRun visits the stretches between stops in the trace of an unlimited CPU, each with the credits that it starts
// with and the stop that follows it. It returns the credits at the end.
func (b *backtest) eachRun(
	config resource.Config, trace []replay.Step, visit func(u replay.Unlimited, run, stop []replay.Step),
) bucket.Credits {
	u := b.unlimited(config)
	for {
		end := slices.IndexFunc(trace, func(step replay.Step) bool { return step.Wanted == stoppedMark })
		if end < 0 {
			visit(u, trace, nil)
			credits, _ := u.CPU.Replay(u.Start, bucket.Unlimited, replay.Outcome{Trace: trace}.Served())
			return credits
		}
		visit(u, trace[:end], trace[end:end+1])
		u.Start, _ = u.CPU.Replay(u.Start, bucket.Unlimited, replay.Outcome{Trace: trace[:end]}.Served())
		if stopped := trace[end].Duration; stopped > 0 {
			u.Start = creditsAfterStop(config, u.CPU, u.Start, stopped)
		}
		trace = trace[end+1:]
	}
}

// surplusCost is that of all that an unlimited CPU borrowed and did not earn back before a stop or the end.
func (b *backtest) surplusCost(config resource.Config, trace []replay.Step) resource.USD {
	end := b.eachRun(config, trace, func(replay.Unlimited, []replay.Step, []replay.Step) {})
	return resource.USD(b.unlimited(config).CPU.SurplusCost(end.Owed()))
}

// withBalance gives the trace of an unlimited CPU its credit balance as the level.
func (b *backtest) withBalance(config resource.Config, trace []replay.Step) (steps []replay.Step) {
	b.eachRun(config, trace, func(u replay.Unlimited, run, stop []replay.Step) {
		steps = append(steps, u.WithBalance(run)...)
		for _, step := range stop {
			steps = append(steps, replay.Step{Duration: step.Duration, Level: steps[len(steps)-1].Level})
		}
	})
	return steps
}
