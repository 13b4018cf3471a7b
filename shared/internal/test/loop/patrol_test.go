package loop

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/settings"
)

// alarmsOn returns the thresholds of patrol's alarms on a resource, by limit.
func alarmsOn(t *testing.T, w simtest.World, id resource.ID) map[settings.Limit]float64 {
	t.Helper()
	prefix := account.Stack.AlarmPrefix() + string(id) + "/"
	found, err := alarms.New(w.AWS(settings.PatrolFunction)).WithPrefix(t.Context(), prefix)
	if err != nil {
		t.Fatal(err)
	}
	thresholds := map[settings.Limit]float64{}
	for _, alarm := range found {
		thresholds[settings.Limit(strings.TrimPrefix(alarm.Name, prefix))] = alarm.Threshold
	}
	return thresholds
}

func TestAlarmsFollowLaunchesTagsFixesAndTerminations(t *testing.T) {
	w := simtest.Start(t, "duration: 6h"+anyTime+`
instances: [{id: $I1, type: t3.large}]
volumes: [{id: $V1, type: gp2, size_gib: 100, attached_to: $I1, tags: $AUTO}]
timeline:
  - {at: 62m, tag: $I1, key: "burstguard:mode", value: auto}
  - {at: 62m, launch: {id: $I2, type: t3.micro, tags: $AUTO}}
  - `+remediate("2h", "resource: $V1, target: gp3")+`
  - `+remediate("2h", "resource: $I1, target: m5.large")+`
  - {at: 4h, terminate: $I2}
  - {at: 4h, untag: $I1, key: "burstguard:mode"}`)
	has := func(id resource.ID, limit settings.Limit) bool { _, found := alarmsOn(t, w, id)[limit]; return found }

	w.Until(time.Hour)
	want(t, "alarms on an untagged instance", len(alarmsOn(t, w, i1)), 0)
	want(t, "a burst alarm on its tagged gp2", has(v1, settings.VolumeBurst), true)
	w.Until(64 * time.Minute)
	want(t, "a credit alarm two minutes after the tag", has(i1, settings.CPUCredits), true)
	want(t, "a credit alarm two minutes after the launch", has(i2, settings.CPUCredits), true)
	w.Until(2*time.Hour + 15*time.Minute)
	want(t, "a credit alarm on an m5", has(i1, settings.CPUCredits), false)
	want(t, "a burst alarm on a gp3", has(v1, settings.VolumeBurst), false)
	want(t, "an IOPS alarm on an idle gp3", has(v1, settings.VolumeIOPS), false)
	w.Until(4*time.Hour + 5*time.Minute)
	want(t, "alarms after un-enrolling and terminating", len(alarmsOn(t, w, i1))+len(alarmsOn(t, w, i2)), 0)
}

func TestThresholdsCanBeOverriddenAndAQuietPatrolOnlyChecksAndAudits(t *testing.T) {
	w := simtest.Start(t, `
duration: 20h
instances: [{id: $I1, type: t3.large, tags: $AUTO, load: {cpu_pct: 5}}]
timeline: [{at: 10h, settings: {thresholds: {cpu-credits: 50}}}, {at: 15h, settings: {alarms: existing}}]`)
	first, later := w.Until(time.Hour).CallCounts, w.Until(9*time.Hour).CallCounts
	const checks = 16
	withOneAudit := map[string]int{"cloudwatch:GetMetricData": checks + 1, "dynamodb:PutItem": checks + 2}
	for _, action := range []string{"cloudwatch:PutMetricAlarm", "cloudwatch:DeleteAlarms", "cloudwatch:GetMetricData", "dynamodb:PutItem"} {
		want(t, action+" in eight quiet hours", later[action]-first[action], withOneAudit[action])
	}
	w.Until(11 * time.Hour)
	want(t, "half of a t3.large's credits", alarmsOn(t, w, i1)[settings.CPUCredits], 432)
	w.Finish()
	want(t, "alarms left under alarms: existing", len(alarmsOn(t, w, i1)), 0)
}

func TestAFailedListingRemovesNoAlarm(t *testing.T) {
	o := simtest.Run(t, `
duration: 2h
instances: [{id: $I1, type: t3.large, tags: $AUTO}]
faults: [{action: "ec2:DescribeInstances", error: RequestLimitExceeded, from: 1h}]`)
	want(t, "deletions", o.CallCounts["cloudwatch:DeleteAlarms"], 0)
}

func TestHundredsOfOrphanAlarmsGoInBatchesOnceThrottlingEnds(t *testing.T) {
	var fleet, ends strings.Builder
	var ids []resource.ID
	for i := range 80 {
		ids = append(ids, resource.ID(fmt.Sprintf("i-0a1b2c3d4e5f7%04d", i)))
		fmt.Fprintf(&fleet, "\n  - {id: %s, type: t3.large, tags: $AUTO}", ids[i])
		fmt.Fprintf(&ends, "\n  - {at: 21m, terminate: %s}", ids[i])
	}
	w := simtest.Start(t, "duration: 50m\ninstances:"+fleet.String()+"\ntimeline:"+ends.String()+`
faults: [{action: "cloudwatch:DeleteAlarms", error: Throttling, until: 38m}]`)
	left := func() (alarms int) {
		for _, id := range ids {
			alarms += len(alarmsOn(t, w, id))
		}
		return alarms
	}
	throttled := w.Until(37 * time.Minute).CallCounts["cloudwatch:DeleteAlarms"]
	orphans := left()
	if throttled == 0 || orphans < 200 {
		t.Fatalf("%d alarms after %d throttled deletions", orphans, throttled)
	}
	want(t, "calls of up to 100 names", w.Finish().CallCounts["cloudwatch:DeleteAlarms"]-throttled, (orphans+99)/100)
	want(t, "alarms left", left(), 0)
}

func TestPatrolStartsACaseWhoseExecutionNeverDid(t *testing.T) {
	o := simtest.Run(t, "duration: 13h\nsettings: {mode: auto}"+busyT3+`faults: [{action: "states:StartExecution", error: ThrottlingException, times: 2}]`)
	o.WantCases(i1, "cpu-credits unlimited resolved")
	want(t, "throttled minutes", o.Instance(i1).ThrottledMinutes, 0)
}

func TestPatrolBacksOffWhereNothingCanChange(t *testing.T) {
	w := simtest.Start(t, "duration: 5d\nsettings: {alarms: full, actions: {request-quota: off}}"+busyT3)
	before := w.Until(2 * resource.Day).CallCounts["cloudwatch:GetMetricData"]
	if reads := w.Finish().CallCounts["cloudwatch:GetMetricData"] - before; reads < 3 || reads > 20 {
		t.Errorf("%d metric reads in three days of an alarm already advised on", reads)
	}
}

func TestStopsAreHeldBackWhileMuchOfTheFleetAlarms(t *testing.T) {
	var fleet strings.Builder
	for i := range 12 {
		fmt.Fprintf(&fleet, "\n  - {id: i-0a1b2c3d4e5f7%04d, type: m5.large, tags: $AUTO, load: {network_out_gbps: [{at: 1h, value: 2}]}}", i)
	}
	w := simtest.Start(t, "duration: 12h"+anyTime+"instances:"+fleet.String())
	o := w.Until(6 * time.Hour)
	o.WantUntouched()
	storm := o.WantNotice("Stops are held back: 12 of 12")
	want(t, "the storm itself pages", storm.Urgent, false)
	wantText(t, storm.Text, "only as far as the limits allow")
	want(t, "instances on the page about what it leaves throttled", len(wantUrgent(t, o, "throttled/storm")[0].Named()), 12)
	want(t, "stops once people have had hours to look", len(w.Finish().Made("ec2:StopInstances")), 12)
}
