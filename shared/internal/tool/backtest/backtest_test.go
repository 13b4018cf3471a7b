package backtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/input/series"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

var (
	monday   = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	smallGP2 = resource.VolumeSpec{Type: resource.GP2, Size: 100}
)

// holding gives each value the same length of time.
func holding(each time.Duration, values ...float64) Demand {
	d := Demand{End: monday}
	for _, value := range values {
		d.Points, d.End = append(d.Points, resource.Point{At: d.End, Value: value}), d.End.Add(each)
	}
	return d
}

func run(t *testing.T, name resource.TypeName, in Input) *Result {
	t.Helper()
	in.Type, _ = typetable.Find(name)
	if in.Settings == nil {
		in.Settings = settings.Default()
	}
	r, err := Run(in)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func near[T ~float64](t *testing.T, what string, got, want T) {
	t.Helper()
	if !(math.Abs(float64(got-want)) <= 0.011) {
		t.Errorf("%s is %v, want %v", what, float64(got), float64(want))
	}
}

func TestWorkedExamples(t *testing.T) {
	gbps := resource.Gbps(1).BytesPerSecond()
	for name, c := range map[string]struct {
		instance resource.TypeName
		Input
		limit   settings.Limit
		minutes float64
	}{
		"credits": {
			"t3.large", Input{CreditMode: resource.Standard, CPU: holding(resource.Day, 0.9)}, settings.CPUCredits,
			1440 - 864/1.2,
		},
		"at baseline": {
			"t2.2xlarge", Input{StartBalance: new(0.0), CPU: holding(resource.Day, 0.17)}, settings.CPUCredits, 0,
		},
		"launch credits": {
			"t2.micro", Input{StartBalance: new(174.0), CPU: holding(4*time.Hour, 1)}, settings.CPUCredits,
			240 - 30 - 144/0.9,
		},
		"gp2": {
			"", Input{Volume: smallGP2, IOPS: holding(time.Hour, 3000)}, settings.VolumeBurst, 60 - 5.4e6/2700/60,
		},
		"gp2 bytes": {
			"", Input{Volume: smallGP2, IOPS: holding(10*time.Minute, 1000), IOKiB: 256}, settings.VolumeThroughput, 10,
		},
		"st1": {
			"", Input{
				Volume: resource.VolumeSpec{Type: resource.ST1, Size: 1024}, Throughput: holding(2*time.Hour, 240<<20),
			},
			settings.VolumeBurst, 120 - 1024*1024/200.0/60,
		},
		"instance EBS": {"m5.large", Input{IOPS: holding(time.Hour, 18750), IOKiB: 4}, settings.InstanceEBSIOPS, 30},
		"network":      {"c5.large", Input{NetworkIn: holding(2*time.Hour, 1.5*gbps)}, settings.NetworkIn, 60},
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, c.instance, c.Input)
			near(t, "the time throttled", r.Current.ThrottledMinutes, c.minutes)
			near(t, "the time throttled by "+string(c.limit), r.Current.ThrottledBy[c.limit], c.minutes)
			if !r.Holds || r.Recommended.ThrottledMinutes != 0 {
				t.Errorf("the recommendation does not hold: %+v", r.Recommended)
			}
		})
	}
}

func TestDebtLeftAtTheEndIsPriced(t *testing.T) {
	r := run(t, "t3.large",
		Input{CreditMode: resource.Unlimited, StartBalance: new(0.0), CPU: holding(6*time.Hour, 0.9)})
	near(t, "the monthly price", r.Current.MonthlyUSD, (0.0832+1.2*0.05)*730)
}

func TestReplayAgreesWithTheBucketPackage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		name := []resource.TypeName{"t2.micro", "t2.large", "t3.small", "t4g.xlarge"}[random.IntN(4)]
		model, _ := bucket.CPUFor(string(name))
		var shares []float64
		var load bucket.Load
		for range 40 {
			shares = append(shares, math.Pow(random.Float64(), 3))
			load = append(load, bucket.Span{Duration: 97 * time.Minute, Rate: shares[len(load)] * float64(model.VCPUs)})
		}
		start := bucket.Credits{Earned: model.Cap(), Launch: model.LaunchCredits}
		r := run(t, name, Input{CreditMode: resource.Standard, StartBalance: new(start.Balance()),
			CPU: holding(97*time.Minute, shares...)})
		_, want := model.Replay(start, bucket.Standard, load)
		near(t, fmt.Sprint("the time throttled on ", name), r.Current.ThrottledMinutes, want.Minutes())
	}
}

func TestLimitsAreReplayedTogether(t *testing.T) {
	r := run(t, "t3.large", Input{
		CreditMode: resource.Standard, StartBalance: new(0.0), CPU: holding(resource.Day, 0.9),
		Volume: smallGP2, IOPS: holding(resource.Day, 12000), IOKiB: 4,
	})
	near(t, "the time throttled by both", r.Current.ThrottledMinutes, 1440)
	near(t, "the time throttled by the instance, which the volume spares",
		r.Current.ThrottledBy[settings.InstanceEBSIOPS], 0)
	spec, _ := typetable.Find(r.Recommended.Type)
	if !r.Holds || r.Recommended.Volume.IOPS < 12000 || spec.EBSIOPS.Baseline < 11000 {
		t.Errorf("the recommendation does not lift both limits: %+v", r.Recommended)
	}
}

func TestAStopHasToEarnItsDowntime(t *testing.T) {
	in := Input{CreditMode: resource.Standard, CPU: holding(resource.Day, 0.1), Settings: settings.Default()}
	r := run(t, "t3.large", in)
	if r.Recommended.Config() != r.Current.Config() ||
		!strings.Contains(r.Options[0].Lost, "a stop has to earn $10.00") {
		t.Errorf("want it to stay: %+v, %+v", r.Recommended, r.Options[0])
	}
	if last := r.Options[len(r.Options)-1]; last.Type != "t4g.large" || !strings.Contains(last.Lost, "advice only") {
		t.Errorf("want Graviton as advice: %+v", last)
	}
	in.Settings.Limits.MinSavingUSD = 5
	if got := run(t, "t3.large", in).Recommended.Type; got != "t3a.large" {
		t.Errorf("with a lower bar, %s is recommended", got)
	}
}

func TestQueuedWorkIsTimed(t *testing.T) {
	job := slices.Concat([]float64{2500}, make([]float64, 11))
	r := run(t, "", Input{Volume: smallGP2, IOPS: holding(2*time.Hour, slices.Concat(job, job)...), Queued: true,
		RunTime: 3 * time.Hour})
	near(t, "the run on gp2", r.Current.RunMinutes, (2500*7200-5.4e6)/300/60)
	near(t, "the cost of a run", r.Current.RunUSD, 10.0*24/730)
	near(t, "the run on gp3", r.Recommended.RunMinutes, 120)

	r = run(t, "",
		Input{Volume: smallGP2, IOPS: holding(time.Hour, 12000, 0), IOKiB: 4, Queued: true, RunTime: 2 * time.Hour})
	if got := r.Recommended.Volume.IOPS; got != 6000 {
		t.Errorf("%d IOPS are recommended where 6000 end the run in time", got)
	}
}

func TestALoadThatNothingCarries(t *testing.T) {
	r := run(t, "",
		Input{Volume: resource.VolumeSpec{Type: resource.GP2, Size: 4}, IOPS: holding(time.Hour, 900_000, 100)})
	if r.Holds || r.Recommended.ThrottledMinutes == 0 || !strings.Contains(r.Notes[0], "nothing") {
		t.Errorf("want it said that nothing holds: %+v", r)
	}
}

func TestEveryCPUTraceOfTheCorpus(t *testing.T) {
	corpus := os.Getenv("BURSTGUARD_CORPUS")
	if corpus == "" {
		t.Skip("BURSTGUARD_CORPUS is not set")
	}
	traces, _ := filepath.Glob(filepath.Join(corpus, "traces/*/*cpu*.csv"))
	raw, _ := filepath.Glob(filepath.Join(corpus, "traces/*/raw*.csv"))
	if len(traces) == 0 || len(raw) == 0 {
		t.Fatalf("%s has no traces", corpus)
	}
	for _, path := range append(traces, raw...) {
		hosts, _, err := Read([]string{path}, series.Options{Prefer: []string{"cpu", "%"}, Unit: series.Percent}, Hold)
		if err != nil {
			t.Fatal(err)
		}
		r := run(t, "t3.large", Input{CreditMode: resource.Standard, CPU: hosts[0].Demand})
		if length := r.End.Sub(r.Start); !r.Holds || length < 13*resource.Day || length > 31*resource.Day {
			t.Errorf("%s lasts %s and gives %+v", path, length, r.Recommended)
		}
	}
}
