package backtest

import (
	"cmp"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/catalog"
)

const (
	smallIOBytes = 16 << 10

	// A batch job is running while it asks for busyShare of its peak, and through pauses shorter than runGap.
	busyShare = 0.25
	runGap    = 15 * time.Minute
)

// span is a demand that holds for a while. For I/O the rate is in requests, each of ioBytes.
type span struct {
	bucket.Span
	ioBytes float64
}

// stream is one kind of demand over the whole replay.
type stream []span

func (s stream) load() bucket.Load {
	load := make(bucket.Load, len(s))
	for i := range s {
		load[i] = s[i].Span
	}
	return load
}

// workload is every demand on one clock, in vCPUs, requests and bytes per second.
type workload struct {
	start                          time.Time
	length                         time.Duration
	cpu, io, networkIn, networkOut stream
	// runs are the stretches in which a batch job asks for work.
	runs []interval
}

func (in Input) demands() []Demand {
	return slices.DeleteFunc([]Demand{in.CPU, in.IOPS, in.Throughput, in.NetworkIn, in.NetworkOut}, func(d Demand) bool { return !d.known() })
}

func newWorkload(in Input) *workload {
	demands := in.demands()
	start := slices.MinFunc(demands, func(a, b Demand) int { return a.Points[0].At.Compare(b.Points[0].At) }).Points[0].At
	end := slices.MaxFunc(demands, func(a, b Demand) int { return a.End.Compare(b.End) }).End
	w := &workload{start: start, length: end.Sub(start)}
	plain := func(d Demand, factor float64) stream {
		return w.sample(func(t time.Time) (float64, float64) { return d.at(t) * factor, 0 }, d)
	}
	w.cpu, w.networkIn, w.networkOut = plain(in.CPU, float64(in.Type.VCPUs)), plain(in.NetworkIn, 1), plain(in.NetworkOut, 1)
	size := in.ioBytes()
	w.io = w.sample(func(t time.Time) (float64, float64) {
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

// sample makes a span for each stretch in which none of the demands changes. It is nil if all are unknown.
func (w *workload) sample(at func(time.Time) (rate, ioBytes float64), demands ...Demand) stream {
	var times []time.Time
	for _, d := range demands {
		for _, point := range d.Points {
			times = append(times, point.At)
		}
		if d.known() {
			times = append(times, w.start, d.End, w.start.Add(w.length))
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	times = slices.CompactFunc(times, time.Time.Equal)
	var s stream
	for i := 1; i < len(times); i++ {
		rate, size := at(times[i-1])
		s = append(s, span{bucket.Span{Duration: times[i].Sub(times[i-1]), Rate: rate}, size})
	}
	return s
}

// evenOutIO gives all requests the mean size, since a backlog mixes them.
func (w *workload) evenOutIO() {
	var bytes float64
	for _, s := range w.io {
		bytes += s.Rate * s.ioBytes * s.Duration.Seconds()
	}
	if requests := w.io.load().Total(); requests > 0 {
		for i := range w.io {
			w.io[i].ioBytes = bytes / requests
		}
	}
}

// findRuns goes by the stream that is busy for the least time, since a flat one says nothing of when the job runs.
func (w *workload) findRuns() {
	for _, s := range []stream{w.cpu, w.io, w.networkIn, w.networkOut} {
		var busy []interval
		var elapsed time.Duration
		threshold := s.load().Peak() * busyShare
		for _, part := range s {
			if part.Rate > threshold {
				busy = append(busy, interval{elapsed, elapsed + part.Duration})
			}
			elapsed += part.Duration
		}
		if busy = merged(busy, runGap); len(busy) > 0 && (w.runs == nil || total(busy) < total(w.runs)) {
			w.runs = busy
		}
	}
}

// interval is a stretch of the replay, counted from its start.
type interval struct{ from, until time.Duration }

// merged sorts intervals and joins those that are no more than gap apart.
func merged(intervals []interval, gap time.Duration) []interval {
	slices.SortFunc(intervals, func(a, b interval) int { return cmp.Compare(a.from, b.from) })
	var joined []interval
	for _, next := range intervals {
		if n := len(joined) - 1; n >= 0 && next.from <= joined[n].until+gap {
			joined[n].until = max(joined[n].until, next.until)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

func total(intervals []interval) time.Duration {
	var sum time.Duration
	for _, i := range intervals {
		sum += i.until - i.from
	}
	return sum
}
