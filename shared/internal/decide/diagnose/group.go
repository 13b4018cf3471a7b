package diagnose

import (
	"maps"
	"math"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

var pooledMetrics = []resource.Metric{
	resource.CPUUtilization, resource.NetworkIn, resource.NetworkOut,
	resource.EBSReadOps, resource.EBSWriteOps, resource.EBSReadBytes, resource.EBSWriteBytes,
}

// GroupProbes lists the series from which a group's demand is pooled.
func GroupProbes(members []resource.ID) []resource.Probe {
	var all []resource.Probe
	for _, member := range members {
		all = append(all, resource.Probes(member, pooledMetrics...)...)
	}
	return all
}

// Pooled returns the observation's signals with the instance standing for all its group's members. CPU is their
// mean, which is what they are billed for; the rest is their highest, which is what a type has to carry.
func (o Observation) Pooled(members Samples, since time.Time) map[SignalKey]Signal {
	signals := map[SignalKey]Signal{}
	maps.Copy(signals, o.Signals)
	delete(signals, SignalKey{o.Subject, resource.CreditUsage})
	for _, metric := range pooledMetrics {
		pooled := resource.EmptySeries(since.Truncate(resource.BasicPeriod), o.Now, resource.BasicPeriod)
		counts := make([]float64, len(pooled.Values))
		for n, probe := range members.Probes {
			if probe.Metric != metric {
				continue
			}
			for i, v := range pooled.Beside(members.Series[n]) {
				if math.IsNaN(v) {
					continue
				}
				counts[i]++
				switch {
				case counts[i] == 1:
					pooled.Values[i] = v
				case metric == resource.CPUUtilization:
					pooled.Values[i] += (v - pooled.Values[i]) / counts[i]
				default:
					pooled.Values[i] = max(pooled.Values[i], v)
				}
			}
		}
		signals[SignalKey{o.Subject, metric}] = Signal{History: pooled.Trimmed()}
	}
	return signals
}
