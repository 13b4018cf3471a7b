package diagnose

import (
	"math"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// LongSpan stays just inside the 63 days for which CloudWatch keeps five-minute data, since a request that begins
// earlier gets none.
const LongSpan = 63*resource.Day - time.Hour

// LongProbes lists the series that a reduction is replayed against. It wants the demand, and no balances.
func LongProbes(o Observation, agent []resource.Probe) []resource.Probe {
	list := agent
	if o.Instance != nil {
		list = append(list, GroupProbes([]resource.ID{o.Instance.ID})...)
		list = append(list, resource.Probes(o.Instance.ID, resource.CreditUsage)...)
	}
	for _, volume := range o.Volumes {
		list = append(list, resource.Probes(volume.ID, volumeIOMetrics...)...)
		list = append(list, resource.Probes(volume.ID, resource.VolumeIdleTime)...)
	}
	return list
}

// Between keeps the history of one span.
func (o Observation) Between(from, until time.Time) Observation {
	return o.eachHistory(func(s resource.Series) resource.Series {
		s = s.Since(from)
		return s.Slice(0, len(s.Values)-len(s.Since(until).Values))
	})
}

// Without makes the history of one span unknown.
func (o Observation) Without(from, until time.Time) Observation {
	return o.eachHistory(func(s resource.Series) resource.Series {
		return s.Map(func(i int, v float64) float64 {
			if at := s.TimeOf(i); !at.Before(from) && at.Before(until) {
				return math.NaN()
			}
			return v
		})
	})
}

func (o Observation) eachHistory(f func(resource.Series) resource.Series) Observation {
	signals := make(map[SignalKey]Signal, len(o.Signals))
	for key, signal := range o.Signals {
		signals[key] = Signal{History: f(signal.History)}
	}
	o.Signals = signals
	return o
}

// Use is the series by which to tell how much is known of the instance or of one of its volumes.
func (o Observation) Use(id resource.ID) resource.Series {
	if o.Standalone != nil {
		return o.Gauge("").Use.History
	}
	if id.Kind() == resource.KindVolume {
		return o.VolumeIOPS(id).History
	}
	return o.CPU().History
}

// busyIOPS is the mean below which a period's few I/Os say nothing of the rate that they want.
const busyIOPS = 100

// VolumePeaks are a volume's highest I/Os and bytes per second while it was busy, which averages understate.
func (o Observation) VolumePeaks(id resource.ID) (iops, bytes float64) {
	ops := o.VolumeIOPS(id).History
	moved, idle := ops.Beside(o.VolumeBytes(id).History), ops.Beside(o.signal(id, resource.VolumeIdleTime).History)
	for i, rate := range ops.Values {
		busy := 1.0
		if rate >= busyIOPS && idle[i] < 1 {
			busy = 1 - idle[i]
		}
		if rate/busy > iops {
			iops = rate / busy
		}
		if moved[i]/busy > bytes {
			bytes = moved[i] / busy
		}
	}
	return iops, bytes
}

// SurplusCharged is what AWS has billed the instance for surplus credits over its history, as a monthly rate.
func (o Observation) SurplusCharged() resource.USD {
	if o.Instance == nil {
		return 0
	}
	cpu, _ := catalog.Credits(o.Instance.Type, o.Instance.Platform)
	charged := o.signal(o.Instance.ID, resource.SurplusCharged).History.Load()
	// A stop bills a day's debt at once, which a short history would make into a fortune.
	hours := max(charged.Duration(), resource.Day).Hours()
	return resource.USD(cpu.SurplusCost(charged.Total()) / hours * resource.HoursPerMonth).Cents()
}
