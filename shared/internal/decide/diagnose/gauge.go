package diagnose

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// gauge is one limit and the metrics that show it.
type gauge struct {
	now    time.Time
	id     resource.ID
	limit  settings.Limit
	name   string
	bucket bucket.Bucket
	// use is in the bucket's tokens per second, and level is the share of the bucket that is left.
	use, level Signal
	unit       Unit
	// lead is how long before the bucket empties a fix has to begin, and takes is how much earlier a slow one has to.
	lead, takes time.Duration
}

const (
	// pressedShare is the share of a sustainable rate from which a workload counts as pushing against it.
	pressedShare = 0.95
	// lastingSpan of trouble within a day is worth a stop.
	lastingSpan = time.Hour
	// repeatSpan of trouble on each of two days is a pattern.
	repeatSpan   = 15 * time.Minute
	shortestWait = 5 * time.Minute
)

func (g gauge) reading() Reading {
	return Reading{Finding: casefile.Finding{Resource: g.id, Limit: g.limit}, Bucket: g.bucket, Use: g.use}
}

func (g gauge) unknown() Reading {
	r := g.reading()
	r.conclude(casefile.Unknown, "", "%s has no datapoint from the last %s", g.name, resource.Span(staleAfter))
	return r
}

// lastDay is the part of a series from the last 24 hours.
func (g gauge) lastDay(series resource.Series) resource.Series {
	return series.Since(g.now.Add(-resource.Day))
}

func (g gauge) timePressed() time.Duration {
	return g.lastDay(g.use.History).TimeWhere(atLeast(g.bucket.Refill * pressedShare))
}

// recurrence describes past trouble that is likely to return: enough of it in the last day, or some on two days of
// which one was in the last week. Trouble is a series that is 1 where the limit bound.
func (g gauge) recurrence(trouble resource.Series, enough time.Duration) (description string, lasting bool) {
	days, latest := 0, 0
	for back := 0; len(trouble.Values) > 0; back++ {
		day := trouble.Since(g.now.Add(-time.Duration(back+1) * resource.Day))
		if day.TimeWhere(atLeast(1)) >= repeatSpan {
			days++
			if days == 1 {
				latest = back
			}
		}
		if back == 0 {
			if spent := day.TimeWhere(atLeast(1)); spent >= enough {
				description, lasting = "for "+resource.Span(spent)+" of the last day", spent >= lastingSpan
			}
		}
		trouble = trouble.Slice(0, len(trouble.Values)-len(day.Values))
	}
	if days >= 2 && latest <= 7 && !lasting {
		return fmt.Sprintf("on %d of the last %d days", days, int(HistorySpan/resource.Day)), true
	}
	return description, lasting
}

func atLeast(floor float64) func(float64) bool { return func(v float64) bool { return v >= floor } }

// flags is 1 where the test holds and 0 elsewhere.
func flags(series resource.Series, test func(i int, v float64) bool) resource.Series {
	return series.Map(func(i int, v float64) float64 {
		if !math.IsNaN(v) && test(i, v) {
			return 1
		}
		return 0
	})
}

// mostly reports whether the test holds for that share of the last datapoints that cover span. It looks further back
// across gaps, but not beyond twice the span.
func mostly(series resource.Series, span time.Duration, share float64, test func(float64) bool) bool {
	window := series.Last(span)
	for extra := series.Period; window.Covered() < span && extra > 0 && extra <= span; extra += series.Period {
		window = series.Last(span + extra)
	}
	covered := window.Covered()
	return covered >= span && float64(window.TimeWhere(test)) >= share*float64(covered)
}

// Unit words a bucket's rates for people.
type Unit struct {
	per float64
	// format has one verb. With %s, the rate gets as many decimals as its size calls for.
	format string
}

// The units of I/O and network rates.
var (
	InIOPS  = Unit{1, "%.0f IOPS"}
	InMiBps = Unit{resource.MiBps(1).BytesPerSecond(), "%.0f MiB/s"}
	InMBps  = Unit{resource.MBps(1).BytesPerSecond(), "%.0f MB/s"}
	InGbps  = Unit{resource.Gbps(1).BytesPerSecond(), "%s Gbps"}
	InVCPUs = Unit{1, "%s vCPUs"}
)

func inPercentOf(vcpus int) Unit { return Unit{float64(vcpus) / 100, "%.0f%% CPU"} }

// Format words a rate.
func (u Unit) Format(rate float64) string {
	switch value := rate / u.per; {
	case u == InGbps:
		return resource.Gbps(value).Words()
	case u == InVCPUs:
		return fmt.Sprintf(u.format, resource.Figure(value, 2))
	case strings.HasPrefix(u.format, "%s"):
		return fmt.Sprintf(u.format, resource.Figure(value, 3))
	default:
		return fmt.Sprintf(u.format, value)
	}
}
