package html

import (
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Meter is a rate that a bucket or a ceiling limits.
type Meter int

// The meters.
const (
	CPU Meter = iota
	InstanceIOPS
	InstanceBytes
	NetworkIn
	NetworkOut
	VolumeIOPS
	VolumeBytes
	meterCount
)

var meters = [meterCount]struct {
	level, rate, unit string
	// per is the vCPUs, I/Os or bytes per second in one unit.
	per float64
}{
	CPU:           {"CPU credit balance", "CPU", "vCPUs", 1},
	InstanceIOPS:  {"Instance EBS I/O balance", "Instance EBS I/O", "IOPS", 1},
	InstanceBytes: {"Instance EBS byte balance", "Instance EBS throughput", "MB/s", resource.MBps(1).BytesPerSecond()},
	NetworkIn:     {"Inbound burst allowance (estimated)", "Network in", "Gbps", resource.Gbps(1).BytesPerSecond()},
	NetworkOut:    {"Outbound burst allowance (estimated)", "Network out", "Gbps", resource.Gbps(1).BytesPerSecond()},
	VolumeIOPS:    {"Volume burst balance", "Volume I/O", "IOPS", 1},
	VolumeBytes:   {"Volume burst balance", "Volume throughput", "MiB/s", resource.MiBps(1).BytesPerSecond()},
}

// metersOf lists the meters that show a limit under a configuration. Packet and connection limits have none.
func metersOf(limit settings.Limit, config resource.Config) []Meter {
	switch limit {
	case settings.CPUCredits, settings.CPUSurplus, settings.CPUCeiling:
		return []Meter{CPU}
	case settings.InstanceEBSIOPS:
		return []Meter{InstanceIOPS}
	case settings.InstanceEBSThroughput:
		return []Meter{InstanceBytes}
	case settings.NetworkIn:
		return []Meter{NetworkIn}
	case settings.NetworkOut:
		return []Meter{NetworkOut}
	case settings.NetworkFlow, settings.NetworkGateway:
		return []Meter{NetworkIn, NetworkOut}
	case settings.VolumeBurst:
		if config.Volume.Type.HDD() {
			return []Meter{VolumeBytes}
		}
		return []Meter{VolumeIOPS}
	case settings.VolumeIOPS:
		return []Meter{VolumeIOPS}
	case settings.VolumeThroughput:
		return []Meter{VolumeBytes}
	}
	return nil
}

// limit is the meter's bucket under a configuration, by the built-in table of types. It is zero if there is no figure.
func (m Meter) limit(config resource.Config) bucket.Bucket {
	spec, _ := typetable.Find(config.Type)
	instance, volume := catalog.LimitsOfInstance(spec, config.Weighting), catalog.LimitsOfVolume(config.Volume)
	if credits, burstable := bucket.CPUFor(string(config.Type)); burstable {
		instance.CPU = credits.Bucket()
	}
	return [meterCount]bucket.Bucket{
		CPU: instance.CPU, InstanceIOPS: instance.EBSIOPS, InstanceBytes: instance.EBSBytes,
		NetworkIn: instance.Network, NetworkOut: instance.Network, VolumeIOPS: volume.IOPS, VolumeBytes: volume.Bytes,
	}[m]
}

// Role is the part that a line plays, and its class in the style sheet.
type Role string

// The roles. Wanted and Met are areas, and what Met leaves uncovered of Wanted is the throttling.
const (
	Wanted   Role = "wanted"
	Met      Role = "met"
	Alone    Role = "alone"
	Actual   Role = "actual"
	Baseline Role = "baseline"
	Forecast Role = "forecast"
)

// Line is values in order of time, joined up. A NaN breaks it.
type Line struct {
	Name   string
	Role   Role
	Points []resource.Point
}

// Bucket is a pair of charts: how full a bucket was, and the demand on it. Later lines are drawn over earlier ones.
type Bucket struct {
	Meter Meter
	// Own, if set, names the charts in place of Meter. A standalone resource brings its own.
	Own         resource.Meter
	From, Until time.Time
	// Now, if set, parts what was measured from what is forecast.
	Now time.Time
	// Level is in percent, and Rate in vCPUs, I/Os or bytes per second.
	Level, Rate []Line
	// CPU is drawn in percent of Type, which has that many VCPUs.
	Type  resource.TypeName
	VCPUs int
	// Application, if set, is drawn in a third chart, over ApplicationAlone, its series with no burstguard.
	Application      *diagnose.Application
	ApplicationAlone resource.Series
}

// Charts leaves out the lines and the charts that have no values.
func (b Bucket) Charts(moments []Moment) []Chart {
	meter := meters[b.Meter]
	if b.Meter == CPU && b.VCPUs > 0 {
		meter.unit, meter.per = "% of "+string(b.Type), float64(b.VCPUs)/100
	}
	if own := b.Own; own != (resource.Meter{}) {
		meter.level, meter.rate, meter.unit, meter.per = own.Level, own.Rate, own.Unit, own.Per
	}
	charts := []Chart{
		{Title: meter.level, Unit: "% of a full bucket", per: 1, leastTop: 100, lines: b.Level},
		{Title: meter.rate, Unit: meter.unit, per: meter.per, lines: b.Rate},
	}
	if app := b.Application; app != nil {
		lines := []Line{
			{"left alone", Alone, points(b.ApplicationAlone, midPeriod)},
			{string(app.Better) + " is better", Actual, points(app.Series, midPeriod)},
		}
		charts = append(charts, Chart{Title: app.Name(), Unit: app.Unit(), per: 1, lines: lines, own: true})
	}
	for i := range charts {
		c := &charts[i]
		c.from, c.until, c.now, c.moments = b.From, b.Until, b.Now, moments
		blank := func(l Line) bool { return !slices.ContainsFunc(l.Points, c.shows) }
		c.lines = slices.DeleteFunc(slices.Clone(c.lines), blank)
	}
	return slices.DeleteFunc(charts, func(c Chart) bool { return len(c.lines) == 0 || !c.until.After(c.from) })
}

// Where in its period a value is drawn: a rate in the middle, and a bucket's level at the end.
const (
	midPeriod   = 0.5
	endOfPeriod = 1
)

// points puts each of a series' values at that share of the way through its period.
func points(s resource.Series, share float64) []resource.Point {
	list := make([]resource.Point, len(s.Values))
	for i, value := range s.Values {
		list[i] = resource.Point{At: s.TimeOf(i).Add(time.Duration(share * float64(s.Period))), Value: value}
	}
	return list
}

// Demand draws what was asked for, and how much of it was served.
func Demand(wanted, served []resource.Point) []Line {
	return []Line{{"unmet", Wanted, wanted}, {"met", Met, served}}
}

// Sustained draws baselines that each hold until the next. Zero is a rate that AWS does not state.
func Sustained(steps []resource.Point, until time.Time) Line {
	line := Line{Name: "baseline", Role: Baseline}
	for i, step := range steps {
		end := until
		if i+1 < len(steps) {
			end = steps[i+1].At
		}
		if step.Value == 0 {
			step.Value = math.NaN()
		}
		line.Points = append(line.Points, step, resource.Point{At: end, Value: step.Value})
	}
	return line
}

// forecast runs from the level that a finding saw to the time at which it expected none to be left.
func forecast(f casefile.Finding, at time.Time) Line {
	line := Line{Name: "forecast, if nothing changes", Role: Forecast}
	if f.LevelPct != nil && f.EmptyAt.After(at) {
		line.Points = []resource.Point{{At: at, Value: *f.LevelPct}, {At: f.EmptyAt}}
	}
	return line
}
