package diagnose

import (
	"math"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// volumeLead covers the metrics' lag and the wait for a look. The modification's own time comes on top.
	volumeLead = 15 * time.Minute
	// stopTakes covers a stop, a start and its checks, which a fix of an instance's own limit needs.
	stopTakes       = 15 * time.Minute
	instanceEBSLead = volumeLead + stopTakes
	// microburstSpan is how long short saturations must keep coming, in microburstShare of its minutes.
	microburstSpan  = 30 * time.Minute
	microburstShare = 0.8
)

func instanceEBSReadings(o Observation) Diagnosis {
	limits, since := catalog.LimitsOfInstance(o.Type, o.Instance.Weighting), o.limitsSince()
	var readings Diagnosis
	add := func(limit settings.Limit, name string, b bucket.Bucket, level resource.Metric, use Signal, unit Unit) {
		if b.Peak > 0 {
			readings = append(readings, gauge{
				now: o.Now, id: o.Instance.ID, limit: limit, name: name, bucket: b, unit: unit, lead: instanceEBSLead,
				use: use.since(since), level: o.signal(o.Instance.ID, level).since(since).scaled(0.01),
			}.read())
		}
	}
	add(settings.InstanceEBSIOPS, "the instance's EBS I/O allowance",
		limits.EBSIOPS, resource.EBSIOBalance, o.EBSIOPS(), InIOPS)
	add(settings.InstanceEBSThroughput, "the instance's EBS byte allowance",
		limits.EBSBytes, resource.EBSByteBalance, o.EBSBytes(), InMBps)
	return readings
}

func volumeReadings(o Observation, v resource.Volume) Diagnosis {
	g := gauge{now: o.Now, id: v.ID, lead: volumeLead, takes: catalog.ModificationTakes(v.Spec.Size)}
	if v.AttachedTo == "" {
		r := g.reading()
		r.conclude(casefile.Unknown, "", "the volume is not attached, so it reports no metrics")
		return Diagnosis{r}
	}
	limits, since := catalog.LimitsOfVolume(v.Spec), o.Record(v.ID).LastChange().At
	iops, bytes := g, g
	iops.limit, iops.name, iops.unit = settings.VolumeIOPS, "the volume's I/O rate", InIOPS
	iops.bucket, iops.use = limits.IOPS, o.VolumeIOPS(v.ID).since(since)
	bytes.limit, bytes.name, bytes.unit = settings.VolumeThroughput, "the volume's throughput", InMiBps
	bytes.bucket, bytes.use = limits.Bytes, o.VolumeBytes(v.ID).since(since)
	if o.Instance != nil && o.Type.Xen() && iops.bucket.Peak > float64(catalog.XenMaxIOPS) {
		iops.bucket = bucket.Ceiling(float64(catalog.XenMaxIOPS))
	}

	var readings Diagnosis
	for _, g := range []gauge{iops, bytes} {
		if g.bucket.Bursts() {
			burst := g
			burst.limit, burst.name = settings.VolumeBurst, "the burst balance"
			burst.level = o.signal(v.ID, resource.BurstBalance).since(since).scaled(0.01)
			if v.Spec.Type.HDD() {
				burst.use = creditsSpent(burst)
			}
			readings = append(readings, burst.balance())
		}
		if hasCeiling(g.bucket) {
			readings = append(readings, volumeCeiling(o, v, g))
		}
	}
	return readings
}

// hasCeiling is false for a bucket that empties so soon at its peak that the bucket is the limit to name.
func hasCeiling(b bucket.Bucket) bool {
	atPeak, empties := b.TimeToEmpty(b.Capacity, b.Peak)
	return b.Peak > 0 && (!empties || atPeak > time.Hour)
}

// creditsSpent is an HDD's use in credit. Random I/O costs a whole MiB each, so where the balance falls faster than
// the bytes explain, the balance is believed.
func creditsSpent(g gauge) Signal {
	spent := func(bytes, level resource.Series) resource.Series {
		levels := bytes.Beside(level)
		before, seconds, implied := math.NaN(), 0.0, 0.0
		return bytes.Map(func(i int, v float64) float64 {
			// Across a gap in the balance, the last rate that it implied stands.
			seconds += bytes.Period.Seconds()
			if !math.IsNaN(levels[i]) {
				implied = 0
				if levels[i] < before || levels[i] <= emptyShare {
					implied = min(g.bucket.Refill+(before-levels[i])*g.bucket.Capacity/seconds, g.bucket.Peak)
				}
				before, seconds = levels[i], 0
			}
			if implied > v*1.1 && v > 0 {
				return implied
			}
			return v
		})
	}
	return Signal{spent(g.use.History, g.level.History), spent(g.use.Recent, g.level.Recent)}
}

// volumeCeiling adds EBS's own exceeded checks, which see within a minute where averages cannot.
func volumeCeiling(o Observation, v resource.Volume, g gauge) Reading {
	r, metric := g.ceiling(), resource.BytesExceeded
	if g.limit == settings.VolumeIOPS {
		metric = resource.IOPSExceeded
	}
	checks := o.signal(v.ID, metric).since(g.use.Finest().Start)
	// On a volume with a bucket, the check compares with the baseline and is set by a healthy burst.
	if _, fresh := checks.latest(o.Now); !fresh || !v.Spec.Type.Provisioned() || r.Status == casefile.Unknown {
		return r
	}
	exceeded := atLeast(1)
	switch {
	case r.Pressed && mostly(checks.Finest(), plateauSpan, 1, func(v float64) bool { return !exceeded(v) }):
		r.Evidence, r.Pressed, r.HeldAt = nil, false, time.Time{}
		r.AgainInAlarm = time.Hour
		r.conclude(casefile.Fine, casefile.Medium,
			"%s is close to its ceiling of %s, but %s shows that no more is asked for",
			g.name, g.unit.Format(g.bucket.Peak), metric.Name)
	case r.Pressed && checks.Finest().Last(plateauSpan).Max() > 0:
		r.Confidence = casefile.High
		r.note("%s is set", metric.Name)
	case !r.Binds() && mostly(checks.Finest(), microburstSpan, microburstShare, exceeded):
		rate, idle := g.use.current(o.Now), o.signal(v.ID, resource.VolumeIdleTime).current(o.Now)
		r.conclude(casefile.Throttled, casefile.Low,
			"%s hits its ceiling of %s in bursts too short for averages to show", g.name, g.unit.Format(g.bucket.Peak))
		r.note("%s was set for most of the last %s, while use averaged %s",
			metric.Name, resource.Span(microburstSpan), g.unit.Format(rate))
		if busy := rate / (1 - idle); !math.IsInf(busy, 0) && busy >= g.bucket.Peak*nearCeiling {
			r.Confidence = casefile.Medium
			r.note("it was idle %.0f%% of the time, and ran at %s in the rest", idle*100, g.unit.Format(busy))
		}
	}
	return r
}
