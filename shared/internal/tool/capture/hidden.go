package capture

import (
	"math"

	"github.com/burstguard/burstguard/shared/bucket"
)

const (
	// hiddenFactor is the guess at a demand that no burst has shown, as a multiple of what was served.
	hiddenFactor = 1.5
	// burstPeriods is how many of the latest periods above the baseline the estimate is the mean of.
	burstPeriods = 6
	// A bucket counts as empty under nearlyEmptyPct while the rate is at its baseline, and under emptyPct at any rate.
	nearlyEmptyPct, emptyPct = 1, 0.05
	// A rate is at a limit within these shares of it. An empty bucket is evidence enough for the wider one.
	tight, loose = 0.01, 0.05
)

// demand is what was served, and by what factor a limit is estimated to have held it down in each period.
type demand struct {
	served samples
	// factor is nil or 1 where the demand was measured.
	factor samples
}

// heldBy allows for a limit on a rate of which the demand is a part. Level is the bucket's, in percent.
func (d demand) heldBy(limit bucket.Bucket, rate, level samples) demand {
	factor := hidden(limit, rate, level)
	for i := range d.factor {
		factor[i] = max(factor[i], d.factor[i])
	}
	return demand{d.served, factor}
}

// hidden estimates the demand behind a limit, as a multiple of the rate. Behind an empty bucket it is the burst that
// emptied it. Behind a ceiling, or with no burst to go by, it is hiddenFactor.
func hidden(limit bucket.Bucket, rate, level samples) samples {
	var burst samples
	return rate.each(func(i int, served float64) float64 {
		if !(served > 0) || limit.Peak == 0 {
			return 1
		}
		over := served/limit.Refill - 1
		empty := level[i] < emptyPct || (level[i] < nearlyEmptyPct && over <= loose)
		if !present(level[i]) { // as for the network, whose bucket AWS does not report
			empty = len(burst) > 0 && math.Abs(over) <= tight
		}
		switch {
		case limit.Bursts() && empty && over >= -loose && len(burst) > 0:
			return max(burst.sum()/float64(len(burst))/served, 1)
		case limit.Bursts() && empty && over >= -loose:
			return max(hiddenFactor*limit.Refill/served, 1)
		}
		if over > tight {
			burst = append(burst[max(len(burst)-burstPeriods+1, 0):], served)
		}
		if math.Abs(served/limit.Peak-1) <= tight {
			return hiddenFactor
		}
		return 1
	})
}
