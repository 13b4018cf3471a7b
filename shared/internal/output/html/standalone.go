package html

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

// standaloneBuckets draws the gauge behind a finding.
func (m Measurement) standaloneBuckets(f casefile.Finding, foundAt, from, until time.Time) []Bucket {
	g := m.Gauge(f.Limit)
	use, level := joined(g.Use, midPeriod), joined(g.Level, endOfPeriod)
	for i := range level {
		level[i].Value *= 100
	}
	first, found := firstValueAt(slices.Concat(use, level), until)
	if !found {
		return nil
	}
	b := Bucket{Own: g.Meter, From: latest(from, first), Until: until, Now: m.Now}
	// A gauge knows only today's rate, which for a limit that a change has lifted is the one that it had.
	sustained := resource.Point{At: b.From, Value: g.Bucket.Refill}
	if !g.Dormant {
		sustained.At = latest(b.From, m.Record(f.Resource).LastChange().At)
	}
	b.Level = []Line{{"level", Actual, level}, forecast(f, foundAt)}
	b.Rate = []Line{{"in use", Actual, use}, Sustained([]resource.Point{sustained}, until)}
	return []Bucket{b}
}

// pressedChart reports whether a chart's limits throttled the resource or had a case, or its bucket was drawn on.
func (s Simulation) pressedChart(id resource.ID, chart account.Chart) bool {
	throttled := slices.ContainsFunc(chart.Limits, func(limit settings.Limit) bool {
		return s.Run.Usage[id].ThrottledBy[limit] > 0
	})
	drawn := slices.ContainsFunc(chart.Level, func(percent float64) bool { return percent < drawnOn })
	return throttled || drawn || len(s.casesOn(id, chart)) > 0
}

func (s Simulation) casesOn(id resource.ID, chart account.Chart) []*casefile.Case {
	return slices.DeleteFunc(slices.Clone(s.Run.Casefiles), func(c *casefile.Case) bool {
		return c.Resource != id || !slices.Contains(chart.Limits, c.Limit)
	})
}

// standaloneBuckets draws those of a simulated resource's charts that are wanted.
func (s Simulation) standaloneBuckets(id resource.ID, wanted func(resource.ID, account.Chart) bool) []Bucket {
	var buckets []Bucket
	for i, chart := range s.Run.Usage[id].Charts {
		if !wanted(id, chart) {
			continue
		}
		rate := func(values []float64) []resource.Point { return points(trace(s.Run, values), midPeriod) }
		b := Bucket{Own: chart.Meter, From: s.Run.Start, Until: s.Run.End}
		level := Line{"level", Actual, points(trace(s.Run, chart.Level), endOfPeriod)}
		served := Line{"served", Actual, rate(chart.Served)}
		b.Level, b.Rate = []Line{level}, Demand(rate(chart.Demand), served.Points)
		if s.Without != nil {
			alone := s.Without.Usage[id].Charts[i]
			level.Name, served.Name = "with burstguard", "served with burstguard"
			b.Level = []Line{{"left alone", Alone, points(trace(s.Without, alone.Level), endOfPeriod)}, level}
			b.Rate = Demand(rate(chart.Demand), rate(alone.Served))
			b.Rate[0].Name = "unmet if left alone"
		}
		s.addApplication(&b, id)
		for _, c := range s.casesOn(id, chart) {
			b.Level = append(b.Level, forecast(c.Finding, c.OpenedAt))
		}
		b.Rate = append(b.Rate, served, Line{"baseline", Baseline, rate(chart.Sustained)})
		buckets = append(buckets, b)
	}
	return buckets
}
