package resource

import (
	"hash/crc32"
	"strconv"
	"time"
)

// AlarmRule is what an alarm watches: the sum of its probes, against a threshold.
type AlarmRule struct {
	Name        string
	Description string
	Probes      []Probe
	// Increase watches how much a cumulative counter grew, not its value.
	Increase bool
	Period   time.Duration
	// The alarm fires when Breaches of the last Periods datapoints are past the threshold.
	Breaches, Periods int
	Below             bool
	Threshold         float64
	// Batched means that the limit needs its alarm only while it is near. Otherwise patrol reads it in a batch.
	Batched bool
	// Bound, if it has probes, can spare such a read.
	Bound Bound
	// Exceeded is EBS's own check on the limit, if it has one. A batch reads it whether or not there is an alarm.
	Exceeded []Probe
}

// Bound shows a limit to be far by metrics that other limits share: it is, while their sum stays well under Rate.
type Bound struct {
	Probes []Probe
	Rate   float64
}

// FirstRead is what a batch reads of the limit while it is far.
func (r AlarmRule) FirstRead() []Probe {
	if len(r.Bound.Probes) > 0 {
		return r.Bound.Probes
	}
	return r.Probes
}

// Level is the threshold in the unit of a Series, in which a sum is a rate per second.
func (r AlarmRule) Level() float64 {
	if r.Probes[0].Metric.Statistic == Sum {
		return r.Threshold / r.Period.Seconds()
	}
	return r.Threshold
}

// ProbeKey is a Probe that can be compared.
type ProbeKey struct {
	resource   ID
	metric     Metric
	dimensions string
}

// Probes reads each of the metrics on one resource.
func Probes(id ID, metrics ...Metric) []Probe {
	list := make([]Probe, len(metrics))
	for i, metric := range metrics {
		list[i] = Probe{Resource: id, Metric: metric}
	}
	return list
}

// Key is the same for probes of the same series.
func (p Probe) Key() ProbeKey {
	key := ProbeKey{resource: p.Resource, metric: p.Metric}
	for _, d := range p.Dimensions {
		key.dimensions += d.Name + "=" + d.Value + ","
	}
	return key
}

// Fingerprint changes whenever anything that the alarm evaluates does, its threshold apart.
func (r AlarmRule) Fingerprint() string {
	text := make([]byte, 0, 256)
	for _, n := range []int{int(r.Period.Seconds()), r.Breaches, r.Periods} {
		text = append(strconv.AppendInt(text, int64(n), 10), ' ')
	}
	text = strconv.AppendBool(strconv.AppendBool(text, r.Increase), r.Below)
	for _, probe := range r.Probes {
		text = append(append(text, probe.Metric.Name...), probe.Metric.Statistic...)
		for _, d := range probe.Dimensions {
			text = append(append(text, d.Name...), d.Value...)
		}
	}
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE(text)), 16)
}

// Alarm is a CloudWatch alarm as last read.
type Alarm struct {
	Name        string
	Description string
	Firing      bool
	// Disabled means that somebody switched its actions off, or a composite's are suppressed.
	Disabled  bool
	Threshold float64
	Resources []ID
	// Rule is a composite alarm's expression.
	Rule string
}
