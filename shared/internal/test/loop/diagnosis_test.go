package loop

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family/all"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/settings"
)

const diagnosisInAuto = "settings: {mode: auto, windows: [always]}\n"

func patrolsView(w simtest.World) *all.Account {
	deps := w.Deps(settings.PatrolFunction)
	deps.Settings = settings.Default()
	return all.Connect(observe.New(deps))
}

func readingNow(t *testing.T, w simtest.World, id resource.ID, limit settings.Limit) diagnose.Reading {
	t.Helper()
	in, err := patrolsView(w).Examine(t.Context(), id)
	r, found := in.Diagnosis.Of(id, limit)
	if err != nil || !found {
		t.Fatalf("no reading of %s: %v", limit, err)
	}
	return r
}

// alarmedLimits lists the limits on which the stack keeps an alarm for a resource, and which of those are firing.
func alarmedLimits(t *testing.T, w simtest.World, id resource.ID) (alarmed, firing string) {
	t.Helper()
	prefix := account.Stack.AlarmPrefix() + string(id) + "/"
	alarms, err := patrolsView(w).Alarms.WithPrefix(t.Context(), prefix)
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(alarms, func(a, b resource.Alarm) int { return strings.Compare(a.Name, b.Name) })
	for _, alarm := range alarms {
		limit := " " + strings.TrimPrefix(alarm.Name, prefix)
		alarmed += limit
		if alarm.Firing {
			firing += limit
		}
	}
	return strings.TrimSpace(alarmed), strings.TrimSpace(firing)
}

// firstCaseOn passes over right-sizing advice, which the same look may give and which answers no finding.
func firstCaseOn(t *testing.T, o simtest.Outcome, id resource.ID, limit settings.Limit) *casefile.Case {
	t.Helper()
	i := slices.IndexFunc(o.Casefiles, func(c *casefile.Case) bool { return c.Resource == id && c.Action != settings.RightSize })
	if i < 0 {
		t.Fatalf("%s has no case", id)
	}
	want(t, "limit", o.Casefiles[i].Limit, limit)
	return o.Casefiles[i]
}

func TestABalanceThatHoversAboveZeroCountsAsEmpty(t *testing.T) {
	o := simtest.Run(t, diagnosisInAuto+`
duration: 1h
history: 12h
instances: [{id: $I1, type: t3.micro, credit_mode: standard, tags: $AUTO, load: {cpu_pct: 60}}]`)
	want(t, "status", firstCaseOn(t, o, i1, settings.CPUCredits).Finding.Status, casefile.Throttled)
	want(t, "credit mode", o.Instance(i1).CreditMode, resource.Unlimited)
}

func TestAlarmsCoverOnlyTheBucketsThatExistAndFollowAFix(t *testing.T) {
	w := simtest.Start(t, `
settings: {mode: auto, windows: [always], alarms: full}
duration: 5h
instances: [{id: $I1, type: m5.large, tags: $AUTO}]
volumes: [{id: $V1, type: gp2, size_gib: 100, attached_to: $I1, tags: $AUTO, load: {iops: [{at: 1h, value: 2000}], io_kib: 4}}]`)
	w.Until(30 * time.Minute)
	all, _ := alarmedLimits(t, w, i1)
	want(t, "the instance's alarms", all, "cpu-ceiling instance-ebs-throughput network-in network-out")
	all, _ = alarmedLimits(t, w, v1)
	want(t, "alarms on gp2", all, "volume-burst volume-throughput")
	want(t, "type", w.Finish().Volume(v1).Type, resource.GP3)
	all, _ = alarmedLimits(t, w, v1)
	want(t, "alarms on gp3", all, "volume-iops volume-throughput")
}

func TestMissingDatapointsAreNotAnEmptyBucket(t *testing.T) {
	o := simtest.Run(t, diagnosisInAuto+`
duration: 12h
metric_gaps: 0.7
instances: [{id: $I1, type: m5.large, tags: $AUTO}]
volumes: [{id: $V1, type: gp2, size_gib: 100, attached_to: $I1, tags: $AUTO, load: {iops: 290}}]
alarms: [{name: jumpy, resource: $V1, metric: BurstBalance, below: 20, period: 1m, treat_missing_data: breaching}]`)
	if o.Invocations[settings.TriageFunction] == 0 {
		t.Error("the alarm never reached triage")
	}
	o.WantCases(v1)
	o.WantUntouched()
}

func TestOneDrainedVolumeIsFoundAmongFullOnes(t *testing.T) {
	o := simtest.Run(t, diagnosisInAuto+`
duration: 2h
history: 3h
instances: [{id: $I1, type: m5.xlarge, tags: $AUTO}]
volumes:
  - {id: $V1, type: gp2, size_gib: 100, attached_to: $I1, tags: $AUTO, load: {iops: 20}}
  - {id: $V2, type: gp2, size_gib: 100, attached_to: $I1, tags: $AUTO, load: {iops: 1500}}
  - {id: vol-0a1b2c3d4e5f60003, type: gp2, size_gib: 100, attached_to: $I1, tags: $AUTO, load: {iops: 20}}`)
	firstCaseOn(t, o, v2, settings.VolumeBurst)
	want(t, "cases", len(o.Cases), 1)
	want(t, "type", o.Volume(v2).Type, resource.GP3)
}

func TestTheInstancesEBSBucketIsNotBlamedOnItsGP3Volume(t *testing.T) {
	o := simtest.Run(t, diagnosisInAuto+`
duration: 6h
instances: [{id: $I1, type: t3.micro, tags: $AUTO}]
volumes: [{id: $V1, type: gp3, size_gib: 100, attached_to: $I1, tags: $AUTO, load: {iops: 2500, io_kib: 4}}]`)
	firstCaseOn(t, o, i1, settings.InstanceEBSIOPS)
	o.WantCases(v1)
}

func TestASmallDrainedVolumeIsNamedWhileTheInstanceLooksIdle(t *testing.T) {
	o := simtest.Run(t, diagnosisInAuto+`
duration: 1h
history: 4h
instances: [{id: $I1, type: m5.large, agent: true, tags: $AUTO, load: {cpu_pct: 4}}]
volumes: [{id: $V1, type: gp2, size_gib: 22, attached_to: $I1, tags: $AUTO, load: {iops: 1200}}]`)
	finding := firstCaseOn(t, o, v1, settings.VolumeBurst).Finding
	want(t, "status", finding.Status, casefile.Throttled)
	wantText(t, strings.Join(finding.Evidence, "\n"), "100 IOPS", "waiting for I/O")
	o.WantCases(i1)
}

func TestADailyPeakThatOverspendsIsForecastAndOneThatRecoversIsNot(t *testing.T) {
	o := simtest.Run(t, diagnosisInAuto+`
duration: 8d
instances:
  - {id: $I1, type: t3.medium, credit_mode: standard, tags: $AUTO, load: {cpu_pct: {steps: [{at: 0h, value: 15}, {at: 17h, value: 60}, {at: 21h, value: 15}], every: 24h}}}
  - {id: $I2, type: t3.medium, credit_mode: standard, tags: $AUTO, load: {cpu_pct: {steps: [{at: 0h, value: 5}, {at: 17h, value: 80}, {at: 21h, value: 5}], every: 24h}}}`)
	wantText(t, firstCaseOn(t, o, i1, settings.CPUCredits).Finding.Summary, "against a baseline of 20% CPU")
	want(t, "throttled minutes", o.Usage[i1].ThrottledMinutes, 0)
	o.WantCases(i2)
}

func TestTheDailyForecastCatchesADeficitTooSlowForAnyAlarm(t *testing.T) {
	w := simtest.Start(t, `
duration: 4d
instances: [{id: $I1, type: t3.large, credit_mode: standard, tags: $AUTO, load: {cpu_pct: 33, noise: 0.1}}]`)
	c := firstCaseOn(t, w.Finish(), i1, settings.CPUCredits)
	_, firing := alarmedLimits(t, w, i1)
	want(t, "firing", firing, "")
	want(t, "origin", c.Origin, casefile.FromPatrol)
	// 864 credits, less 3.6 an hour, last ten days.
	if empty := c.Finding.EmptyAt.Sub(w.Now().Add(-4 * resource.Day)); (empty - 10*resource.Day).Abs() > resource.Day {
		t.Errorf("forecast to empty after %v, want 10 days", empty)
	}
}

func TestAnUnlimitedInstanceWithNoCreditsIsABillAndNotASlowdown(t *testing.T) {
	w := simtest.Start(t, `
duration: 1h
history: 2d
instances: [{id: $I1, type: t4g.small, tags: $AUTO, load: {cpu_pct: 83}}]`)
	finding := firstCaseOn(t, w.Finish(), i1, settings.CPUSurplus).Finding
	want(t, "status", finding.Status, casefile.Costly)
	wantText(t, strings.Join(finding.Evidence, "\n"), "$36.79 a month") // 63 points of 2 vCPUs at $0.04 for 730 hours
}

func TestTrafficFarBelowTheAdvertisedRateIsComparedWithTheBaseline(t *testing.T) {
	w := simtest.Start(t, `
duration: 1h
history: 4h
instances: [{id: $I1, type: t3.medium, agent: true, tags: $AUTO, load: {network_out_gbps: 0.6}}]`)
	finding := firstCaseOn(t, w.Finish(), i1, settings.NetworkOut).Finding
	want(t, "confidence", finding.Confidence, casefile.High)
	wantText(t, finding.Summary, "baseline of 0.256 Gbps")
	wantText(t, strings.Join(finding.Evidence, "\n"), "bw_out_allowance_exceeded is rising")
}

func TestDroppedPacketsAreNotCalledBandwidth(t *testing.T) {
	o := simtest.Run(t, diagnosisInAuto+`
duration: 3h
instances: [{id: $I1, type: c6gn.large, agent: true, tags: $AUTO, load: {network_out_gbps: 0.2, packets: [{at: 1h, value: 900000}]}}]`)
	want(t, "action", firstCaseOn(t, o, i1, settings.NetworkPackets).Action, casefile.Advise)
	want(t, "cases", len(o.Cases), 1)
	o.WantUntouched()
}

func TestMicroburstsAreNotCalledHealthyFromTheirAverage(t *testing.T) {
	w := simtest.Start(t, `
duration: 2h
history: 2h
instances: [{id: $I1, type: m5.4xlarge, tags: $AUTO}]
volumes: [{id: $V1, type: gp3, size_gib: 100, attached_to: $I1, tags: $AUTO, load: {iops: 900, burstiness: 0.2}}]`)
	firstCaseOn(t, w.Finish(), v1, settings.VolumeIOPS)
	wantText(t, readingNow(t, w, v1, settings.VolumeIOPS).Summary, "bursts too short for averages")
}

func TestJobsThatFillTheCPUAndEndInIdlenessOnlyGetAdvice(t *testing.T) {
	for _, history := range []string{"2d", "14d"} {
		o := simtest.Run(t, diagnosisInAuto+`
duration: 3d
history: `+history+`
metric_gaps: 0.03
instances: [{id: $I1, type: m5.large, agent: true, tags: $AUTO, load: {cpu_pct: {steps: [{at: 0h, value: 3}, {at: 2h, value: 140}, {at: 14h, value: 3}], every: 24h}, noise: 0.1}}]`)
		want(t, "action", firstCaseOn(t, o, i1, settings.CPUCeiling).Action, casefile.Advise)
		o.WantUntouched()
	}
}

func TestFirstAidLandsBeforeTheCreditsRunOut(t *testing.T) {
	for _, instance := range []string{"t2.nano", "t2.medium", "t3.nano", "t3.micro", "t3.large", "t3.xlarge"} {
		for _, percent := range []int{48, 70, 100} {
			o := simtest.Run(t, diagnosisInAuto+fmt.Sprintf(`
duration: 2d
metric_gaps: 0.03
instances: [{id: $I1, type: %s, credit_mode: standard, tags: $AUTO, load: {cpu_pct: [{at: 67m, value: %d}]}}]`, instance, percent))
			want(t, fmt.Sprintf("minutes throttled on %s at %d%%", instance, percent), o.Usage[i1].ThrottledBy[settings.CPUCredits], 0)
		}
	}
}

// A volume can still be throttled afterwards, while it optimizes.
func TestAVolumeIsChangedBeforeItsBucketEmpties(t *testing.T) {
	for _, volume := range []string{
		"type: gp2, size_gib: 8, load: {iops: [{at: 67m, value: 2950}]}",
		"type: gp2, size_gib: 100, load: {iops: [{at: 67m, value: 450}]}",
		"type: gp2, size_gib: 100, load: {iops: [{at: 67m, value: 1200}], noise: 0.2}",
		"type: gp2, size_gib: 100, load: {iops: [{at: 67m, value: 2000}, {at: 100m, value: 310}, {at: 5h, value: 2900}]}",
		"type: gp2, size_gib: 700, load: {iops: [{at: 67m, value: 2900}]}",
		"type: st1, size_gib: 500, load: {throughput_mibps: [{at: 67m, value: 110}]}",
		"type: sc1, size_gib: 500, load: {iops: [{at: 67m, value: 35}], io_kib: 16}",
	} {
		w := simtest.Start(t, diagnosisInAuto+`
duration: 14h
metric_gaps: 0.03
instances: [{id: $I1, type: m5.4xlarge, tags: $AUTO}]
volumes: [{id: $V1, attached_to: $I1, tags: $AUTO, `+volume+`}]`)
		o := w.Finish()
		firstCaseOn(t, o, v1, settings.VolumeBurst)
		changed, throttled := o.Made("ec2:ModifyVolume"), o.Usage[v1].FirstThrottle
		if len(changed) == 0 || (!throttled.IsZero() && throttled.Sub(changed[0].At) < 5*time.Minute) {
			t.Errorf("%s: changed %v, and throttled at %v", volume, changed, throttled)
		}
	}
}
