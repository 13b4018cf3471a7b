package bucket_test

import (
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
)

func ExampleBucket_TimeToEmpty() {
	volume := bucket.GP2(100)
	left, _ := volume.TimeToEmpty(0.6*volume.Capacity, 1800)
	fmt.Printf("at 60%%, 1,800 IOPS last %v and then fall to %.0f\n", left, volume.Refill)
	// Output: at 60%, 1,800 IOPS last 36m0s and then fall to 300
}

func ExampleBucket_Replay() {
	volume := bucket.GP2(200)
	night := bucket.Load{{Duration: 2 * time.Hour, Rate: 1800}, {Duration: 22 * time.Hour, Rate: 50}}
	outcome := volume.Replay(volume.Capacity, night)
	fmt.Printf("throttled after %v, for %v; a baseline of %.0f IOPS would hold\n",
		outcome.FirstThrottle, outcome.Throttled, volume.SustainableRefill(night))
	// Output: throttled after 1h15m0s, for 45m0s; a baseline of 1050 IOPS would hold
}

func ExampleCPU_Step() {
	cpu, _ := bucket.CPUFor("t3.medium")
	full := bucket.Credits{Earned: cpu.Cap()}
	_, throttled := cpu.Step(full, bucket.Standard, 2, 24*time.Hour)
	after, _ := cpu.Step(full, bucket.Unlimited, 2, 24*time.Hour)
	fmt.Printf("a day at 100%%: throttled for %v, or $%.2f of surplus\n", throttled.Round(time.Second), cpu.SurplusCost(after.Owed()))
	// Output: a day at 100%: throttled for 18h0m0s, or $1.44 of surplus
}

func ExampleCPU_Breakeven() {
	cpu, _ := bucket.CPUFor("t3.large")
	fmt.Printf("an m5.large is cheaper above %.1f%% CPU\n", 100*cpu.Breakeven(0.0832, 0.096))
	// Output: an m5.large is cheaper above 42.8% CPU
}
