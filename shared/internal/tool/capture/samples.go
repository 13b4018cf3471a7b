package capture

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// longestGap is the most that a running resource goes without a datapoint. A longer silence is a stop.
const longestGap = 2 * period

// samples has a value for each period of the capture. A missing one is NaN.
type samples []float64

func gaps(length int) samples { return slices.Repeat(samples{math.NaN()}, length) }

func present(value float64) bool { return !math.IsNaN(value) }

func (s samples) known() bool { return slices.ContainsFunc(s, present) }

func (s samples) each(f func(i int, value float64) float64) samples {
	out := make(samples, len(s))
	for i, value := range s {
		out[i] = f(i, value)
	}
	return out
}

func (s samples) times(factor float64) samples {
	return s.each(func(_ int, value float64) float64 { return value * factor })
}

// or fills the gaps from another series.
func (s samples) or(other samples) samples {
	return s.each(func(i int, value float64) float64 {
		if present(value) {
			return value
		}
		return other[i]
	})
}

// plus is missing only where both are, since a disk that only writes may report no reads.
func (s samples) plus(other samples) samples {
	return s.each(func(i int, value float64) float64 { return value + other[i] }).or(s).or(other)
}

func (s samples) sum() (total float64) {
	for _, value := range s {
		if present(value) {
			total += value
		}
	}
	return total
}

// stretch is the periods from one up to, but without, another.
type stretch struct{ from, until int }

// silences are the gaps that last longer than a span.
func (s samples) silences(longer time.Duration) []stretch {
	var found []stretch
	for i := 0; i < len(s); i++ {
		from := i
		for i < len(s) && !present(s[i]) {
			i++
		}
		if time.Duration(i-from)*period > longer {
			found = append(found, stretch{from, i})
		}
	}
	return found
}

// filled bridges short gaps with the value beside them, and takes long ones for no demand.
func (s samples) filled() samples {
	out := slices.Clone(s)
	for _, gap := range s.silences(0) {
		var value float64
		switch {
		case time.Duration(gap.until-gap.from)*period > longestGap:
		case gap.from > 0:
			value = s[gap.from-1]
		case gap.until < len(s):
			value = s[gap.until]
		}
		for i := gap.from; i < gap.until; i++ {
			out[i] = value
		}
	}
	return out
}

func timeOf(i int) scenario.Duration { return scenario.Duration(time.Duration(i) * period) }

// rounded keeps four digits, which moves a bucket by less than its metric shows.
func rounded(value float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 4, 64), 64)
	return short
}

func missing(value float64) bool { return math.IsNaN(value) }
