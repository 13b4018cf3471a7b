// Package metricstore keeps the simulated account's CloudWatch series and evaluates alarms on them.
package metricstore

import (
	"hash/fnv"
	"math"
	"strconv"
	"strings"
	"time"
)

// Minute is a time, or a span, in whole minutes. Times count from the Unix epoch.
type Minute int64

// MinuteOf is the minute in which a time falls.
func MinuteOf(t time.Time) Minute { return Minute(t.Unix() / 60) }

// Time is the start of the minute.
func (m Minute) Time() time.Time { return time.Unix(int64(m)*60, 0).UTC() }

// Cadence is how a metric is published.
type Cadence struct {
	// Sample is the time between samples, and Period between datapoints, each of which sums up its samples.
	Sample, Period Minute
	// Delay is how long after its period a datapoint appears.
	Delay Minute
}

// The cadences.
var (
	Basic    = Cadence{Sample: 1, Period: 5, Delay: 5}
	Credits  = Cadence{Sample: 5, Period: 5, Delay: 5}
	Detailed = Cadence{Sample: 1, Period: 1, Delay: 2}
)

// Statistic is a way to sum up samples.
type Statistic string

// The statistics.
const (
	Average     Statistic = "Average"
	Sum         Statistic = "Sum"
	Minimum     Statistic = "Minimum"
	Maximum     Statistic = "Maximum"
	SampleCount Statistic = "SampleCount"
)

// Percentile is the share of samples that a statistic such as p99 stands for.
func (s Statistic) Percentile() (share float64, is bool) {
	digits, is := strings.CutPrefix(string(s), "p")
	if !is {
		return 0, false
	}
	percent, err := strconv.ParseFloat(digits, 64)
	return percent / 100, err == nil && percent >= 0 && percent <= 100
}

// Statistics lists those that the simulator serves, besides percentiles.
var Statistics = []Statistic{Average, Sum, Minimum, Maximum, SampleCount}

// Store holds every series.
type Store struct {
	seed   uint64
	gaps   float64
	byKey  map[string]*Series
	series []*Series
}

// NewStore returns a store that loses that share of its datapoints, chosen by the seed.
func NewStore(seed uint64, gaps float64) *Store {
	return &Store{seed: seed, gaps: gaps, byKey: map[string]*Series{}}
}

// Open returns a series to write to, creating it if need be.
func (s *Store) Open(id ID, cadence Cadence) *Series {
	key := id.key()
	series := s.byKey[key]
	if series == nil {
		series = &Series{ID: id, cadence: cadence, gaps: s.gaps, dice: NewDice(s.seed, key)}
		s.byKey[key] = series
		s.series = append(s.series, series)
	}
	return series
}

// Find returns a series, or nil.
func (s *Store) Find(id ID) *Series { return s.byKey[id.key()] }

// All returns every series, oldest first.
func (s *Store) All() []*Series { return s.series }

// Dice gives random numbers by position, so that a draw never depends on which others were made.
type Dice uint64

// NewDice returns the dice of one named stream.
func NewDice(seed uint64, stream string) Dice {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(stream)) // a hash never fails to write
	return Dice(Dice(seed).Bits(0) ^ hash.Sum64())
}

// Bits is the SplitMix64 output at a position.
func (d Dice) Bits(position int64) uint64 {
	x := uint64(d) + uint64(position+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Uniform is in [0, 1).
func (d Dice) Uniform(position int64) float64 { return float64(d.Bits(position)>>11) / (1 << 53) }

// Normal is close to a standard normal draw, and within 3.5 of zero.
func (d Dice) Normal(position int64) float64 {
	x := d.Bits(position)
	sum := x&0xffff + x>>16&0xffff + x>>32&0xffff + x>>48
	return (float64(sum)/0xffff - 2) * math.Sqrt(3)
}
