package triage

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	// agentWarmUp is how long after a start, which can change their dimensions, the agent's series are all listed.
	agentWarmUp = 30 * time.Minute
	agentLife   = forecastEvery + time.Hour
)

// findAgent gives a visit the agent's series. Patrol lists them at every look, and an alarm goes by that list unless
// it is on one of the agent's metrics, which may be a new one.
func (t Triage) findAgent(ctx context.Context, v *Visit, origin casefile.Origin) {
	if v.Instance == nil {
		return
	}
	current := v.watch.AgentAt.Sub(v.Instance.StartedAt) >= agentWarmUp && t.Now().Sub(v.watch.AgentAt) < agentLife
	onAgent := slices.ContainsFunc(v.alarms, func(a *alarm) bool {
		return a.Namespace == resource.AgentNamespace || len(a.Children) > 0
	})
	if origin == casefile.FromAlarm && current && !onAgent {
		v.Agent = AgentProbes(v.Instance.ID, v.watch.Agent)
		return
	}
	if listed := t.ListAgent(ctx, v.Subject); listed {
		v.watch.Agent, v.watch.AgentAt = agentSeries(v.Agent), t.Now()
	}
}

func agentSeries(probes []resource.Probe) (all []casefile.AgentSeries) {
	for _, probe := range probes {
		series := casefile.AgentSeries{Name: probe.Metric.Name, Dimensions: map[string]string{}}
		for _, d := range probe.Dimensions {
			series.Dimensions[d.Name] = d.Value
		}
		all = append(all, series)
	}
	return all
}

// AgentProbes reads back the series that a watch has of an instance.
func AgentProbes(id resource.ID, all []casefile.AgentSeries) (probes []resource.Probe) {
	metrics := diagnose.AgentMetrics()
	for _, series := range all {
		i := slices.IndexFunc(metrics, func(m resource.Metric) bool { return m.Name == series.Name })
		if i < 0 {
			continue
		}
		probe := resource.Probe{Resource: id, Metric: metrics[i]}
		for _, name := range slices.Sorted(maps.Keys(series.Dimensions)) {
			probe.Dimensions = append(probe.Dimensions, resource.Dimension{Name: name, Value: series.Dimensions[name]})
		}
		probes = append(probes, probe)
	}
	return probes
}
