package account

import (
	"maps"
	"math"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/metricstore"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

// Record is the account's own side of a service's resource: its tags, and how it has fared since the start.
type Record struct {
	ID resource.ID

	account *Account
	demands []*demand
	used    Usage
	// throttledAt is the last minute that was counted as throttled.
	throttledAt metricstore.Minute
}

// Chart traces one of a resource's rates, with a value for every TraceStep from the start.
type Chart struct {
	Meter resource.Meter
	// Limits are those that the rate meets.
	Limits []settings.Limit
	// Level is in percent, and the others in the meter's tokens per second. A value that does not apply is NaN.
	Level, Demand, Served, Sustained []float64
}

// Sample is one minute of a Chart.
type Sample struct{ Level, Demand, Served, Sustained float64 }

// NewRecord adds a resource to the account. Its charts have no values yet.
func (a *Account) NewRecord(id resource.ID, tags resource.Tags, charts ...Chart) *Record {
	a.tagsByID[id] = copyTags(tags)
	return &Record{ID: id, account: a, used: Usage{Charts: charts}}
}

// Only types of other packages implement Resource, each through the Record that it embeds.
var _ interface{ record() *Record } = (*Record)(nil)

func (r *Record) record() *Record { return r }

// Deleted reports whether a person has deleted the resource.
func (r *Record) Deleted() bool { return r.account.tagsByID[r.ID] == nil }

// Tags returns a copy of the resource's tags.
func (r *Record) Tags() resource.Tags { return copyTags(r.account.tagsByID[r.ID]) }

// OpenMetric returns a series to publish to.
func (r *Record) OpenMetric(id metricstore.ID, cadence metricstore.Cadence) *metricstore.Series {
	return r.account.metrics.Open(id, cadence)
}

// Demand plays one of a scenario's curves.
type Demand struct{ demand *demand }

// NewDemand takes the scale that turns the curve's unit into work per minute.
func (r *Record) NewDemand(name string, curve *scenario.Curve, texture scenario.Texture, scale float64) Demand {
	d := r.account.newDemand(r.ID, name, curve, texture, scale)
	r.demands = append(r.demands, &d)
	return Demand{&d}
}

// Want is a minute's new work, and whatever was waiting.
func (d Demand) Want(now metricstore.Minute) float64 { return d.demand.want(now) }

// Arrived is the new work alone, of the last call of Want.
func (d Demand) Arrived() float64 { return d.demand.arrived }

// Serve takes off the work that was done.
func (d Demand) Serve(done float64) { d.demand.Serve(done) }

func (r *Record) inHistory() bool { return r.account.minute < r.account.start }

// Charge adds to the resource's cost.
func (r *Record) Charge(amount resource.USD) {
	if !r.inHistory() {
		r.used.Cost += amount
	}
}

// Throttle notes that a limit left demand unmet in this minute.
func (r *Record) Throttle(limit settings.Limit) {
	if r.inHistory() {
		return
	}
	now := r.account.minute
	if r.used.ThrottledMinutes == 0 {
		r.used.FirstThrottle, r.used.ThrottledBy = now.Time(), map[settings.Limit]int{}
	}
	if r.throttledAt != now {
		r.throttledAt = now
		r.used.ThrottledMinutes++
	}
	r.used.ThrottledBy[limit]++
}

// Trace adds this minute to one of the resource's charts. It has to be called in every minute.
func (r *Record) Trace(chart int, s Sample) {
	if r.inHistory() {
		return
	}
	c, step := &r.used.Charts[chart], int(r.account.minute-r.account.start)/traceMinutes
	for len(c.Level) < step { // it was made during the run
		none := math.NaN()
		c.Level, c.Sustained = append(c.Level, none), append(c.Sustained, none)
		c.Demand, c.Served = append(c.Demand, none), append(c.Served, none)
	}
	if step == len(c.Level) {
		c.Level, c.Sustained = append(c.Level, 0), append(c.Sustained, 0)
		c.Demand, c.Served = append(c.Demand, 0), append(c.Served, 0)
	}
	c.Level[step], c.Sustained[step] = s.Level, s.Sustained
	c.Demand[step] += s.Demand / traceMinutes
	c.Served[step] += s.Served / traceMinutes
}

func (r *Record) report() Usage {
	used := r.used
	used.ThrottledBy, used.Charts = maps.Clone(used.ThrottledBy), slices.Clone(used.Charts)
	used.Runs = new(usage).report(r.demands...).Runs
	return used
}
