package metrics

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Read reads one series for each probe, in order. Sums come back as rates per second. A series that CloudWatch could
// not give whole comes back empty.
func (r Reader) Read(
	ctx context.Context, probes []resource.Probe, from, until time.Time, period time.Duration,
) ([]resource.Series, error) {
	series, errs := r.ReadEach(ctx, probes, from, until, period)
	return series, cmp.Or(errs...)
}

// ReadEach is Read with an error for each probe.
func (r Reader) ReadEach(
	ctx context.Context, probes []resource.Probe, from, until time.Time, period time.Duration,
) ([]resource.Series, []error) {
	all, errs := make([]resource.Series, len(probes)), make([]error, len(probes))
	for i, fetched := range r.Fetch(ctx, probes, from, until, period) {
		all[i], errs[i] = fetched.Series, fetched.Err
	}
	return all, errs
}

// Fetched is one probe's series.
type Fetched struct {
	Series resource.Series
	// Whole tells a series that has no datapoint from one that CloudWatch could not give.
	Whole bool
	Err   error
}

// Fetch is ReadEach for a caller that keeps what it reads.
func (r Reader) Fetch(
	ctx context.Context, probes []resource.Probe, from, until time.Time, period time.Duration,
) []Fetched {
	over := span{from.Truncate(period), until.Truncate(period), period}
	all := make([]Fetched, len(probes))
	r.read(ctx, probes, over, func(i int, a answer) {
		all[i] = Fetched{Whole: a.whole(), Err: a.err}
		if a.whole() {
			all[i].Series = a.series(over, probes[i].Metric.Statistic)
		}
	})
	return all
}

// series is the answer from its first datapoint to its last, or the zero value if it has none.
func (a answer) series(over span, statistic resource.Statistic) resource.Series {
	// A young resource has little of the span, so room is made only from its first datapoint on.
	first := over.until.Unix()
	for _, part := range a.parts {
		for n := range part.Timestamps {
			first = min(first, part.Timestamps[n].Unix())
		}
	}
	skipped := max(time.Unix(first, 0).Sub(over.from), 0).Truncate(over.period)
	series := resource.EmptySeries(over.from.Add(skipped), over.until, over.period)
	for _, part := range a.parts {
		fill(series, part, statistic)
	}
	if series = series.Trimmed(); len(series.Values) == 0 {
		return resource.Series{}
	}
	return series
}

func fill(series resource.Series, result types.MetricDataResult, statistic resource.Statistic) {
	start, seconds := series.Start.Unix(), int64(series.Period.Seconds())
	var slot int64
	for n := range min(len(result.Timestamps), len(result.Values)) {
		value, offset := result.Values[n], result.Timestamps[n].Unix()-start
		if statistic == resource.Sum {
			value /= float64(seconds)
		}
		slot++
		if offset != slot*seconds { // nearly every datapoint follows the last, and dividing is slow
			slot = offset / seconds
		}
		if offset >= 0 && slot < int64(len(series.Values)) {
			series.Values[slot] = value
		}
	}
}

// Activity answers each threshold, in order, hour by hour from the start of the span. Silence is evidence here, so
// unlike Read it fails if CloudWatch could not give a series whole.
func (r Reader) Activity(
	ctx context.Context, thresholds []resource.Threshold, from, until time.Time,
) ([]resource.Activity, error) {
	probes := make([]resource.Probe, len(thresholds))
	for i, threshold := range thresholds {
		probes[i] = threshold.Probe
	}
	all, errs := make([]resource.Activity, len(probes)), make([]error, len(probes))
	r.read(ctx, probes, span{from, until.Truncate(time.Minute).Add(time.Minute), time.Hour}, func(i int, a answer) {
		errs[i] = a.failure(probes[i])
		a.each(func(at time.Time, value float64) {
			all[i].Hours++
			if end := at.Add(time.Hour); value >= thresholds[i].Level && end.After(all[i].BusyUntil) {
				all[i].BusyUntil = end
			}
		})
	})
	return all, cmp.Or(errs...)
}

func (a answer) failure(probe resource.Probe) error {
	if a.err != nil || a.whole() {
		return a.err
	}
	return fmt.Errorf("CloudWatch did not give %s of %s whole: its status is %q",
		probe.Metric.Name, probe.Resource, a.status)
}

// Metered is one usage metric, oldest point first. Unlike Metrics, it tells a series with no data from a failed one.
type Metered struct {
	Points []resource.Point
	Err    error
}

// Usage reads a usage metric for each probe, up to and including the period under way.
func (r Reader) Usage(
	ctx context.Context, probes []resource.Probe, from, now time.Time, period time.Duration,
) []Metered {
	all := make([]Metered, len(probes))
	r.read(ctx, probes, span{from.Truncate(period), now.Truncate(period).Add(period), period}, func(i int, a answer) {
		all[i].Err = a.failure(probes[i])
		if all[i].Err == nil {
			a.each(func(at time.Time, value float64) {
				all[i].Points = append(all[i].Points, resource.Point{At: at, Value: value})
			})
		}
	})
	return all
}
