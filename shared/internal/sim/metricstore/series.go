package metricstore

import (
	"math"
	"slices"
)

const chunkSamples = 60

var missing = math.NaN()

// chunk holds a run of samples. Most are idle or steady, so it needs no array until they differ or have a hole.
type chunk struct {
	values   *[chunkSamples]float32
	same     float32
	from, to uint8 // the samples written, while there is no array
}

func (c *chunk) set(i uint8, value float32) {
	switch {
	case c.values != nil:
		c.values[i] = value
	case c.from == c.to:
		c.same, c.from, c.to = value, i, i+1
	case i == c.to && value == c.same:
		c.to++
	default:
		values := new([chunkSamples]float32)
		for j := range uint8(chunkSamples) {
			values[j] = float32(c.get(j))
		}
		values[i] = value
		c.values = values
	}
}

func (c *chunk) get(i uint8) float64 {
	switch {
	case c.values != nil:
		return float64(c.values[i])
	case i >= c.from && i < c.to:
		return float64(c.same)
	default:
		return missing
	}
}

// Series is one metric's samples, kept to seven significant digits.
type Series struct {
	ID ID

	cadence Cadence
	gaps    float64
	dice    Dice
	last    Minute // when it was last written to
	origin  Minute // of chunks[0]
	chunks  []chunk
}

// Put records a sample. Samples come in order of time.
func (s *Series) Put(at Minute, value float64) {
	if s.chunks == nil {
		s.origin = at - at%s.cadence.Period
	}
	s.last = at
	index := uint32(at - s.origin)
	if s.cadence.Sample > 1 {
		index /= uint32(s.cadence.Sample)
	}
	for int(index/chunkSamples) >= len(s.chunks) {
		s.chunks = append(s.chunks, chunk{})
	}
	s.chunks[index/chunkSamples].set(uint8(index%chunkSamples), float32(value))
}

// Span is the time covered by the datapoints that have appeared by now. It is empty if none has.
func (s *Series) Span(now Minute) (from, to Minute) {
	if s.chunks == nil {
		return 0, 0
	}
	period, published := s.cadence.Period, now-s.cadence.Delay
	return s.origin, max(s.origin, min(published-published%period, s.last-s.last%period+period))
}

// Read sums up the datapoints that are stamped in [from, to) and have appeared by now. As in CloudWatch, a period
// whose datapoints have only partly arrived has a value all the same.
func (s *Series) Read(statistic Statistic, from, to, now Minute) (float64, bool) {
	begin, end := s.Span(now)
	period, sample := uint32(s.cadence.Period), uint32(s.cadence.Sample)
	from, to = max(from, begin), min(to, end)
	if from >= to {
		return 0, false
	}
	count, sum, least, most := 0.0, 0.0, math.Inf(1), math.Inf(-1)
	each := period / sample
	share, ranked := statistic.Percentile()
	var samples []float64
	for point := (uint32(from-begin) + period - 1) / period; point*period < uint32(to-begin); point++ {
		if s.gaps > 0 && s.dice.Uniform(int64(point)) < s.gaps {
			continue
		}
		for index := point * each; index < (point+1)*each; index++ {
			if value := s.chunks[index/chunkSamples].get(uint8(index % chunkSamples)); !math.IsNaN(value) {
				count, sum = count+1, sum+value
				if ranked {
					samples = append(samples, value)
				}
				if value < least {
					least = value
				}
				if value > most {
					most = value
				}
			}
		}
	}
	if count == 0 {
		return 0, false
	}
	if ranked { // the nearest rank
		slices.Sort(samples)
		return samples[max(int(math.Ceil(share*count))-1, 0)], true
	}
	switch statistic {
	case Sum:
		return sum, true
	case Minimum:
		return least, true
	case Maximum:
		return most, true
	case SampleCount:
		return count, true
	default:
		return sum / count, true
	}
}

// ReadEach is Read for each period from start to end, with nothing before oldest. A period with no value has NaN.
func (s *Series) ReadEach(statistic Statistic, start, end, period, oldest, now Minute) []float64 {
	values := make([]float64, (end-start+period-1)/period)
	begin, published := s.Span(now)
	// A period made of whole datapoints, none of them lost, is a plain run of samples.
	plain := s.gaps == 0 && period%s.cadence.Period == 0 && start%s.cadence.Period == 0
	first, last := max(begin, oldest), min(end, published)
	each, index := int(period/s.cadence.Sample), int((start-begin)/s.cadence.Sample)
	for i := 0; i < len(values); {
		at, done := start+Minute(i)*period, 0
		if plain && at >= first && at+period <= last {
			from := index + i*each
			whole := values[i : i+int((last-at)/period)]
			done = s.chunks[from/chunkSamples].sumUp(statistic, from%chunkSamples, each, whole)
		}
		if done == 0 {
			value, ok := s.Read(statistic, max(at, oldest), min(at+period, end), now)
			values[i], done = value, 1
			if !ok {
				values[i] = missing
			}
		}
		i += done
	}
	return values
}

// sumUp fills values from consecutive runs of `each` samples, until the chunk ends or has a gap. It returns how many
// values it filled.
func (c *chunk) sumUp(statistic Statistic, from, each int, values []float64) int {
	if c.values == nil {
		if from < int(c.from) || from > int(c.to) || statistic == SampleCount {
			return 0
		}
		value := float64(c.same)
		if statistic == Sum {
			value *= float64(each)
		}
		values = values[:min(len(values), (int(c.to)-from)/each)]
		for i := range values {
			values[i] = value
		}
		return len(values)
	}
	values = values[:min(len(values), (chunkSamples-from)/each)]
	for i := range values {
		run, value := c.values[from+i*each:][:each], 0.0
		switch statistic {
		case Minimum:
			value = float64(slices.Min(run))
		case Maximum:
			value = float64(slices.Max(run))
		case Sum, Average:
			for _, sample := range run {
				value += float64(sample)
			}
			if statistic == Average {
				value /= float64(each)
			}
		default:
			return i
		}
		if math.IsNaN(value) {
			return i
		}
		values[i] = value
	}
	return len(values)
}
