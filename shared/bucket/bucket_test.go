package bucket_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
)

// near is two-sided, and fails on NaN.
func near(t testing.TB, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s = %v, want %v ± %v", what, got, want, within)
	}
}

var small = bucket.Bucket{Capacity: 100, Refill: 1, Peak: 11}

func TestStep(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		level, demand float64
		d             time.Duration
		want          bucket.Outcome
	}{
		"fills to the brim":       {90, 0, 60 * s, bucket.Outcome{Level: 100, Lowest: 90}},
		"drains":                  {100, 6, 10 * s, bucket.Outcome{Level: 50, Lowest: 50}},
		"empties just at the end": {50, 6, 10 * s, bucket.Outcome{}},
		"runs dry":                {50, 6, 30 * s, bucket.Outcome{Unmet: 100, Throttled: 20 * s, FirstThrottle: 10 * s}},
		"empty at the baseline":   {0, 1, 60 * s, bucket.Outcome{}},
		"over the peak":           {100, 12, 5 * s, bucket.Outcome{Level: 50, Lowest: 50, Unmet: 5, Throttled: 5 * s}},
		"over the peak and dry":   {100, 12, 20 * s, bucket.Outcome{Unmet: 120, Throttled: 20 * s}},
		"level over the brim":     {500, 6, 10 * s, bucket.Outcome{Level: 50, Lowest: 50}},
		"negative level":          {-5, 0, 10 * s, bucket.Outcome{Level: 10}},
		"negative demand":         {10, -5, 10 * s, bucket.Outcome{Level: 20, Lowest: 10}},
		"negative time":           {10, 6, -s, bucket.Outcome{Level: 10, Lowest: 10}},
	} {
		if got := small.Step(c.level, c.demand, c.d); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestTimes(t *testing.T) {
	const never = -1
	seconds := func(d time.Duration, ok bool) float64 {
		if !ok {
			return never
		}
		return d.Seconds()
	}
	for name, c := range map[string]struct{ got, want float64 }{
		"empty at the baseline":     {seconds(small.TimeToEmpty(50, 1)), never},
		"empty over the peak":       {seconds(small.TimeToEmpty(50, 1000)), 5},
		"empty at an unknown rate":  {seconds(small.TimeToEmpty(50, math.NaN())), never},
		"empty after centuries":     {seconds(small.TimeToEmpty(50, 1+1e-12)), time.Duration(math.MaxInt64).Seconds()},
		"empty a ceiling":           {seconds(bucket.Ceiling(5).TimeToEmpty(0, 9)), never},
		"full already":              {seconds(small.TimeToFull(100, 1)), 0},
		"full at half the baseline": {seconds(small.TimeToFull(50, 0.5)), 100},
		"full at the baseline":      {seconds(small.TimeToFull(50, 1)), never},
		"serve nothing":             {seconds(small.TimeToServe(0, 0)), 0},
		"serve at the peak":         {seconds(small.TimeToServe(100, 110)), 10},
		"serve past empty":          {seconds(small.TimeToServe(100, 130)), 30},
		"serve with no refill":      {seconds(bucket.Bucket{Capacity: 9, Peak: 1}.TimeToServe(9, 10)), never},
		"serve with no bucket":      {seconds(bucket.Bucket{}.TimeToServe(0, 1)), never},
	} {
		near(t, name, c.got, c.want, 1e-6)
	}
}

func TestReplayTimesTheFirstThrottleFromTheStart(t *testing.T) {
	got := small.Replay(100, bucket.Load{
		{Duration: time.Minute, Rate: 0}, {Duration: 30 * time.Second, Rate: 6}, {Duration: time.Minute, Rate: 0},
		{Duration: 20 * time.Second, Rate: 6}, {Duration: 5 * time.Second, Rate: 0},
	})
	want := bucket.Outcome{Level: 5, Unmet: 90, Throttled: 18 * time.Second, FirstThrottle: 80 * time.Second}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSustainableRefillSeesABurstThatStraddlesTheRepeat(t *testing.T) {
	load := bucket.Load{{Duration: 10 * time.Second, Rate: 10}, {Duration: time.Hour, Rate: 0}, {Duration: 10 * time.Second, Rate: 10}}
	near(t, "refill", small.SustainableRefill(load), 5, 1e-6)
	near(t, "refill for no load", small.SustainableRefill(nil), 0, 0)
}

func TestLoad(t *testing.T) {
	load := bucket.Load{{Duration: time.Minute, Rate: 4}, {Duration: 3 * time.Minute, Rate: 8}}
	near(t, "total", load.Total(), 1680, 0)
	near(t, "mean", load.Mean(), 7, 0)
	near(t, "scaled peak", load.Scaled(2).Peak(), 16, 0)
	near(t, "peak after scaling a copy", load.Peak(), 8, 0)
	near(t, "mean of nothing", bucket.Load{}.Mean(), 0, 0)
	for d, want := range map[time.Duration]bucket.Load{0: nil, time.Second: load[1:], 3 * time.Minute: load[1:], time.Hour: load} {
		if got := load.Last(d); !slices.Equal(got, want) {
			t.Errorf("Last(%v) = %v, want %v", d, got, want)
		}
	}
}

func TestNetworkEstimateFitsPublicMeasurements(t *testing.T) {
	// A 0.74 Gbps baseline was measured to hold 9.7 Gbps for 300 to 350 s, and 1.24 Gbps for 550 to 750 s.
	for baseline, measured := range map[float64]float64{0.74: 325, 1.24: 650} {
		link := bucket.EstimatedNetwork(baseline, 10)
		lasts, _ := link.TimeToEmpty(link.Capacity, 9.7)
		near(t, "burst", lasts.Seconds(), measured, measured/5)
	}
	if link := bucket.EstimatedNetwork(25, 25); link != bucket.Ceiling(25) || link.Bursts() {
		t.Errorf("a flat link is %+v", link)
	}
}
