package bucket_test

import (
	"flag"
	"math"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/burstguard/burstguard/shared/bucket"
)

// TestMain fixes the seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func drawBucket(t *rapid.T) (b bucket.Bucket, level float64) {
	b.Capacity, b.Refill = rapid.Float64Range(0, 1e5).Draw(t, "capacity"), rapid.Float64Range(0.1, 50).Draw(t, "refill")
	b.Peak = b.Refill + rapid.Float64Range(0, 100).Draw(t, "burst")
	return b, b.Capacity * rapid.Float64Range(0, 1).Draw(t, "level")
}

func drawLoad(t *rapid.T, most float64) bucket.Load {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) bucket.Span {
		return bucket.Span{
			Duration: time.Duration(rapid.IntRange(1, 600).Draw(t, "minutes")) * time.Minute, Rate: rapid.Float64Range(0, most).Draw(t, "rate"),
		}
	}), 1, 6).Draw(t, "load")
}

func agree(t *rapid.T, what string, got, want float64) {
	if !(math.Abs(got-want) <= 1e-6*max(1, math.Abs(want))) {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func TestReplayAgreesWithABucketThatTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, level := drawBucket(t)
		load := drawLoad(t, 200)
		got, unmet, lowest := b.Replay(level, load), 0.0, level
		for _, span := range load {
			for range int(span.Duration.Seconds()) {
				served := min(span.Rate, b.Peak, level+b.Refill)
				level, unmet = min(level+b.Refill-served, b.Capacity), unmet+span.Rate-served
				lowest = min(lowest, level)
			}
		}
		agree(t, "level", got.Level, level)
		agree(t, "lowest", got.Lowest, lowest)
		agree(t, "unmet", got.Unmet, unmet)
	})
}

func TestSustainableRefillIsEnoughAndNoMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, _ := drawBucket(t)
		load := drawLoad(t, 200)
		enough, repeated := b.SustainableRefill(load), bucket.Load{}
		for range 5 {
			repeated = append(repeated, load...)
		}
		unmet := func(refill float64) float64 {
			return bucket.Bucket{Capacity: b.Capacity, Refill: refill, Peak: math.Inf(1)}.Replay(b.Capacity, repeated).Unmet
		}
		agree(t, "unmet", unmet(enough), 0)
		if less := enough*0.99 - 1e-6; less > load.Mean() && unmet(less) == 0 {
			t.Fatalf("%v also holds, so %v is not the least", less, enough)
		}
	})
}

func TestCreditsDoNotDependOnHowTimeIsSliced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cpu, _ := bucket.CPUFor(rapid.SampledFrom([]string{"t2.nano", "t2.2xlarge", "t3.micro", "t4g.large"}).Draw(t, "type"))
		mode := rapid.SampledFrom([]bucket.Mode{bucket.Standard, bucket.Unlimited}).Draw(t, "mode")
		start := bucket.Credits{Earned: rapid.Float64Range(0, cpu.Cap()).Draw(t, "earned"), Launch: cpu.LaunchCredits}
		load := drawLoad(t, float64(cpu.VCPUs))
		var minutes bucket.Load
		for _, span := range load {
			for range int(span.Duration.Minutes()) {
				minutes = append(minutes, bucket.Span{Duration: time.Minute, Rate: span.Rate})
			}
		}
		whole, throttled := cpu.Replay(start, mode, load)
		sliced, _ := cpu.Replay(start, mode, minutes)
		agree(t, "balance", sliced.Balance(), whole.Balance())
		agree(t, "surplus", sliced.Surplus, whole.Surplus)
		agree(t, "charged", sliced.Charged, whole.Charged)
		if mode == bucket.Unlimited && throttled > 0 {
			t.Fatalf("unlimited was throttled for %v", throttled)
		}
	})
}
