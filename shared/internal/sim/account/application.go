package account

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/metricstore"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

// Application publishes a workload's own metrics.
type Application []applicationSeries

type applicationSeries struct {
	scenario.ApplicationMetric
	series *metricstore.Series
}

// Work is what a workload asked for and got in a minute: CPU in percent of its first type, and requests a second.
type Work struct{ WantedCPU, ServedCPU, WantedIOPS, ServedIOPS float64 }

// OpenApplication returns the resource's own metrics, to publish to.
func (r *Record) OpenApplication(metrics []scenario.ApplicationMetric) Application {
	return r.account.openApplication(r.ID, metrics)
}

func (a *Account) openApplication(id resource.ID, metrics []scenario.ApplicationMetric) Application {
	var opened Application
	for _, m := range metrics {
		series := metricstore.ID{Namespace: m.Namespace, Name: m.Name}
		for _, name := range slices.Sorted(maps.Keys(m.Dimensions)) {
			value := strings.ReplaceAll(m.Dimensions[name], settings.IDPlaceholder, id.Dimension().Value)
			series.Dimensions = append(series.Dimensions, metricstore.Dimension{Name: name, Value: value})
		}
		opened = append(opened, applicationSeries{m, a.metrics.Open(series, metricstore.Detailed)})
	}
	return opened
}

// Publish writes one minute of each metric.
func (a Application) Publish(now metricstore.Minute, did Work) {
	for _, m := range a {
		value := did.of(m.Follows)
		if m.Scale != nil {
			value *= *m.Scale
		}
		m.series.Put(now, m.Base+value)
	}
}

// Published is a metric from a time until now, in steps of TraceStep, however long CloudWatch would keep them. A sum is
// per second. It is empty if nothing publishes the metric.
func (a *Account) Published(probe resource.Probe, from time.Time) resource.Series {
	id := metricstore.ID{Namespace: probe.Metric.Namespace, Name: probe.Metric.Name}
	for _, d := range probe.Dimensions {
		id.Dimensions = append(id.Dimensions, metricstore.Dimension{Name: d.Name, Value: d.Value})
	}
	stored := a.metrics.Find(id)
	if stored == nil {
		return resource.Series{}
	}
	start, step := metricstore.MinuteOf(from), metricstore.Minute(TraceStep/time.Minute)
	values := stored.ReadEach(metricstore.Statistic(probe.Metric.Statistic), start, a.minute, step, start, a.minute)
	series := resource.Series{Start: start.Time(), Period: TraceStep, Values: values}
	if probe.Metric.Statistic == resource.Sum {
		return series.Scaled(1 / TraceStep.Seconds())
	}
	return series
}

func (w Work) of(kind scenario.Work) float64 {
	switch kind {
	case scenario.ServedCPU:
		return w.ServedCPU
	case scenario.UnmetCPU:
		return max(w.WantedCPU-w.ServedCPU, 0)
	case scenario.ServedIOPS:
		return w.ServedIOPS
	default:
		return max(w.WantedIOPS-w.ServedIOPS, 0)
	}
}

func (in *instance) work(did *instanceMinute) Work {
	percent := 100 / float64(in.first.VCPUs)
	work := Work{WantedCPU: did.cpuWanted * percent, ServedCPU: did.cpu.Served * percent}
	for _, v := range in.volumes {
		work.WantedIOPS += v.disk.Want.Requests / 60
		work.ServedIOPS += v.disk.Last.Requests / 60
	}
	return work
}
