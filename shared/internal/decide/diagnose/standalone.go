package diagnose

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Gauge is one limit of a standalone resource, and the metrics that show it. A family gives these, and has them read,
// forecast, verified and drawn as an instance's are.
type Gauge struct {
	Limit settings.Limit
	// Name is the subject of a sentence, such as "the burst balance".
	Name  string
	Unit  Unit
	Meter resource.Meter
	// Bucket is read by its level if it bursts, and otherwise as a ceiling.
	Bucket bucket.Bucket
	// Use is in the bucket's tokens per second, and Level is the share of the bucket that is left.
	Use, Level Signal
	// Lead is how long before the bucket empties a fix has to begin.
	Lead time.Duration
	// Takes is how long a slow fix needs to have its full effect, which comes on top of Lead.
	Takes time.Duration
	// Dormant means that the resource does not have the limit as it is now set up. It can still be drawn.
	Dormant bool
	// AlsoAtPeak has the peak of a bucket that bursts read as a ceiling too.
	AlsoAtPeak bool
	// ByTheMinute means that Use has a datapoint for each minute, in which a ceiling shows without a plateau.
	ByTheMinute bool
	// Unlimited is set for CPU credits that are borrowed once they run out, and Debt is how many are owed.
	Unlimited *bucket.CPU
	Debt      Signal
}

// Plus adds two signals. It is one of them if the other is never reported.
func (s Signal) Plus(other Signal) Signal { return s.plus(other) }

// Scaled multiplies a signal by a factor.
func (s Signal) Scaled(factor float64) Signal { return s.scaled(factor) }

// HasCeiling reports whether a bucket lasts long enough at its peak for that to be a limit of its own.
func HasCeiling(b bucket.Bucket) bool { return hasCeiling(b) }

const notJudged = "not judged: "

// NotJudged is the diagnosis of a resource whose limits are not known, and says why.
func NotJudged(id resource.ID, why string) Diagnosis {
	return Diagnosis{{Finding: casefile.Finding{Resource: id, Status: casefile.Unknown, Summary: notJudged + why}}}
}

// NewUnit words a rate by dividing it by per, and printing that with format.
func NewUnit(per float64, format string) Unit { return Unit{per, format} }

// Signal returns one of the subject's metrics.
func (o Observation) Signal(metric resource.Metric) Signal { return o.signal(o.Subject, metric) }

// Gauge returns a standalone subject's gauge of a limit, or else its first.
func (o Observation) Gauge(limit settings.Limit) Gauge {
	gauges := o.Standalone.Gauges(o)
	return gauges[max(slices.IndexFunc(gauges, func(g Gauge) bool { return g.Limit == limit }), 0)]
}

// standaloneReadings set aside the metrics from before burstguard's last change, which met other limits.
func standaloneReadings(o Observation) []Reading {
	if o.Standalone == nil {
		return nil
	}
	changedAt := o.Record(o.Subject).LastChange().At
	var readings []Reading
	for _, given := range o.Standalone.Gauges(o) {
		g := gauge{
			now: o.Now, id: o.Subject, limit: given.Limit, name: given.Name, bucket: given.Bucket,
			use: given.Use.since(changedAt), level: given.Level.since(changedAt), unit: given.Unit,
			lead: given.Lead, takes: given.Takes,
		}
		ceiling := g.ceiling
		if given.ByTheMinute {
			ceiling = g.ceilingOfLastHour
		}
		switch {
		case given.Dormant:
		case given.Unlimited != nil:
			readings = append(readings, surplus(g, *given.Unlimited, given.Debt))
		case given.AlsoAtPeak && g.bucket.Bursts():
			readings = append(readings, worse(g.balance(), ceiling()))
		case g.bucket.Bursts():
			readings = append(readings, g.balance())
		default:
			readings = append(readings, ceiling())
		}
	}
	return readings
}

// ceilingOfLastHour also finds a ceiling that held the load back for much of the last hour, but shows no plateau now.
// An uneven load dips under it, and a bucket that empties further on holds the load lower still.
func (g gauge) ceilingOfLastHour() Reading {
	const enough, heldShare = 30 * time.Minute, 0.4
	r, peak, hour := g.ceiling(), g.bucket.Peak, g.use.Recent.Last(time.Hour)
	held := hour.TimeWhere(func(v float64) bool { return v >= peak*reachedShare && v <= peak*(1+plateauBand) })
	if r.Status == casefile.Fine && hour.Covered() >= enough && held.Minutes() >= heldShare*hour.Covered().Minutes() {
		r.conclude(casefile.WillThrottle, casefile.Medium,
			"%s was at its ceiling of %s for %s of the last hour", g.name, g.unit.Format(peak), resource.Span(held))
	}
	return r
}

// BalanceAlarm fires when a bucket has only lead left at its peak. The metric reads full when the bucket is.
func (t Thresholds) BalanceAlarm(
	id resource.ID, limit settings.Limit, metric resource.Metric, b bucket.Bucket, lead time.Duration, full float64,
) resource.AlarmRule {
	return t.balance(id, limit, metric, b, lead, 0, full)
}

// GaugeAlarm is BalanceAlarm for a gauge whose level is a metric in percent. It allows for the time that a fix takes.
func (t Thresholds) GaugeAlarm(id resource.ID, g Gauge, metric resource.Metric) resource.AlarmRule {
	return t.balance(id, g.Limit, metric, g.Bucket, g.Lead, g.Takes, 100)
}

// CeilingAlarm fires when the sum of the metrics, which are Sums, stays near a rate for a quarter of an hour.
func (t Thresholds) CeilingAlarm(
	id resource.ID, limit settings.Limit, rate float64, metrics ...resource.Metric,
) resource.AlarmRule {
	return t.sustained(id, limit, rate, nearCeiling, metrics...)
}

// RateAlarm is CeilingAlarm for metrics that are already rates, and so Averages.
func (t Thresholds) RateAlarm(
	id resource.ID, limit settings.Limit, rate float64, metrics ...resource.Metric,
) resource.AlarmRule {
	rule := t.CeilingAlarm(id, limit, rate, metrics...)
	rule.Threshold = math.Round(cmp.Or(t[limit]/100, nearCeiling) * rate)
	return rule
}
