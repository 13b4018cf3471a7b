package backtest

import (
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/input/series"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// units gives each unit's size, and a value beyond anything that EC2 serves, which shows that the unit is wrong.
var units = map[series.Unit]struct{ size, implausible float64 }{
	series.Percent:        {size: 0.01},
	series.BytesPerPeriod: {size: 1},
	series.OpsPerPeriod:   {size: 1},
	series.Gbps:           {resource.Gbps(1).BytesPerSecond(), 1_000},
	series.Mbps:           {resource.Gbps(0.001).BytesPerSecond(), 1_000_000},
	series.MiBps:          {resource.MiBps(1).BytesPerSecond(), 50_000},
	series.BytesPerSecond: {1, resource.Gbps(1_000).BytesPerSecond()},
	series.OpsPerSecond:   {1, 1_000_000},
}

// Demand is a series in which each value holds until the next. Its values are a share of the CPU, from 0 to 1, or
// I/Os or bytes per second. The zero Demand is unknown.
type Demand struct {
	Points []resource.Point
	End    time.Time

	recorded []stretch
}

// demandOf converts points in a unit. Their usual step is the period of a sum, and how long the last value holds.
func demandOf(
	path string, points []resource.Point, unit series.Unit, gaps Gaps,
) (_ Demand, warnings []string, _ error) {
	if unit == series.Ratio {
		unit = series.Percent // as it was read
	}
	refuse := func(format string, args ...any) (Demand, []string, error) {
		return Demand{}, warnings, &series.Error{File: path, Err: fmt.Errorf(format, args...)}
	}
	warn := func(format string, args ...any) { warnings = append(warnings, path+": "+fmt.Sprintf(format, args...)) }

	first, last := points[0].At, points[len(points)-1].At
	if last.Sub(first) > replay.LongestLoad {
		return refuse("the series runs from %s to %s; check its times, or keep at most ten years",
			stamp(first), stamp(last))
	}
	step, widest := steps(points)
	if len(points) == 1 {
		warn("the one value is taken to hold for %s", resource.Span(step))
	} else if gaps != Stopped && widest > max(10*step, 6*time.Hour) {
		warn("the series has a gap of %s, through which the value before it holds", resource.Span(widest))
	}
	size, implausible := units[unit].size, units[unit].implausible
	if unit.PerPeriod() {
		size /= step.Seconds()
	}
	clamped, highest := 0, 0.0
	for i, point := range points {
		highest = max(highest, point.Value)
		switch {
		case implausible > 0 && point.Value > implausible:
			return refuse("the value at %s is %.0f, too much to be %s; name the unit with the series' unit flag",
				stamp(point.At), point.Value, unit)
		case unit == series.Percent && point.Value > 100:
			point.Value = 100
			clamped++
		}
		points[i].Value = point.Value * size
	}
	if clamped > 0 {
		warn("values over 100%% are clamped to 100 (%d of %d; the highest is %g)", clamped, len(points), highest)
	}
	return Demand{points, last.Add(step), stretchesOf(points, step)}, warnings, nil
}

func stamp(t time.Time) string { return t.Format(time.RFC3339) }

// steps returns the median and the longest time between points.
func steps(points []resource.Point) (usual, widest time.Duration) {
	if len(points) < 2 {
		return resource.BasicPeriod, 0
	}
	gaps := make([]time.Duration, len(points)-1)
	for i := range gaps {
		gaps[i] = points[i+1].At.Sub(points[i].At)
	}
	slices.Sort(gaps)
	return gaps[(len(gaps)-1)/2], gaps[len(gaps)-1]
}

func (d Demand) known() bool { return len(d.Points) > 0 }

// at is the value that holds at a time, or zero outside the series.
func (d Demand) at(t time.Time) float64 {
	i, exact := slices.BinarySearchFunc(d.Points, t, func(p resource.Point, t time.Time) int { return p.At.Compare(t) })
	if !exact {
		i--
	}
	if i < 0 || !t.Before(d.End) {
		return 0
	}
	return d.Points[i].Value
}
