package diagnose

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

func burning(percent, credits []float64) Observation {
	return observed("t3.medium").reports(testInstance, resource.CPUUtilization, percent).reports(testInstance, resource.CreditBalance, credits)
}

func TestThinOrStaleDataIsUnknown(t *testing.T) {
	stopped, detached := observed("t3.medium"), observed("m5.large", gp2Spec)
	stopped.Instance.State = resource.Stopped
	detached.Instance, detached.Volumes[0].AttachedTo = nil, ""
	stale := burning(slices.Concat(held(20, time.Hour), held(gap, 25*time.Minute)), slices.Concat(held(0, time.Hour), held(gap, 25*time.Minute)))
	for says, o := range map[string]Observation{
		"has no datapoint": observed("t3.medium", gp2Spec), "from the last 20 min": stale, "is stopped": stopped, "not attached": detached,
	} {
		if got := Diagnose(o).Summary(); !strings.HasPrefix(got, "the data is too thin") || !strings.Contains(got, says) {
			t.Errorf("%q does not say that the data is too thin, and %q", got, says)
		}
	}
	unknown := burning(held(20, time.Hour), held(0, time.Hour))
	unknown.Instance.Type = "t99.large"
	wantReading(t, unknown, testInstance, settings.CPUCredits, casefile.Unknown, "", "no credit rates")
}

func TestAnEmptyBalanceThrottlesOnlyALoadThatPresses(t *testing.T) {
	wantReading(t, burning(held(20, time.Hour), held(0.02, time.Hour)), testInstance, settings.CPUCredits, casefile.Throttled, casefile.High)
	wantReading(t, burning([]float64{0.5}, []float64{0}), testInstance, settings.CPUCredits, casefile.Fine, casefile.High)
	wantReading(t, burning([]float64{5, 5, 5}, []float64{0, 1.5, 2.8}), testInstance, settings.CPUCredits, casefile.Fine, casefile.High)
}

func TestADrainingBalanceIsLookedAtAgainBeforeItsLeadRunsOut(t *testing.T) {
	// At 100% a t3.medium loses 96 credits an hour.
	r := wantReading(t, burning(held(100, 10*time.Minute), []float64{296, 288}), testInstance, settings.CPUCredits, casefile.Draining, casefile.High)
	if left := r.EmptyAt.Sub(testNow); left != 3*time.Hour || r.Again <= 0 || r.Again > left-cpuLead {
		t.Errorf("empties in %v and is looked at again in %v", left, r.Again)
	}
	wantReading(t, burning(held(100, 10*time.Minute), []float64{72, 64}), testInstance, settings.CPUCredits, casefile.WillThrottle, casefile.High, "40 min")
}

func TestRandomIOOnAnHDDIsReadFromItsBalance(t *testing.T) {
	o := observed("m5.large", resource.VolumeSpec{Type: resource.ST1, Size: 500}).
		reports(testVolume, resource.VolumeReadBytes, held(100*16<<10, 20*time.Minute)).
		reports(testVolume, resource.VolumeReadOps, held(100, 20*time.Minute)).
		reports(testVolume, resource.BurstBalance, []float64{29.1, 24.4, 19.7, 15})
	wantReading(t, o, testVolume, settings.VolumeBurst, casefile.WillThrottle, casefile.High, "from 100 MiB/s to 20 MiB/s")
}

func TestAgentEvidence(t *testing.T) {
	o := observed("m5.large").reports(testInstance, resource.CPUUtilization, held(100, 4*time.Hour))
	wantReading(t, o, testInstance, settings.CPUCeiling, casefile.Throttled, casefile.Medium)
	o.reports(testInstance, resource.CPUSteal, held(25, time.Hour)).reports(testInstance, resource.MemoryUsed, held(97, time.Hour))
	wantReading(t, o, testInstance, settings.CPUCeiling, casefile.Throttled, casefile.High, "lost 25%", "memory is 97% full")
}

func TestAFullCPUThatHasEndedInIdlenessIsTooWeakToActOn(t *testing.T) {
	o := observed("m5.large").reports(testInstance, resource.CPUUtilization, held(100, 5*time.Hour), held(2, 19*time.Hour), held(100, 5*time.Hour))
	o.reports(testInstance, resource.CPUSteal, held(25, time.Hour))
	wantReading(t, o, testInstance, settings.CPUCeiling, casefile.Throttled, casefile.Low, "as jobs do")
	o.WorkloadStated = true
	wantReading(t, o, testInstance, settings.CPUCeiling, casefile.Throttled, casefile.High)
}

func TestNetworkShapes(t *testing.T) {
	sending := func(parts ...[]float64) Observation {
		return observed("m5.large").reports(testInstance, resource.NetworkOut, parts...)
	}
	baseline := held(0.75*oneGbps, 2*time.Hour)
	wantReading(t, sending(baseline), testInstance, settings.NetworkOut, casefile.Fine, casefile.Medium, "no burst came first")
	fell := sending(held(4*oneGbps, 15*time.Minute), baseline)
	wantReading(t, fell, testInstance, settings.NetworkOut, casefile.Throttled, casefile.High, "burst to 4 Gbps")
	wantReading(t, fell, testInstance, settings.NetworkIn, casefile.Unknown, "")
	fell.reports(testInstance, resource.DroppedOut, held(1e6, time.Hour))
	wantReading(t, fell, testInstance, settings.NetworkOut, casefile.Fine, casefile.High, "is not rising")

	if r := wantReading(t, sending(held(oneGbps, time.Hour)), testInstance, settings.NetworkOut, casefile.Draining, casefile.Medium); !r.Estimated {
		t.Error("a forecast from an unpublished bucket is not marked as an estimate")
	}
	flow := observed("m5.24xlarge").reports(testInstance, resource.NetworkIn, held(5*oneGbps, time.Hour))
	wantReading(t, flow, testInstance, settings.NetworkFlow, casefile.Throttled, casefile.Medium, "one flow")
}

func TestACounterMustKeepRising(t *testing.T) {
	for status, counts := range map[casefile.Status][][]float64{
		casefile.Throttled: {{5, 9, 14, 20}, {900, 2, 7, 12}},
		casefile.Fine:      {{900, 900, 900, 900}, {900, 0, 0, 0}, {5, 5, 5, 9}},
	} {
		for _, values := range counts {
			wantReading(t, observed("m5.large").reports(testInstance, resource.DroppedPackets, values), testInstance, settings.NetworkPackets, status, casefile.High)
		}
	}
}

func TestGateways(t *testing.T) {
	const nat, vpn resource.ID = "nat-0123456789abcdef0", "vpn-0123456789abcdef0"
	for says, c := range map[string]struct {
		id    resource.ID
		rates map[string]float64
	}{
		"bandwidth is at its ceiling of 100 Gbps":           {nat, map[string]float64{"BytesInFromSource": 30 * oneGbps, "BytesInFromDestination": 70 * oneGbps}},
		"at its ceiling of 10 million packets":              {nat, map[string]float64{"PacketsInFromSource": 5e6, "PacketsInFromDestination": 5e6}},
		"nothing is wrong with the 1 limits":                {nat, map[string]float64{"BytesInFromSource": 5 * oneGbps}},
		"outbound bandwidth is at its ceiling of 1.25 Gbps": {vpn, map[string]float64{"TunnelDataIn": 1e6, "TunnelDataOut": 1.25 * oneGbps}},
		"none of the 2 limits":                              {vpn, map[string]float64{"TunnelDataIn": 1e6, "TunnelDataOut": 3 * oneGbps}},
	} {
		o := Observation{Now: testNow, Subject: c.id, Signals: map[SignalKey]Signal{}}
		history, _ := Probes(o, nil)
		for _, probe := range history {
			if rate, reported := c.rates[probe.Metric.Name]; reported {
				o.reports(c.id, probe.Metric, held(rate, time.Hour))
			}
		}
		if got := Diagnose(o).Summary(); !strings.Contains(got, says) {
			t.Errorf("%q does not say %q", got, says)
		}
	}
}

func TestSignalsMendSumsAndRefuseFiveMinuteOnesReadByTheMinute(t *testing.T) {
	asked := resource.Probes(testVolume, resource.VolumeReadOps)
	signal := func(history, minutes []float64) Signal {
		return Signals(
			Samples{asked, []resource.Series{seriesToNow(resource.BasicPeriod, history)}},
			Samples{asked, []resource.Series{seriesToNow(resource.DetailedPeriod, minutes)}},
		)[SignalKey{testVolume, resource.VolumeReadOps}]
	}
	if got := signal([]float64{80, 60}, []float64{100, gap, 100, 100, 100, 100, 100, 100, gap, gap}).History.Values; !slices.Equal(got, []float64{100, 100}) {
		t.Errorf("sums that lack some minutes read %v", got)
	}
	if got := signal([]float64{100, 100}, []float64{500, gap, gap, gap, gap, 500}).current(testNow); got != 100 {
		t.Errorf("five-minute sums read %v", got)
	}
}

func TestOneInterfacesOldDropsDoNotHideAnothersNewOnes(t *testing.T) {
	o := observed("m5.large")
	o.Signals = Signals(Samples{}, Samples{resource.Probes(testInstance, resource.DroppedPackets, resource.DroppedPackets), []resource.Series{
		seriesToNow(time.Minute, []float64{9000, 9000, gap, 9000, 9000}), seriesToNow(time.Minute, []float64{1, 2, 3, 4, 5}),
	}})
	wantReading(t, o, testInstance, settings.NetworkPackets, casefile.Throttled, casefile.High)
}

func TestUseThatNeverQuiteReachesACeilingIsTooWeakToActOn(t *testing.T) {
	o := observed("m5.4xlarge", gp3Spec).reports(testVolume, resource.VolumeReadOps, held(2955, time.Hour))
	wantReading(t, o, testVolume, settings.VolumeIOPS, casefile.Throttled, casefile.Low, "never quite reached")
	o.reports(testVolume, resource.IOPSExceeded, held(1, time.Hour))
	wantReading(t, o, testVolume, settings.VolumeIOPS, casefile.Throttled, casefile.High, "is set")
	o.reports(testVolume, resource.IOPSExceeded, held(0, time.Hour))
	wantReading(t, o, testVolume, settings.VolumeIOPS, casefile.Fine, casefile.Medium, "no more is asked for")
}

func TestSumsThatLackAMinuteDoNotRefillTheNetworkBucket(t *testing.T) {
	const baseline = 0.75e9 / 8
	plateau := slices.Repeat([]float64{baseline, baseline * 0.8, baseline, baseline * 0.6}, 100)
	o := observed("m5.large").reports(testInstance, resource.NetworkIn, held(4*oneGbps, 15*time.Minute), plateau, held(baseline, time.Hour))
	wantReading(t, o, testInstance, settings.NetworkIn, casefile.Throttled, casefile.High)
}

func TestAnHDDThatStaysEmptyUnderRandomIOIsThrottledDespiteGaps(t *testing.T) {
	o := observed("m5.large", resource.VolumeSpec{Type: resource.SC1, Size: 500}).
		reports(testVolume, resource.VolumeReadBytes, held(6*16<<10, 25*time.Minute)).
		reports(testVolume, resource.BurstBalance, []float64{0, 0, 0, gap, 0})
	wantReading(t, o, testVolume, settings.VolumeBurst, casefile.Throttled, casefile.High)
}

func TestAFullCPUIsWorthAStopSoonerIfItWasNeverIdle(t *testing.T) {
	for _, c := range []struct {
		before  float64
		full    time.Duration
		lasting bool
	}{{40, 2 * time.Hour, false}, {40, 3 * time.Hour, true}, {2, 20 * time.Hour, false}, {2, 23 * time.Hour, true}} {
		o := observed("m5.large").reports(testInstance, resource.CPUUtilization, held(c.before, time.Hour), held(100, c.full))
		if r := wantReading(t, o, testInstance, settings.CPUCeiling, casefile.Throttled, casefile.Medium); r.Lasting != c.lasting {
			t.Errorf("%v at full CPU after %v%%: lasting is %t", c.full, c.before, r.Lasting)
		}
	}
}

func TestSpikesDoNotAddUpToAPlateau(t *testing.T) {
	days := func(hour ...[]float64) Observation {
		return observed("m5.4xlarge", gp3Spec).reports(testVolume, resource.VolumeReadOps, slices.Repeat(slices.Concat(hour...), 48))
	}
	wantReading(t, days(held(3000, 10*time.Minute), held(200, 50*time.Minute)), testVolume, settings.VolumeIOPS, casefile.Fine, casefile.High)
	wantReading(t, days(held(3000, 20*time.Minute), held(200, 40*time.Minute)), testVolume, settings.VolumeIOPS, casefile.WillThrottle, casefile.Medium)
}

func TestAFlowCapIsToldFromAnEqualBaselineByTheBurst(t *testing.T) {
	o := observed("m5.4xlarge").reports(testInstance, resource.NetworkOut, held(5*oneGbps, time.Hour))
	wantReading(t, o, testInstance, settings.NetworkFlow, casefile.Throttled, casefile.Medium)
	o.reports(testInstance, resource.NetworkOut, held(9*oneGbps, time.Hour), held(5*oneGbps, time.Hour))
	wantReading(t, o, testInstance, settings.NetworkFlow, "", "")
	wantReading(t, o, testInstance, settings.NetworkOut, casefile.Throttled, casefile.High)
}
