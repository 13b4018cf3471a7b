package bucket_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
)

func cpuOf(t testing.TB, name string) bucket.CPU {
	t.Helper()
	cpu, ok := bucket.CPUFor(name)
	if !ok {
		t.Fatalf("%s has no credit model", name)
	}
	return cpu
}

// The EC2 User Guide's three examples. It rounds 122.4 to 122 and 303.6 to 304.
func TestWorkedCreditExamples(t *testing.T) {
	type period struct{ hours, percent, balance, surplus, charged float64 }
	for _, example := range []struct {
		name    string
		mode    bucket.Mode
		periods []period
	}{
		{"t3.nano", bucket.Standard, []period{
			{24, 0, 144, 0, 0}, {12, 2.5, 144, 0, 0}, {24, 7, 86.4, 0, 0}, {12, 2.5, 122.4, 0, 0}, {2, 60, 0, 0, 0}, {14, 5, 0, 0, 0}, {24, 0, 144, 0, 0},
		}},
		{"t2.nano", bucket.Standard, []period{
			{24, 0, 102, 0, 0}, {12, 0, 102, 0, 0}, {25, 2, 72, 0, 0}, {11, 2, 72, 0, 0}, {3, 20, 45, 0, 0}, {15, 2, 72, 0, 0}, {6, 0, 72, 0, 0},
		}},
		{"t3.nano", bucket.Unlimited, []period{
			{24, 0, 144, 0, 0}, {12, 2.5, 144, 0, 0}, {24, 7, 86.4, 0, 0}, {12, 2.5, 122.4, 0, 0},
			{5, 100, 0, 144, 303.6}, {13, 5, 0, 144, 303.6}, {24, 0, 0, 0, 303.6},
		}},
	} {
		cpu := cpuOf(t, example.name)
		credits := bucket.Credits{Launch: cpu.LaunchCredits}
		for i, p := range example.periods {
			credits, _ = cpu.Step(credits, example.mode, p.percent/100*float64(cpu.VCPUs), time.Duration(p.hours)*time.Hour)
			what := fmt.Sprintf("%s %s, period %d: ", example.name, example.mode, i+1)
			near(t, what+"balance", credits.Balance(), p.balance, 1e-6)
			near(t, what+"surplus", credits.Surplus, p.surplus, 1e-6)
			near(t, what+"charged", credits.Charged, p.charged, 1e-6)
		}
	}
}

func TestCreditTable(t *testing.T) {
	for name, want := range map[string]struct{ cap, baseline, launch float64 }{
		"t2.nano": {72, 5, 30}, "t2.micro": {144, 10, 30}, "t2.small": {288, 20, 30}, "t2.medium": {576, 20, 60},
		"t2.large": {864, 30, 60}, "t2.xlarge": {1296, 22.5, 120}, "t2.2xlarge": {1958.4, 17, 240},
		"t3.nano": {144, 5, 0}, "t3a.micro": {288, 10, 0}, "t4g.small": {576, 20, 0}, "t3.medium": {576, 20, 0},
		"t3.large": {864, 30, 0}, "t3.xlarge": {2304, 40, 0}, "t3.2xlarge": {4608, 40, 0},
	} {
		cpu := cpuOf(t, name)
		near(t, name+" cap", cpu.Cap(), want.cap, 1e-9)
		near(t, name+" baseline", cpu.Baseline()*100, want.baseline, 1e-9)
		near(t, name+" launch credits", cpu.LaunchCredits, want.launch, 0)
	}
	for _, name := range []string{"", "t3", "t3.", "m5.large", "m7i-flex.large", "t8i.large", "t1.micro"} {
		if cpu, ok := bucket.CPUFor(name); ok {
			t.Errorf("%q has the model %+v", name, cpu)
		}
	}
	if !cpuOf(t, "t8i.micro").Provisional || !cpuOf(t, "t9g.micro").Provisional || cpuOf(t, "t4g.micro").Provisional {
		t.Error("t8i and t9g, and no others, should be provisional")
	}
}

func TestCreditSteps(t *testing.T) {
	for name, c := range map[string]struct {
		instance  string
		mode      bucket.Mode
		from, to  bucket.Credits
		vcpus     float64
		d, slowed time.Duration
	}{
		"AWS's five-minute step":      {"t3.nano", bucket.Standard, bucket.Credits{Earned: 2}, bucket.Credits{Earned: 1.5}, 0.2, 5 * time.Minute, 0},
		"a full bucket lasts 6 hours": {"t3.medium", bucket.Standard, bucket.Credits{Earned: 576}, bucket.Credits{}, 2, 7 * time.Hour, time.Hour},
		"launch credits overflow":     {"t2.micro", bucket.Standard, bucket.Credits{Launch: 30}, bucket.Credits{Launch: 30, Earned: 144}, 0, 48 * time.Hour, 0},
		"launch credits run out":      {"t2.micro", bucket.Standard, bucket.Credits{Launch: 30}, bucket.Credits{}, 1, time.Hour, 1600 * time.Second},
		"unlimited forfeits them":     {"t2.micro", bucket.Unlimited, bucket.Credits{Launch: 30}, bucket.Credits{Earned: 6}, 0, time.Hour, 0},
		"standard bills the surplus":  {"t3.nano", bucket.Standard, bucket.Credits{Surplus: 40, Charged: 2}, bucket.Credits{Earned: 6, Charged: 42}, 0, time.Hour, 0},
		"unlimited has a ceiling":     {"t3.nano", bucket.Unlimited, bucket.Credits{}, bucket.Credits{Surplus: 114}, 3, time.Hour, time.Hour},
	} {
		got, slowed := cpuOf(t, c.instance).Step(c.from, c.mode, c.vcpus, c.d)
		near(t, name+": earned", got.Earned, c.to.Earned, 1e-9)
		near(t, name+": launch", got.Launch, c.to.Launch, 1e-9)
		near(t, name+": surplus", got.Surplus, c.to.Surplus, 1e-9)
		near(t, name+": charged", got.Charged, c.to.Charged, 1e-9)
		near(t, name+": seconds throttled", slowed.Seconds(), c.slowed.Seconds(), 1e-6)
	}
}

func TestBreakevens(t *testing.T) {
	for _, c := range []struct {
		name                string
		own, fixed, percent float64
	}{
		{"t3.large", 0.0835, 0.096, 42.5}, {"t3.xlarge", 0.167, 0.192, 52.5}, {"t3.2xlarge", 0.334, 0.384, 52.5}, // AWS's own
		{"t3.large", 0.0832, 0.096, 42.8}, {"t3.xlarge", 0.1664, 0.192, 52.8}, {"t3.2xlarge", 0.3328, 0.384, 52.8},
		{"t3.large", 0.0832, 0.0864, 33.2}, {"t4g.large", 0.0672, 0.077, 42.25}, {"t3.medium", 0.0416, 0.085, 63.4},
	} {
		cpu := cpuOf(t, c.name)
		breakeven := cpu.Breakeven(c.own, c.fixed)
		near(t, c.name+" breakeven", breakeven*100, c.percent, 1e-9)
		near(t, c.name+" price at breakeven", c.own+cpu.HourlySurplusCost(breakeven), c.fixed, 1e-12)
	}
}

func TestSurplusBilling(t *testing.T) {
	cpu := cpuOf(t, "t3.large")
	near(t, "25 credits on Linux", cpu.SurplusCost(25), 0.02, 0.001)
	near(t, "25 credits on Windows", cpu.OnWindows().SurplusCost(25), 0.04, 1e-12)
	near(t, "the most that a stop bills", cpu.SurplusCost(cpu.Cap()), 0.72, 1e-12)
	near(t, "an hour at full CPU", 0.0832+cpu.HourlySurplusCost(1), 0.1532, 1e-12)
	near(t, "an hour over full CPU", cpu.HourlySurplusCost(3), 0.07, 1e-12)
	near(t, "an hour under baseline", cpu.HourlySurplusCost(0.1), 0, 0)
}
