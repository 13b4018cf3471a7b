package capture

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// batchMetrics is about how many series are read between two reports of progress.
const batchMetrics = 200

type key struct {
	id     resource.ID
	metric string
}

// readings are a batch's series, by the resources' real ids.
type readings struct {
	length int
	series map[key]samples
	// before has the datapoint of the period before the start.
	before map[key]float64
	// failed are the series that CloudWatch did not give, whose silence therefore means nothing.
	failed map[key]bool
	// young are the members of groups that the scenario runs from before their launch.
	young map[resource.ID]bool
}

// get is all gaps for a series that was not read.
func (r readings) get(id resource.ID, metric resource.Metric) samples {
	if s, read := r.series[key{id, metric.Name}]; read {
		return s
	}
	return gaps(r.length)
}

// Read reads the metrics, which AWS charges for, and completes the scenario. It fails if none can be read, since the
// whole fleet would then pass for idle.
func (c *Capture) Read(ctx context.Context) error {
	total, done, whole := c.Bill().Metrics, 0, 0
	failures := map[string][]resource.ID{}
	for rest := c.subjects; len(rest) > 0; {
		var probes []resource.Probe
		n := 0
		for ; n < len(rest) && len(probes) < batchMetrics; n++ {
			probes = append(probes, rest[n].probes...)
		}
		c.options.Progress(fmt.Sprintf("metrics %d to %d of %d", done+1, done+len(probes), total))
		r := c.fetch(ctx, probes, failures)
		if err := ctx.Err(); err != nil {
			return err
		}
		whole += len(r.before)
		for _, s := range rest[:n] {
			s.fill(r)
		}
		rest, done = rest[n:], done+len(probes)
	}
	causes := slices.Sorted(maps.Keys(failures))
	if whole == 0 && len(causes) > 0 {
		return nothingRead("no metric could be read", causes[0])
	}
	for _, cause := range causes {
		for _, id := range failures[cause] {
			c.missesLoadOf(c.names.id(id), "what could not be read counts as idle: "+cause)
		}
	}
	slices.SortStableFunc(c.out.Timeline, func(a, b scenario.Entry) int { return cmp.Compare(a.At, b.At) })
	c.thin(scenario.MaxSeriesSteps)
	return nil
}

// fetch adds the resources whose metrics it could not read to failures, by cause.
func (c *Capture) fetch(ctx context.Context, probes []resource.Probe, failures map[string][]resource.ID) readings {
	grid := resource.EmptySeries(c.from.Add(-period), c.until, period)
	r := readings{
		length: len(grid.Values) - 1, series: map[key]samples{}, before: map[key]float64{},
		failed: map[key]bool{}, young: map[resource.ID]bool{},
	}
	for i, fetched := range c.metrics.Fetch(ctx, probes, grid.Start, c.until, period) {
		k := key{probes[i].Resource, probes[i].Metric.Name}
		if !fetched.Whole {
			cause := "CloudWatch gave only a part"
			if fetched.Err != nil {
				cause = c.cause(fetched.Err)
			}
			r.failed[k], failures[cause] = true, slices.Compact(append(failures[cause], k.id))
			continue
		}
		values := grid.Beside(fetched.Series)
		r.before[k], r.series[k] = values[0], values[1:]
	}
	return r
}
