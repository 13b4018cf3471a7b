package backtest

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
)

const (
	smallIOBytes = 16 << 10

	// A batch job is running while it asks for busyShare of its peak, and through pauses shorter than runGap.
	busyShare = 0.25
	runGap    = 15 * time.Minute
)

// workload is every demand on one clock, in vCPUs, requests and bytes per second.
type workload struct {
	start                          time.Time
	length                         time.Duration
	cpu, io, networkIn, networkOut replay.Demand
	// runs are the stretches in which a batch job asks for work.
	runs replay.Intervals
}

func (in Input) demands() []Demand {
	all := []Demand{in.CPU, in.IOPS, in.Throughput, in.NetworkIn, in.NetworkOut}
	return slices.DeleteFunc(all, func(d Demand) bool { return !d.known() })
}

func newWorkload(in Input) *workload {
	demands := in.demands()
	first := slices.MinFunc(demands, func(a, b Demand) int { return a.Points[0].At.Compare(b.Points[0].At) })
	start := first.Points[0].At
	end := slices.MaxFunc(demands, func(a, b Demand) int { return a.End.Compare(b.End) }).End
	w := &workload{start: start, length: end.Sub(start)}
	plain := func(d Demand, factor float64) replay.Demand {
		return w.sample(in.Queued, func(t time.Time) (float64, float64) { return d.at(t) * factor, 0 }, d)
	}
	w.cpu = plain(in.CPU, float64(in.Type.VCPUs))
	w.networkIn, w.networkOut = plain(in.NetworkIn, 1), plain(in.NetworkOut, 1)
	size := in.ioBytes()
	w.io = w.sample(in.Queued, func(t time.Time) (float64, float64) {
		iops, bytes := in.IOPS.at(t), in.Throughput.at(t)
		if iops > 0 && bytes > 0 {
			return iops, bytes / iops
		}
		return max(iops, bytes/size), size
	}, in.IOPS, in.Throughput)
	if in.Queued {
		w.evenOutIO()
		w.findRuns()
	}
	return w
}

// ioBytes is the size of a request wherever the series do not give it.
func (in Input) ioBytes() float64 {
	switch {
	case in.IOKiB > 0:
		return in.IOKiB * 1024
	case in.Volume.Type.HDD():
		return catalog.HDDIOBytes
	case in.Throughput.known():
		return catalog.SSDIOBytes
	}
	return smallIOBytes
}

// sample makes a span for each stretch in which none of the demands changes. It is empty if all are unknown.
func (w *workload) sample(queued bool, at func(time.Time) (rate, ioBytes float64), demands ...Demand) replay.Demand {
	var times []time.Time
	for _, d := range demands {
		times = slices.Grow(times, len(d.Points)+3)
		for _, point := range d.Points {
			times = append(times, point.At)
		}
		if d.known() {
			times = append(times, w.start, d.End, w.start.Add(w.length))
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	times = slices.CompactFunc(times, time.Time.Equal)
	sampled := replay.Demand{Queued: queued}
	sampled.Load = slices.Grow(sampled.Load, len(times))
	sampled.RequestBytes = slices.Grow(sampled.RequestBytes, len(times))
	for i := 1; i < len(times); i++ {
		rate, size := at(times[i-1])
		sampled.Load = append(sampled.Load, bucket.Span{Duration: times[i].Sub(times[i-1]), Rate: rate})
		sampled.RequestBytes = append(sampled.RequestBytes, size)
	}
	return sampled
}

// evenOutIO gives all requests the mean size, since a backlog mixes them.
func (w *workload) evenOutIO() {
	var bytes float64
	for i, s := range w.io.Load {
		bytes += s.Rate * w.io.RequestBytes[i] * s.Duration.Seconds()
	}
	if requests := w.io.Total(); requests > 0 {
		w.io.RequestBytes = slices.Repeat([]float64{bytes / requests}, len(w.io.Load))
	}
}

// findRuns goes by the demand that is busy for the least time, since a flat one says nothing of when the job runs.
func (w *workload) findRuns() {
	for _, demand := range []replay.Demand{w.cpu, w.io, w.networkIn, w.networkOut} {
		threshold := demand.Peak() * busyShare
		busy := replay.Busy(demand.Load, func(rate float64) bool { return rate > threshold }).Merged(runGap)
		if len(busy) > 0 && (w.runs == nil || busy.Total() < w.runs.Total()) {
			w.runs = busy
		}
	}
}
