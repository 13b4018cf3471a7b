package html

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

var gauges = [meterCount]struct{ level, demand, served account.Gauge }{
	CPU:           {account.CPUCreditLevel, account.CPUDemand, account.CPUServed},
	InstanceIOPS:  {account.EBSIOLevel, account.IOPSDemand, account.IOPSServed},
	InstanceBytes: {account.EBSByteLevel, account.IOPSDemand, account.IOPSServed},
	NetworkIn:     {account.NetworkInLevel, account.NetworkInDemand, account.NetworkInServed},
	NetworkOut:    {account.NetworkOutLevel, account.NetworkOutDemand, account.NetworkOutServed},
	VolumeIOPS:    {account.VolumeBurstLevel, account.IOPSDemand, account.IOPSServed},
	VolumeBytes:   {account.VolumeBurstLevel, account.IOPSDemand, account.IOPSServed},
}

// drawnOn is the level, in percent, below which a bucket is worth a chart.
const drawnOn = 95

// Simulation is a run made with sim.Options.Setups, which records each resource's configuration over time.
type Simulation struct {
	Run *sim.Result
	// Without is the same scenario with no burstguard, or nil.
	Without *sim.Result
}

// Buckets draws each of a resource's limits that had demand and throttled it, had a case, or had its bucket drawn on.
func (s Simulation) Buckets(id resource.ID) []Bucket {
	if id.Kind().IsStandalone() {
		return s.standaloneBuckets(id, s.pressedChart)
	}
	var buckets []Bucket
	for _, m := range s.pressed(id) {
		b := s.bucket(id, m)
		if slices.ContainsFunc(b.Rate[0].Points, func(p resource.Point) bool { return p.Value > 0 }) {
			buckets = append(buckets, b)
		}
	}
	return buckets
}

// Busiest draws the demand on a resource none of whose limits was pressed: its CPU, or a volume's I/O.
func (s Simulation) Busiest(id resource.ID) []Bucket {
	if id.Kind().IsStandalone() {
		return s.standaloneBuckets(id, func(resource.ID, account.Chart) bool { return true })
	}
	for _, m := range s.meters(id) {
		if len(s.Run.Usage[id].Traces[gauges[m].demand]) > 0 {
			return []Bucket{s.bucket(id, m)}
		}
	}
	return nil
}

func (s Simulation) meters(id resource.ID) []Meter {
	switch {
	case len(s.Run.Setups[id]) == 0:
		return nil
	case id.Kind() == resource.KindInstance:
		return []Meter{CPU, InstanceIOPS, InstanceBytes, NetworkIn, NetworkOut}
	case s.Run.Setups[id][0].Config.Volume.Type.HDD():
		return []Meter{VolumeBytes, VolumeIOPS}
	}
	return []Meter{VolumeIOPS, VolumeBytes}
}

func (s Simulation) pressed(id resource.ID) []Meter {
	limits := slices.Collect(maps.Keys(s.Run.Usage[id].ThrottledBy))
	if s.Without != nil {
		limits = slices.AppendSeq(limits, maps.Keys(s.Without.Usage[id].ThrottledBy))
	}
	for _, c := range s.Run.Casefiles {
		if c.Resource == id {
			limits = append(limits, c.Limit)
		}
	}
	return slices.DeleteFunc(s.meters(id), func(m Meter) bool {
		named := slices.ContainsFunc(limits, func(limit settings.Limit) bool { return s.shows(id, m, limit) })
		drawn := slices.ContainsFunc(s.level(s.Run, id, m), func(p resource.Point) bool { return p.Value < drawnOn })
		return !named && !drawn
	})
}

func (s Simulation) shows(id resource.ID, m Meter, limit settings.Limit) bool {
	return slices.Contains(metersOf(limit, s.Run.Setups[id][0].Config), m)
}

func (s Simulation) bucket(id resource.ID, m Meter) Bucket {
	setups := s.Run.Setups[id]
	first, _ := typetable.Find(setups[0].Config.Type)
	b := Bucket{Meter: m, From: s.Run.Start, Until: s.Run.End, Type: first.Name, VCPUs: first.VCPUs}
	wanted := s.rate(s.Run, id, m, gauges[m].demand)
	level := Line{"level", Actual, s.level(s.Run, id, m)}
	served := Line{"served", Actual, s.rate(s.Run, id, m, gauges[m].served)}
	b.Level, b.Rate = []Line{level}, Demand(wanted, served.Points)
	if s.Without != nil {
		level.Name, served.Name = "with burstguard", "served with burstguard"
		b.Level = []Line{{"left alone", Alone, s.level(s.Without, id, m)}, level}
		b.Rate = Demand(wanted, s.rate(s.Without, id, m, gauges[m].served))
		b.Rate[0].Name = "unmet if left alone"
	}
	s.addApplication(&b, id)
	for _, c := range s.Run.Casefiles {
		if c.Resource == id && s.shows(id, m, c.Limit) {
			b.Level = append(b.Level, forecast(c.Finding, c.OpenedAt))
		}
	}
	steps := make([]resource.Point, len(setups))
	for i, setup := range setups {
		steps[i] = resource.Point{At: setup.At, Value: m.limit(setup.Config).Refill}
	}
	b.Rate = append(b.Rate, served, Sustained(steps, b.Until))
	return b
}

func (s Simulation) addApplication(b *Bucket, id resource.ID) {
	b.Application = s.Run.Applications[id]
	if s.Without != nil && s.Without.Applications[id] != nil {
		b.ApplicationAlone = s.Without.Applications[id].Series
	}
}

func trace(run *sim.Result, values []float64) resource.Series {
	return resource.Series{Start: run.Start, Period: account.TraceStep, Values: values}
}

// level is nil for the one of a volume's two meters that its bucket does not count.
func (s Simulation) level(run *sim.Result, id resource.ID, m Meter) []resource.Point {
	if id.Kind() == resource.KindVolume && m != s.meters(id)[0] {
		return nil
	}
	return points(trace(run, run.Usage[id].Traces[gauges[m].level]), endOfPeriod)
}

// rate converts a trace to its meter's unit.
func (s Simulation) rate(run *sim.Result, id resource.ID, m Meter, gauge account.Gauge) []resource.Point {
	own := trace(run, run.Usage[id].Traces[gauge])
	switch m {
	case CPU:
		first, _ := typetable.Find(s.Run.Setups[id][0].Config.Type)
		return points(own.Scaled(float64(first.VCPUs)/100), midPeriod)
	case NetworkIn, NetworkOut:
		return points(own.Scaled(resource.Gbps(1).BytesPerSecond()), midPeriod)
	}
	total := resource.EmptySeries(run.Start, run.End, account.TraceStep)
	for _, volume := range slices.Sorted(maps.Keys(run.Setups)) {
		requests := trace(run, run.Usage[volume].Traces[gauge])
		for i, value := range requests.Values[:min(len(requests.Values), len(total.Values))] {
			setup := setupAt(run.Setups[volume], requests.TimeOf(i))
			if (volume == id || setup.Host == id) && !math.IsNaN(value) {
				if math.IsNaN(total.Values[i]) {
					total.Values[i] = 0
				}
				total.Values[i] += value * m.perRequest(setup.IOBytes)
			}
		}
	}
	return points(total, midPeriod)
}

// perRequest is what one request of a size counts on a meter.
func (m Meter) perRequest(bytes float64) float64 {
	if m == InstanceBytes || m == VolumeBytes {
		return bytes
	}
	return math.Ceil(bytes / catalog.SSDIOBytes)
}

func setupAt(setups []sim.Setup, t time.Time) sim.Setup {
	for _, setup := range slices.Backward(setups) {
		if !setup.At.After(t) {
			return setup
		}
	}
	return setups[0]
}
