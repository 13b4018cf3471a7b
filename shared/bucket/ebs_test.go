package bucket_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
)

const mib = 1 << 20

// The table in the EBS User Guide, which rounds to seconds.
func TestGP2Table(t *testing.T) {
	for size, want := range map[int]struct{ baseline, burst, refill float64 }{
		1: {100, 1862, 54_000}, 33: {100, 1862, 54_000}, 100: {300, 2000, 18_000}, 300: {900, 2571, 6000},
		334: {1002, 2703, 5389}, 750: {2250, 7200, 2400},
	} {
		b, what := bucket.GP2(size), fmt.Sprintf("%d GiB: ", size)
		burst, _ := b.TimeToEmpty(b.Capacity, 3000)
		refill, _ := b.TimeToFull(0, 0)
		near(t, what+"baseline", b.Refill, want.baseline, 0)
		near(t, what+"burst", burst.Seconds(), want.burst, 0.5)
		near(t, what+"refill", refill.Seconds(), want.refill, 0.5)
	}
	for size, iops := range map[int]float64{1000: 3000, 5333: 15_999, 5334: 16_000, 16_384: 16_000} {
		if b := bucket.GP2(size); b.Bursts() || b.Refill != iops || b.Peak != iops {
			t.Errorf("%d GiB is %+v, want a flat %v", size, b, iops)
		}
	}
}

func TestHDDTable(t *testing.T) {
	for name, c := range map[string]struct {
		bucket.Bucket
		baseline, burst float64
	}{
		"st1 0.125 TiB": {bucket.ST1(128), 5, 31.25}, "st1 2 TiB": {bucket.ST1(2048), 80, 500}, "st1 12.5 TiB": {bucket.ST1(12_800), 500, 500},
		"sc1 0.125 TiB": {bucket.SC1(128), 1.5, 10}, "sc1 3.125 TiB": {bucket.SC1(3200), 37.5, 250}, "sc1 16 TiB": {bucket.SC1(16_384), 192, 250},
	} {
		near(t, name+" baseline", c.Refill/mib, c.baseline, 1e-9)
		near(t, name+" burst", c.Peak/mib, c.burst, 1e-9)
	}
	b := bucket.ST1(1024)
	scan, _ := b.TimeToServe(b.Capacity, 1<<40)
	near(t, "capacity of 1 TiB", b.Capacity, 1<<40, 0)
	near(t, "hours to scan it", scan.Hours(), 1.17, 0.005)
}

// A published test ran a t3.micro at its maximum from 93%. It lost 3.3 to 3.5 points a minute, was empty after 28.3
// minutes and then held 10.9 MB/s.
func TestInstanceEBSMatchesAMeasuredT3Micro(t *testing.T) {
	b := bucket.InstanceEBS(10.875, 260.625)
	level := 0.93 * b.Capacity
	lasts, _ := b.TimeToEmpty(level, 260.6)
	near(t, "minutes to empty", lasts.Minutes(), 28.3, 0.5)
	near(t, "points a minute", 100*(level-b.Step(level, 260.6, time.Minute).Level)/b.Capacity, 3.4, 0.1)
	near(t, "MB/s when empty", 260.6-b.Step(0, 260.6, time.Second).Unmet, 10.9, 0.05)
	if flat := bucket.InstanceEBS(20_000, 20_000); flat != bucket.Ceiling(20_000) {
		t.Errorf("a type that cannot burst has %+v", flat)
	}
}
