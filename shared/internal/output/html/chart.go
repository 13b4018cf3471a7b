package html

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-analyze/charts/chartdraw"
	"github.com/go-analyze/charts/chartdraw/drawing"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	chartWidth, chartHeight = 540, 200
	badgeRadius             = 9
)

// plot is the same in every chart, so that charts of the same times line up.
var plot = chartdraw.Box{Left: 56, Right: chartWidth - 8, Top: 24, Bottom: chartHeight - 28, IsSet: true}

// Chart is lines over time.
type Chart struct {
	Title, Unit string

	per, leastTop    float64
	from, until, now time.Time
	lines            []Line
	moments          []Moment
	// own marks the application's own metric.
	own bool
}

func (c Chart) covers(t time.Time) bool { return !t.Before(c.from) && !t.After(c.until) }

func (c Chart) shows(p resource.Point) bool {
	return c.covers(p.At) && !math.IsNaN(p.Value) && !math.IsInf(p.Value, 0)
}

// Legend has one line of each role.
func (c Chart) Legend() []Line {
	return slices.CompactFunc(slices.Clone(c.lines), func(a, b Line) bool { return a.Role == b.Role })
}

// SVG draws the chart. Its looks come from the page's style sheet, by class.
func (c Chart) SVG() (string, error) {
	r := chartdraw.SVG(chartWidth, chartHeight)
	var runs []chartdraw.ContinuousSeries
	top := c.leastTop
	for _, line := range c.lines {
		for _, run := range c.runs(line) {
			runs = append(runs, run)
			top = max(top, slices.Max(run.YValues))
		}
	}
	values := valueTicks(top)
	if strings.HasPrefix(c.Unit, "%") {
		for i := range values {
			values[i].Label += "%"
		}
	}
	x := &chartdraw.ContinuousRange{Min: 0, Max: c.seconds(c.until), Domain: plot.Width()}
	y := &chartdraw.ContinuousRange{Min: 0, Max: values[len(values)-1].Value, Domain: plot.Height()}

	hidden := chartdraw.Hidden()
	xAxis := chartdraw.XAxis{GridMajorStyle: hidden, GridMinorStyle: hidden}
	xAxis.Render(r, plot, x, styled("axis"), c.timeTicks())
	yAxis := chartdraw.YAxis{
		AxisType:       chartdraw.YAxisSecondary,
		Zero:           chartdraw.GridLine{Style: hidden},
		GridMajorStyle: hidden,
		GridMinorStyle: hidden,
	}
	yAxis.Render(r, plot, y, styled("axis"), values)
	for _, tick := range values[1:] {
		r.SetClassName("grid")
		chartdraw.GridLine{Value: tick.Value}.Render(r, plot, y, false, styled("grid"))
	}
	for _, run := range runs {
		chartdraw.Draw.LineSeries(r, plot, x, y, run.Style, run)
	}
	c.mark(r, x)

	var svg strings.Builder
	err := r.Save(&svg)
	return svg.String(), err
}

// styled sets a colour and a width only because the library draws nothing without them.
func styled(class string) chartdraw.Style {
	style := chartdraw.Style{
		ClassName: class, StrokeColor: drawing.ColorBlack, StrokeWidth: 1,
		FontStyle: chartdraw.FontStyle{Font: chartdraw.GetDefaultFont(), FontSize: 9.5},
	}
	if class == string(Wanted) || class == string(Met) {
		style.FillColor = drawing.ColorBlack
	}
	return style
}

func (c Chart) seconds(t time.Time) float64 { return t.Sub(c.from).Seconds() }

// mark draws the present, and a numbered badge for each moment. Badges that would overlap move to the right.
func (c Chart) mark(r chartdraw.Renderer, x chartdraw.Range) {
	rule := func(class string, t time.Time) int {
		r.SetClassName(class)
		chartdraw.GridLine{Value: c.seconds(t)}.Render(r, plot, x, true, styled(class))
		return plot.Left + x.Translate(c.seconds(t))
	}
	free := 0
	for i, moment := range c.moments {
		if !c.covers(moment.At) {
			continue
		}
		at := max(rule("moment", moment.At), free)
		r.Circle(badgeRadius, at, plot.Top-badgeRadius-2)
		r.Fill()
		chartdraw.Draw.Text(r, strconv.Itoa(i+1), at, plot.Top-badgeRadius+2, styled("moment"))
		free = at + 2*badgeRadius + 1
	}
	if c.covers(c.now) && c.now.Before(c.until) {
		chartdraw.Draw.Text(r, "now", max(rule("now", c.now), free+badgeRadius), plot.Top-6, styled("now"))
	}
}

// runs breaks a line at its gaps. Of the points in one column of pixels it keeps the first, the last and the
// extremes, so that a year of minutes makes a small page and loses no spike.
func (c Chart) runs(line Line) []chartdraw.ContinuousSeries {
	var runs []chartdraw.ContinuousSeries
	column := func(p resource.Point) int { return int(c.seconds(p.At) / c.seconds(c.until) * float64(plot.Width())) }
	joined := false
	for rest := line.Points; len(rest) > 0; {
		n := 1
		for n < len(rest) && column(rest[n]) == column(rest[0]) {
			n++
		}
		kept := outline(slices.DeleteFunc(slices.Clone(rest[:n]), func(p resource.Point) bool { return !c.shows(p) }))
		if len(kept) > 0 && !joined {
			runs = append(runs, chartdraw.ContinuousSeries{Style: styled(string(line.Role))})
		}
		for _, p := range kept {
			run := &runs[len(runs)-1]
			run.XValues = append(run.XValues, c.seconds(p.At))
			run.YValues = append(run.YValues, max(p.Value/c.per, 0))
		}
		joined = c.shows(rest[n-1]) || (n > 2 && len(kept) > 0)
		rest = rest[n:]
	}
	return runs
}

func outline(points []resource.Point) []resource.Point {
	var lowest, highest int
	for i, p := range points {
		if p.Value < points[lowest].Value {
			lowest = i
		}
		if p.Value > points[highest].Value {
			highest = i
		}
	}
	var kept []resource.Point
	for i, p := range points {
		if i == 0 || i == lowest || i == highest || i == len(points)-1 {
			kept = append(kept, p)
		}
	}
	return kept
}
