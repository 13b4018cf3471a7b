package compare

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

// The model reproduces a balance if it is off by no more than these, in points of a full bucket.
const (
	MeanTolerance  = 2.0
	WorstTolerance = 10.0
)

// Balance is how closely the model follows one bucket that AWS recorded. Errors are in points of a full bucket.
type Balance struct {
	Resource resource.ID    `json:"resource"`
	Bucket   settings.Limit `json:"bucket"`
	// Samples is zero if the model has no such bucket on the resource.
	Samples    int       `json:"samples"`
	MeanError  float64   `json:"mean_error_pct"`
	WorstError float64   `json:"worst_error_pct"`
	WorstAt    time.Time `json:"worst_at,omitzero"`
	Reproduced bool      `json:"reproduced"`
	// DrawnOn is false for a bucket that stayed full, which tests the model very little.
	DrawnOn bool `json:"drawn_on"`
	// Recorded and Modelled are the two levels, of a balance that is not reproduced.
	Recorded, Modelled []resource.Point `json:"-"`
}

func balances(s *scenario.Scenario, run *sim.Result) []Balance {
	all := []Balance{}
	if s.Capture == nil {
		return all
	}
	for _, recorded := range s.Capture.Recorded {
		if used, simulated := run.Usage[recorded.Resource]; simulated {
			all = append(all, check(recorded, modelled(used, recorded.Bucket), run.Start))
		}
	}
	slices.SortStableFunc(all, func(a, b Balance) int { return cmp.Compare(b.badness(), a.badness()) })
	return all
}

func (b Balance) badness() float64 {
	if b.Samples == 0 && !b.Reproduced {
		return math.Inf(1)
	}
	return max(b.MeanError/MeanTolerance, b.WorstError/WorstTolerance)
}

var gauges = map[settings.Limit]account.Gauge{
	settings.CPUCredits: account.CPUCreditLevel, settings.CPUSurplus: account.CPUSurplusLevel,
	settings.InstanceEBSIOPS: account.EBSIOLevel, settings.InstanceEBSThroughput: account.EBSByteLevel,
	settings.VolumeBurst: account.VolumeBurstLevel,
}

// modelled is the bucket's level at the end of each step.
func modelled(used account.Usage, bucket settings.Limit) []float64 {
	for _, chart := range used.Charts {
		if chart.Limits[0] == bucket {
			return chart.Level
		}
	}
	if gauge, traced := gauges[bucket]; traced {
		return used.Traces[gauge]
	}
	return nil
}

// check measures how far each sample lies outside the range that the model passed through in that period, since AWS
// does not say when in a period it takes one.
func check(recorded scenario.Recorded, model []float64, start time.Time) Balance {
	b := Balance{Resource: recorded.Resource, Bucket: recorded.Bucket}
	var points []resource.Point
	var sum, hours float64
	for i, sample := range recorded.Level.Steps {
		at := time.Duration(recorded.From + sample.At)
		points = append(points, resource.Point{At: start.Add(at), Value: sample.Value})
		b.DrawnOn = b.DrawnOn || sample.Value < 100
		step := int(at / account.TraceStep)
		if step < 0 || step >= len(model) || math.IsNaN(model[step]) {
			continue
		}
		opened, closed := model[max(step-1, 0)], model[step]
		if step == 0 && len(model) > 1 {
			opened = 2*closed - model[1]
		}
		if math.IsNaN(opened) {
			opened = closed
		}
		off := max(min(opened, closed)-sample.Value, sample.Value-max(opened, closed), 0)
		// A level that stands still is written once an hour, so a sample counts for the time until the next.
		lasts := account.TraceStep
		if rest := recorded.Level.Steps[i+1:]; len(rest) > 0 {
			lasts = min(time.Duration(rest[0].At-sample.At), time.Hour)
		}
		b.Samples, sum, hours = b.Samples+1, sum+off*lasts.Hours(), hours+lasts.Hours()
		if off > b.WorstError {
			b.WorstError, b.WorstAt = off, start.Add(at)
		}
	}
	b.MeanError, b.WorstError = hundredths(sum/cmp.Or(hours, 1)), hundredths(b.WorstError)
	// AWS reports a full bucket for some resources that have none.
	b.Reproduced = b.MeanError <= MeanTolerance && b.WorstError <= WorstTolerance && (b.Samples > 0 || !b.DrawnOn)
	if !b.Reproduced {
		b.Recorded = points
		for step, level := range model {
			at := start.Add(time.Duration(step+1) * account.TraceStep)
			b.Modelled = append(b.Modelled, resource.Point{At: at, Value: level})
		}
	}
	return b
}

func hundredths(value float64) float64 { return math.Round(100*value) / 100 }
