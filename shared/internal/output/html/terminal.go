package html

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

// Print draws what was measured of a bucket, each line as a row of bars.
func (b Bucket) Print(p *report.Printer) {
	const slots = 720
	if b.Now.After(b.From) && b.Now.Before(b.Until) {
		b.Until = b.Now
	}
	charts := b.Charts(nil)
	for _, c := range charts {
		for _, line := range c.lines {
			if line.Role != Actual {
				continue
			}
			values := slices.Repeat([]float64{math.NaN()}, slots)
			for slot := range values {
				values[slot] = line.at(b.From.Add(b.Until.Sub(b.From)/slots*time.Duration(slot))) / c.per
			}
			top, label := max(resource.Series{Values: values}.Max(), c.leastTop), "bucket, to 100%"
			if c.own {
				label = "app, to " + resource.Figure(top, 3)
			} else if c.leastTop == 0 {
				label = "use, to " + amount(top, c.Unit)
			}
			p.Chart(label, values, top)
		}
	}
	if len(charts) > 0 {
		p.TimeAxis(b.From, b.Until)
	}
}

// at is the line's last value up to a time, or NaN.
func (l Line) at(t time.Time) float64 {
	i, exact := slices.BinarySearchFunc(l.Points, t, func(p resource.Point, t time.Time) int { return p.At.Compare(t) })
	if !exact {
		i--
	}
	if i < 0 {
		return math.NaN()
	}
	return l.Points[i].Value
}

func amount(value float64, unit string) string {
	switch {
	case unit[0] == '%':
		return fmt.Sprintf("%.0f%% CPU", value)
	case unit == "Gbps":
		return resource.Gbps(value).Words()
	}
	return resource.Figure(value, 3) + " " + unit
}
