package resource

import (
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
)

// Point is one sample of a series.
type Point struct {
	At    time.Time
	Value float64
}

// Series is a metric at a fixed period. A missing datapoint is NaN, never zero.
type Series struct {
	Start  time.Time
	Period time.Duration
	Values []float64
}

// EmptySeries covers a span with missing datapoints.
func EmptySeries(from, until time.Time, period time.Duration) Series {
	return Series{Start: from, Period: period, Values: gap(int(max(until.Sub(from)/period, 0)))}
}

func gap(datapoints int) []float64 { return slices.Repeat([]float64{math.NaN()}, datapoints) }

// TimeOf is when datapoint i begins, and so when datapoint i-1 ends.
func (s Series) TimeOf(i int) time.Time { return s.Start.Add(time.Duration(i) * s.Period) }

// At is the value that covers t, or NaN.
func (s Series) At(t time.Time) float64 {
	if s.Period == 0 || t.Before(s.Start) {
		return math.NaN()
	}
	if i := int(t.Sub(s.Start) / s.Period); i < len(s.Values) {
		return s.Values[i]
	}
	return math.NaN()
}

// Trimmed drops missing datapoints from both ends.
func (s Series) Trimmed() Series {
	from, until := 0, len(s.Values)
	for until > 0 && math.IsNaN(s.Values[until-1]) {
		until--
	}
	for from < until && math.IsNaN(s.Values[from]) {
		from++
	}
	return s.Slice(from, until)
}

// Slice is datapoints from up to, but without, until.
func (s Series) Slice(from, until int) Series {
	return Series{Start: s.TimeOf(from), Period: s.Period, Values: s.Values[from:until]}
}

// End is when the last datapoint ends.
func (s Series) End() time.Time { return s.TimeOf(len(s.Values)) }

// Length is the time from the first datapoint to the end of the last, gaps included.
func (s Series) Length() time.Duration { return time.Duration(len(s.Values)) * s.Period }

// Since keeps the datapoints that begin at or after t.
func (s Series) Since(t time.Time) Series {
	if s.Period == 0 || !t.After(s.Start) {
		return s
	}
	return s.Slice(min(int((t.Sub(s.Start)+s.Period-1)/s.Period), len(s.Values)), len(s.Values))
}

// Last keeps the final datapoints that cover d.
func (s Series) Last(d time.Duration) Series {
	if s.Period == 0 {
		return s
	}
	return s.Slice(max(len(s.Values)-int((d+s.Period-1)/s.Period), 0), len(s.Values))
}

// Latest is the newest datapoint, stamped with the end of its period.
func (s Series) Latest() (Point, bool) {
	s = s.Trimmed()
	if len(s.Values) == 0 {
		return Point{}, false
	}
	return Point{At: s.End(), Value: s.Values[len(s.Values)-1]}, true
}

// TimeWhere is the time covered by datapoints that are present and pass the test.
func (s Series) TimeWhere(test func(float64) bool) time.Duration {
	var total time.Duration
	for _, v := range s.Values {
		if !math.IsNaN(v) && test(v) {
			total += s.Period
		}
	}
	return total
}

// Covered is the time covered by datapoints that are present.
func (s Series) Covered() time.Duration { return s.TimeWhere(func(float64) bool { return true }) }

// Mean is the average of the datapoints that are present, or NaN.
func (s Series) Mean() float64 {
	var sum, count float64
	for _, v := range s.Values {
		if !math.IsNaN(v) {
			sum, count = sum+v, count+1
		}
	}
	return sum / count
}

// Max is the highest datapoint, or zero if none is positive.
func (s Series) Max() float64 {
	var highest float64
	for _, v := range s.Values {
		if v > highest {
			highest = v
		}
	}
	return highest
}

// Map returns a copy with f applied to the index and value of every datapoint, missing ones included.
func (s Series) Map(f func(i int, v float64) float64) Series {
	values := make([]float64, len(s.Values))
	for i, v := range s.Values {
		values[i] = f(i, v)
	}
	s.Values = values
	return s
}

// Scaled returns a copy multiplied by factor.
func (s Series) Scaled(factor float64) Series {
	s.Values = slices.Clone(s.Values)
	for i := range s.Values {
		s.Values[i] *= factor
	}
	return s
}

// Beside returns the other series on this one's datapoints, so that the two can be indexed together.
func (s Series) Beside(other Series) []float64 {
	if len(other.Values) == 0 {
		return gap(len(s.Values))
	}
	if s.Period == 0 || other.Period != s.Period {
		return s.Map(func(i int, _ float64) float64 { return other.At(s.TimeOf(i)) }).Values
	}
	offset := int(s.Start.Sub(other.Start) / s.Period)
	if offset >= 0 && len(s.Values) > 0 && offset+len(s.Values) <= len(other.Values) {
		return slices.Clone(other.Values[offset:][:len(s.Values)])
	}
	values := gap(len(s.Values))
	if -offset < len(values) && offset < len(other.Values) {
		copy(values[max(-offset, 0):], other.Values[max(offset, 0):])
	}
	return values
}

// Plus adds another series. A datapoint missing from either is missing from the sum.
func (s Series) Plus(other Series) Series {
	sums := s.Beside(other)
	for i, v := range s.Values {
		sums[i] += v
	}
	s.Values = sums
	return s.Trimmed()
}

// Load is the series as demand. Gaps are left out: they are unknown, not idle.
func (s Series) Load() bucket.Load {
	load := make(bucket.Load, 0, len(s.Values))
	for _, v := range s.Values {
		if !math.IsNaN(v) {
			load = append(load, bucket.Span{Duration: s.Period, Rate: v})
		}
	}
	return load
}
