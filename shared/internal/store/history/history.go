// Package history keeps each subject's five-minute series in the ledger's table, so that a look asks CloudWatch only
// for what is new. It is a cache: whatever it lacks or cannot trust is read from CloudWatch.
package history

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/metrics"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

const (
	// settlesAfter is how late a datapoint may arrive or change. Newer ones are never kept.
	settlesAfter = 3 * time.Hour
	// silenceSettlesAfter is the same for a series that has stopped, since one that was cut off may yet catch up.
	silenceSettlesAfter = resource.Day
)

// reaches sort series into requests by how far back they have to be read, so that one which lags far behind does not
// have all the others read again. The first takes in a daily look.
var reaches = []time.Duration{30 * time.Hour, 4 * resource.Day}

// Source reads series from CloudWatch.
type Source interface {
	Fetch(ctx context.Context, probes []resource.Probe, from, until time.Time, period time.Duration) []metrics.Fetched
}

// Reader reads five-minute series through the history.
type Reader struct {
	Source Source
	Table  ledger.Store
	Log    *slog.Logger
}

// Request is the series that one subject needs.
type Request struct {
	Subject resource.ID
	Probes  []resource.Probe
}

// Partition is where the table has a subject's history.
func Partition(subject resource.ID) string { return "history/" + string(subject) }

// ReadEach returns what metrics.Reader.ReadEach would for the requests' probes, one request after another. The errors
// are CloudWatch's alone.
func (r Reader) ReadEach(ctx context.Context, requests []Request, from, now time.Time) ([]resource.Series, []error) {
	window := span{periodOf(from), periodOf(now)}
	subjects := r.load(ctx, requests, window)
	var all []*track
	for _, s := range subjects {
		all = append(all, s.tracks...)
	}
	r.fetch(ctx, all, window)
	r.keep(ctx, subjects, window)

	series, errs := make([]resource.Series, len(all)), make([]error, len(all))
	for i, t := range all {
		series[i], errs[i] = t.Series, t.Err
	}
	return series, errs
}

// fetch completes each track from CloudWatch. Every series is asked for once, since that is what is billed.
func (r Reader) fetch(ctx context.Context, tracks []*track, window span) {
	byReach := make([][]*track, len(reaches)+1)
	for _, t := range tracks {
		reach, _ := slices.BinarySearch(reaches, window.until.start().Sub(t.keptUntil.start()))
		byReach[reach] = append(byReach[reach], t)
	}
	for _, group := range byReach {
		if len(group) == 0 {
			continue
		}
		from := slices.MinFunc(group, func(a, b *track) int { return cmp.Compare(a.keptUntil, b.keptUntil) }).keptUntil
		probes := make([]resource.Probe, len(group))
		for i, t := range group {
			probes[i] = t.probe
		}
		for i, fresh := range r.Source.Fetch(ctx, probes, from.start(), window.until.start(), resource.BasicPeriod) {
			group[i].join(span{window.from, from}, fresh)
		}
	}
}

// track is one series on its way through a read.
type track struct {
	probe resource.Probe
	name  string
	// base and tail are the stored segments. The tail goes on from where a base ended.
	base, tail segment
	// baseUntil is how far the base covers the window from its start, and keptUntil how far both do.
	baseUntil, keptUntil period
	// Fetched is the whole series, once it has been joined.
	metrics.Fetched
}

// reachOf is how far segments cover a window from its start, without a hole.
func reachOf(window span, segments ...segment) period {
	until := window.from
	for _, s := range segments {
		// One that claims what has not settled was written by a clock that is ahead of this one.
		if s.covers.from <= until && s.covers.until <= window.until-periodsIn(settlesAfter) {
			until = max(until, s.covers.until)
		}
	}
	return until
}

// join puts the stored values of a span before the fresh ones.
func (t *track) join(stored span, fresh metrics.Fetched) {
	t.Fetched = fresh
	baseUntil := min(t.baseUntil, stored.until)
	fromBase := t.base.filled.within(span{stored.from, baseUntil})
	fromTail := t.tail.filled.within(span{baseUntil, stored.until})
	if !fresh.Whole || fromBase.with(fromTail).empty() {
		return
	}
	latest := spanOf(fresh.Series)
	whole := fromBase.with(fromTail).with(latest)
	series := resource.EmptySeries(whole.from.start(), whole.until.start(), resource.BasicPeriod)
	t.base.copyTo(series.Values, whole.from, fromBase)
	t.tail.copyTo(series.Values, whole.from, fromTail)
	if !latest.empty() {
		copy(series.Values[latest.from-whole.from:], fresh.Series.Values)
	}
	if t.Series = series.Trimmed(); len(t.Series.Values) == 0 {
		t.Series = resource.Series{}
	}
}

// settledUntil is how far the joined series can no longer change.
func (t *track) settledUntil(window span) period {
	heardUntil := max(spanOf(t.Series).until, window.until-periodsIn(silenceSettlesAfter))
	return min(heardUntil, window.until-periodsIn(settlesAfter))
}
