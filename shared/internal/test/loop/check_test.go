package loop

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/workflow/patrol"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	networkAlarms = "network-in network-out"
	volumeAlarms  = "volume-iops volume-throughput"
)

// withTwoVolumes is a scenario in which $V1, a gp3 of 3,000 IOPS, has this load and all else is quiet.
func withTwoVolumes(t *testing.T, iops, rest string) simtest.World {
	t.Helper()
	t.Parallel()
	return simtest.Start(t, rest+`
duration: 5d
instances: [{id: $I1, type: m6i.4xlarge, tags: $AUTO, load: {cpu_pct: 50}}]
volumes:
  - {id: $V1, type: gp3, size_gib: 100, attached_to: $I1, tags: $AUTO, load: {io_kib: 16, iops: `+iops+`}}
  - {id: $V2, type: gp3, size_gib: 100, attached_to: $I1, tags: $AUTO, load: {io_kib: 16, iops: 200}}`)
}

func surgeAt(minutes int) string {
	return fmt.Sprintf("[{at: 0h, value: 200}, {at: %dm, value: 5000}]", minutes)
}

func wantAlarms(t *testing.T, w simtest.World, id resource.ID, limits string) {
	t.Helper()
	alarmed, _ := alarmedLimits(t, w, id)
	want(t, fmt.Sprintf("alarms of %s at %s", id, w.Now().Format(time.DateTime)), alarmed, limits)
}

func deployAlarms(w simtest.World, alarms settings.AlarmSource) {
	s := *w.Deps(settings.PatrolFunction).Settings
	s.Alarms = alarms
	w.Deploy(&s)
}

// switchAlarm turns an alarm's actions off or on, as a person would.
func switchAlarm(t *testing.T, w simtest.World, name string, on bool) {
	t.Helper()
	api, names := patrolsView(w).Alarms.API, []string{account.Stack.AlarmPrefix() + simtest.Expand(name)}
	found, err := api.DescribeAlarms(t.Context(), &cloudwatch.DescribeAlarmsInput{AlarmNames: names})
	if err != nil || len(found.MetricAlarms) != 1 {
		t.Fatalf("no alarm %s: %v", name, err)
	}
	a := found.MetricAlarms[0]
	_, err = api.PutMetricAlarm(t.Context(), &cloudwatch.PutMetricAlarmInput{
		AlarmName: a.AlarmName, AlarmDescription: a.AlarmDescription, ActionsEnabled: &on, Metrics: a.Metrics,
		Namespace: a.Namespace, MetricName: a.MetricName, Dimensions: a.Dimensions, Statistic: a.Statistic,
		Period: a.Period, EvaluationPeriods: a.EvaluationPeriods, DatapointsToAlarm: a.DatapointsToAlarm,
		Threshold: a.Threshold, ComparisonOperator: a.ComparisonOperator,
	})
	if err != nil {
		t.Fatal(err)
	}
}

func wantFixWithin(t *testing.T, o simtest.Outcome, from, until time.Duration) {
	t.Helper()
	fixes := o.Made("ec2:ModifyVolume")
	if len(fixes) == 0 {
		t.Fatal("the volume was not fixed", o.Story())
	}
	wantWithin(t, o, fixes[0].At, from, until)
}

func TestFarLimitsNeverGetAnAlarm(t *testing.T) {
	w := withTwoVolumes(t, "200", "")
	o := w.Until(30 * time.Hour)
	wantAlarms(t, w, i1, networkAlarms)
	want(t, "alarms written", o.CallCounts["cloudwatch:PutMetricAlarm"], 2)
	want(t, "alarm hours", o.OwnUse.AlarmMetricHours, 2*30)

	// Between two daily looks, all that is read is the CPU, the instance's four totals and each volume's two checks.
	before := w.Until(31*time.Hour + time.Minute).OwnUse.MetricsRead
	want(t, "metrics read in an hour", w.Until(32*time.Hour+time.Minute).OwnUse.MetricsRead-before, 2*(5+2*2))
}

func TestASuddenLoadIsFixedWithin45MinutesAtAnyPhase(t *testing.T) {
	for onset := 120; onset < 150; onset += 4 {
		t.Run(fmt.Sprint(onset), func(t *testing.T) {
			w, began := withTwoVolumes(t, surgeAt(onset), "settings: {mode: auto}"), time.Duration(onset)*time.Minute
			wantFixWithin(t, w.Until(began+time.Hour), began, began+45*time.Minute)
			wantAlarms(t, w, v1, "volume-iops")
			wantAlarms(t, w, v2, "")
		})
	}
}

func TestAnAlarmStaysUntilItsLimitHasBeenWellAwayForTwoDays(t *testing.T) {
	// Use comes near at 2,160 IOPS, and is far again under 1,755.
	w := withTwoVolumes(t, "[{at: 0h, value: 2000}, {at: 2h, value: 2400}, {at: 3h, value: 2000}, {at: 60h, value: 200}]", "")
	for _, at := range []struct {
		hours  int
		alarms string
	}{{2, ""}, {3, "volume-iops"}, {59, "volume-iops"}, {107, "volume-iops"}, {115, ""}} {
		w.Until(time.Duration(at.hours) * time.Hour)
		wantAlarms(t, w, v1, at.alarms)
	}
	want(t, "alarms written", w.Until(116 * time.Hour).CallCounts["cloudwatch:PutMetricAlarm"], 3)
}

func TestAThresholdMovesWhatCountsAsNear(t *testing.T) {
	w := withTwoVolumes(t, "1000", "settings: {thresholds: {volume-iops: 30}}")
	w.Until(time.Hour)
	_, firing := alarmedLimits(t, w, v1)
	want(t, "firing", firing, "volume-iops")
	wantAlarms(t, w, v2, "")
}

func TestLimitsThatCannotBeReadGetAlarmsAndPatrolSaysSo(t *testing.T) {
	w := withTwoVolumes(t, "200", `
history: 1d
faults: [{action: "cloudwatch:GetMetricData", error: AccessDenied, from: 110m, until: 4h}]`)
	w.Until(130 * time.Minute)
	view := patrolsView(w)
	watching, err := patrol.Inventory(t.Context(), view, view.Ledger)
	want(t, "error", err, nil)
	want(t, "unknown", fmt.Sprint(watching.Unknown), fmt.Sprint([]resource.ID{i1}))

	o := w.Until(145 * time.Minute)
	wantAlarms(t, w, i1, "cpu-ceiling "+networkAlarms)
	wantAlarms(t, w, v1, volumeAlarms)
	if len(o.Failures) == 0 {
		t.Fatal("patrol did not fail")
	}
	wantText(t, o.Failures[0].Error, "limits that cannot be checked", "AccessDenied")
	w.Until(12 * time.Hour)
	wantAlarms(t, w, v1, "")
}

func TestOneFailedReadMakesNoAlarmAndIsTriedAgain(t *testing.T) {
	w := withTwoVolumes(t, surgeAt(95), `
settings: {mode: auto}
history: 1d
faults: [{action: "cloudwatch:GetMetricData", error: InternalServiceError, from: 119m, until: 122m}]`)
	wantFixWithin(t, w.Until(3*time.Hour), 122*time.Minute, 130*time.Minute)
	wantAlarms(t, w, v2, "")
}

func TestANearLimitIsFixedThoughItsAlarmCannotBeMade(t *testing.T) {
	w := withTwoVolumes(t, surgeAt(120), `
settings: {mode: auto}
faults: [{action: "cloudwatch:PutMetricAlarm", error: LimitExceeded, from: 1h}]`)
	wantFixWithin(t, w.Until(3*time.Hour), 2*time.Hour, 165*time.Minute)
}

func TestAnUpgradeFromTheFullSetLeavesNoGap(t *testing.T) {
	for _, onset := range []int{100, 112, 119, 121, 140} {
		t.Run(fmt.Sprint(onset), func(t *testing.T) {
			w := withTwoVolumes(t, surgeAt(onset), "history: 1d\nsettings: {mode: auto, alarms: full}")
			w.Until(119 * time.Minute)
			wantAlarms(t, w, v2, volumeAlarms)
			deployAlarms(w, settings.AlarmsManaged)
			began := time.Duration(onset) * time.Minute
			wantFixWithin(t, w.Until(4*time.Hour), began, began+45*time.Minute)
			wantAlarms(t, w, i1, networkAlarms)
			wantAlarms(t, w, v1, "volume-iops")
			wantAlarms(t, w, v2, "")

			deployAlarms(w, settings.AlarmsFull)
			w.Until(4*time.Hour + 5*time.Minute)
			wantAlarms(t, w, i1, "cpu-ceiling "+networkAlarms)
			wantAlarms(t, w, v2, volumeAlarms)
		})
	}
}

func TestAnUpgradeDeletesNoAlarmWithoutEvidence(t *testing.T) {
	for name, rest := range map[string]string{
		"too little history": "",
		"reads denied":       "history: 1d\nfaults: [{action: \"cloudwatch:GetMetricData\", error: AccessDenied, from: 1h}]",
		"no record":          "history: 1d\nfaults: [{action: \"dynamodb:PutItem\", error: AccessDenied, from: 1h}]",
		"a mute rule":        "history: 1d\ntimeline: [{at: 30m, mute: $V2}]",
	} {
		t.Run(name, func(t *testing.T) {
			w := withTwoVolumes(t, "200", rest+"\nsettings: {alarms: full}")
			w.Until(time.Hour)
			deployAlarms(w, settings.AlarmsManaged)
			w.Until(3 * time.Hour)
			wantAlarms(t, w, v2, volumeAlarms)
		})
	}
}

func TestAnUpgradeKeepsAnAlarmThatIsSwitchedOff(t *testing.T) {
	w := withTwoVolumes(t, surgeAt(180), "history: 1d\nsettings: {mode: auto, alarms: full}")
	w.Until(time.Hour)
	switchAlarm(t, w, "$V1/volume-throughput", false)
	deployAlarms(w, settings.AlarmsManaged)
	w.Until(5 * time.Hour).WantUntouched()
	wantAlarms(t, w, v1, "volume-throughput") // a new alarm on its IOPS would get round the mute

	switchAlarm(t, w, "$V1/volume-throughput", true)
	wantFixWithin(t, w.Until(6*time.Hour), 5*time.Hour, 5*time.Hour+35*time.Minute)
}

func TestAMuteRuleHoldsForALimitThatHadNoAlarm(t *testing.T) {
	// The daily look comes due while the load is new.
	w := withTwoVolumes(t, surgeAt(23*60+40), "settings: {mode: auto}\ntimeline: [{at: 23h, mute: $V1, for: 3h}]")
	wantFixWithin(t, w.Until(28*time.Hour), 26*time.Hour, 27*time.Hour)
}

func TestAVolumeThatStaysThrottledPages(t *testing.T) {
	w := withTwoVolumes(t, surgeAt(120), "settings: {mode: approve}")
	pages := w.Until(4 * time.Hour).Pages()
	if len(pages) != 1 {
		t.Fatalf("%d pages, want one", len(pages))
	}
	wantText(t, pages[0].Text, string(v1))
}

func TestTheMeterCountsWhatAFixUses(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, `
duration: 3h
settings: {mode: auto}
instances: [{id: $I1, type: t3.large, credit_mode: standard, credit_balance: 0, tags: $AUTO, load: {cpu_pct: 50}}]`)
	o.WantCases(i1, "cpu-credits unlimited resolved")
	invocations := 0
	for _, n := range o.Invocations {
		invocations += n
	}
	want(t, "invocations", o.OwnUse.Invocations, invocations)
	want(t, "alarm hours", o.OwnUse.AlarmMetricHours, 3*3)
	want(t, "transitions", o.OwnUse.StateTransitions, 4*o.Steps)
	want(t, "an alarm was sent, received and deleted", o.OwnUse.QueueRequests >= 3, true)
	want(t, "the case and its price are custom metrics", o.OwnUse.CustomMetricHours, 2)
	want(t, "a write is a unit or more", o.OwnUse.LedgerWriteUnits > float64(o.CallCounts["dynamodb:PutItem"]), true)

	month := account.OwnUse{AlarmMetricHours: 730, MetricsRead: 1000, StateTransitions: 1000, LedgerWriteUnits: 1e6}
	want(t, "list price", math.Abs(float64(month.Cost())-(0.10+0.01+0.025+0.625)) < 1e-9, true)
}
