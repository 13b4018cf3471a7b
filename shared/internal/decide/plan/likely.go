package plan

import (
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	// burstGap of quiet ends a burst. A shorter one is a dip in it.
	burstGap = time.Hour
	// A burst is part of the cycle until it has overspent usualBurst times as much as the busiest day before it.
	usualBurst = 1.25
	cycleDays  = 7
)

// likelyLoad is the CPU load to expect on unlimited credits, and the words that follow its price. It is the cycle of
// the last days with the demand that throttling hid, unless the present burst is unlike them and so may not end.
func (in Input) likelyLoad(credits diagnose.Reading) (load bucket.Load, assumes string) {
	use := in.CPU().History.Trimmed()
	held := use.Beside(credits.Held)
	past := use.Map(func(i int, served float64) float64 {
		if held[i] == 1 {
			return max(served, credits.Wanted)
		}
		return served
	})
	baseline := credits.Bucket.Refill
	var burst resource.Series
	if credits.Pressed {
		past, burst = splitAtBurst(past, baseline)
	}
	cycle, busiest := cycleOf(past, baseline)
	usual := cycle.Length() >= resource.Day && busiest > 0 && overspent(burst, baseline) <= busiest*usualBurst
	switch {
	case credits.Pressed && !usual:
		return bucket.Load{{Duration: resource.Day, Rate: credits.Wanted}}, "while this load lasts"
	case cycle.Covered() == 0:
		return nil, "while it stays under its baseline"
	}
	return cycle.Load(), "at the demand of the last " + resource.Span(cycle.Length())
}

// splitAtBurst parts the burst that a series ends with from what came before.
func splitAtBurst(use resource.Series, baseline float64) (past, burst resource.Series) {
	start := len(use.Values)
	for i, rate := range slices.Backward(use.Values) {
		if rate > baseline {
			start = i
		} else if time.Duration(start-i)*use.Period >= burstGap {
			break
		}
	}
	return use.Slice(0, start), use.Slice(start, len(use.Values))
}

// cycleOf is the last whole days, up to a week, and the most that a day has overspent. It leaves out the days from
// before a load began, which would dilute it. A series of under a day is kept whole.
func cycleOf(use resource.Series, baseline float64) (cycle resource.Series, busiest float64) {
	var days []float64 // the latest first
	for rest := use; rest.Length() >= resource.Day; {
		day := rest.Last(resource.Day)
		days = append(days, overspent(day, baseline))
		rest = rest.Slice(0, len(rest.Values)-len(day.Values))
	}
	if len(days) == 0 {
		return use, 0
	}
	busiest = slices.Max(days[:min(len(days), cycleDays)])
	for days[len(days)-1] < busiest/2 {
		days = days[:len(days)-1]
	}
	return use.Last(time.Duration(min(len(days), cycleDays)) * resource.Day), busiest
}

// overspent is the vCPU-seconds that were used above the baseline.
func overspent(use resource.Series, baseline float64) (total float64) {
	for _, rate := range use.Values {
		if !math.IsNaN(rate) {
			total += max(rate-baseline, 0) * use.Period.Seconds()
		}
	}
	return total
}
