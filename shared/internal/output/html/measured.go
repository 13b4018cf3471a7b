package html

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Measurement is a live resource's metrics, and what was read from them.
type Measurement struct {
	diagnose.Observation
	diagnose.Diagnosis
	// Applications are the resources' own metrics, where they are named and have been read.
	Applications map[resource.ID]*diagnose.Application
}

// Finding draws a limit as it stands, far enough back to show why and far enough ahead to show it run out.
func (m Measurement) Finding(f casefile.Finding) []Bucket {
	back, until := diagnose.HistorySpan, m.Now
	switch {
	case f.EmptyAt.After(m.Now):
		left := f.EmptyAt.Sub(m.Now)
		back = min(max(6*left, 6*time.Hour), back)
		until = f.EmptyAt.Add(left / 4)
	case f.Status == casefile.Throttled:
		back = 2 * resource.Day
	}
	buckets := m.buckets(f, m.Now, m.Now.Add(-back), until)
	for i := range buckets {
		buckets[i].Application = m.Applications[f.Resource]
	}
	return buckets
}

// Case draws the limit behind a case from a day before it opened until a day after its last move, with the forecast
// that it was opened on.
func (m Measurement) Case(c *casefile.Case) []Bucket {
	until := c.EnteredAt().Add(resource.Day)
	if c.State.Open() || until.After(m.Now) {
		until = m.Now
	}
	if c.Finding.EmptyAt.After(until) {
		until = c.Finding.EmptyAt
	}
	return m.buckets(c.Finding, c.OpenedAt, c.OpenedAt.Add(-resource.Day), until)
}

var balances = map[Meter]resource.Metric{
	CPU: resource.CreditBalance, InstanceIOPS: resource.EBSIOBalance, InstanceBytes: resource.EBSByteBalance,
	VolumeIOPS: resource.BurstBalance, VolumeBytes: resource.BurstBalance,
}

// Lacks lists the balance metrics behind a finding that the diagnosis no longer reads, as when a fix has removed the
// bucket.
func (m Measurement) Lacks(f casefile.Finding) []resource.Probe {
	if m.Standalone != nil { // its gauges include the dormant ones
		return nil
	}
	var probes []resource.Probe
	for _, meter := range metersOf(f.Limit, m.Config(f.Resource)) {
		metric, reported := balances[meter]
		signal := m.Signals[diagnose.SignalKey{Resource: f.Resource, Metric: metric}]
		if reported && f.LevelPct != nil && signal.Empty() {
			probes = append(probes, resource.Probe{Resource: f.Resource, Metric: metric})
		}
	}
	return probes
}

// Changes are those that burstguard has made to a resource lately.
func (m Measurement) Changes(id resource.ID) []Moment {
	var moments []Moment
	for _, change := range m.Record(id).Changes {
		if m.Now.Sub(change.At) < diagnose.HistorySpan {
			what := fmt.Sprintf("Changed from %s to %s.", change.Before, change.After)
			moments = append(moments, Moment{change.At, what})
		}
	}
	return moments
}

func (m Measurement) buckets(f casefile.Finding, foundAt, from, until time.Time) []Bucket {
	if m.Standalone != nil {
		return m.standaloneBuckets(f, foundAt, from, until)
	}
	if !slices.Contains(m.Resources(), f.Resource) || (m.Instance == nil && f.Resource.Kind() != resource.KindVolume) {
		return nil
	}
	var buckets []Bucket
	for _, meter := range metersOf(f.Limit, m.configAt(f.Resource, foundAt)) {
		use, level := m.signals(f.Resource, meter)
		first, found := firstValueAt(slices.Concat(use, level), until)
		if !found {
			continue
		}
		b := Bucket{Meter: meter, From: latest(from, first), Until: until, Now: m.Now}
		if meter == CPU {
			b.Type, b.VCPUs = m.Instance.Type, m.VCPUs()
		}
		b.Level = []Line{{"level", Actual, level}, forecast(f, foundAt)}
		b.Rate = []Line{{"in use", Actual, use}, m.baseline(f, b)}
		buckets = append(buckets, b)
	}
	return buckets
}

// firstValueAt is the time of the first point that has a value and is not after until.
func firstValueAt(points []resource.Point, until time.Time) (time.Time, bool) {
	for _, p := range points {
		if !math.IsNaN(p.Value) && !p.At.After(until) {
			return p.At, true
		}
	}
	return time.Time{}, false
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (m Measurement) signals(id resource.ID, meter Meter) (use, level []resource.Point) {
	level = joined(m.Signals[diagnose.SignalKey{Resource: id, Metric: balances[meter]}], endOfPeriod)
	switch meter {
	case CPU:
		credits := m.CreditBalance()
		shares := credits.Map(func(i int, balance float64) float64 {
			return 100 * balance * bucket.TokensPerCredit / CPU.limit(m.configAt(id, credits.TimeOf(i))).Capacity
		})
		return joined(m.CPU(), midPeriod), points(shares, endOfPeriod)
	case InstanceIOPS:
		return joined(m.EBSIOPS(), midPeriod), level
	case InstanceBytes:
		return joined(m.EBSBytes(), midPeriod), level
	case VolumeIOPS:
		return joined(m.VolumeIOPS(id), midPeriod), level
	case VolumeBytes:
		return joined(m.VolumeBytes(id), midPeriod), level
	}
	in, out := m.Network()
	if meter == NetworkIn {
		return joined(in, midPeriod), nil
	}
	return joined(out, midPeriod), nil
}

// joined takes the one-minute series where there is one, and the five-minute series before it.
func joined(s diagnose.Signal, share float64) []resource.Point {
	recent := points(s.Recent.Trimmed(), share)
	overlaps := func(p resource.Point) bool { return len(recent) > 0 && !p.At.Before(recent[0].At) }
	earlier := slices.DeleteFunc(points(s.History, share), overlaps)
	return append(earlier, recent...)
}

// configAt is a resource's configuration at a time. It knows only of burstguard's own changes.
func (m Measurement) configAt(id resource.ID, t time.Time) resource.Config {
	for _, change := range m.Record(id).Changes {
		if change.At.After(t) {
			return change.Before
		}
	}
	return m.Config(id)
}

// baseline takes the present rate from the diagnosis, which has asked EC2 about the type.
func (m Measurement) baseline(f casefile.Finding, b Bucket) Line {
	steps := []resource.Point{{At: b.From}}
	for _, change := range m.Record(f.Resource).Changes {
		if change.At.After(b.From) && change.At.Before(b.Until) {
			steps = append(steps, resource.Point{At: change.At})
		}
	}
	reading, read := m.Of(f.Resource, f.Limit)
	for i, step := range steps {
		config := m.configAt(f.Resource, step.At)
		steps[i].Value = b.Meter.limit(config).Refill
		if read && config == m.Config(f.Resource) {
			steps[i].Value = reading.Bucket.Refill
		}
	}
	return Sustained(steps, b.Until)
}
