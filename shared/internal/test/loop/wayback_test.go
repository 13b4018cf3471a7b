package loop

import (
	"fmt"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

const (
	movedOut  = "cpu-surplus resize resolved"
	movedBack = "cpu-surplus step-down resolved"
	// fadingLoad is busy until the second day.
	fadingLoad = "[{at: 0h, value: 90}, {at: 2d, value: 5}]"
)

// movingOut is a scenario in which $I1 has been paying surplus, and so is moved to a fixed type at the start.
func movingOut(duration string, from resource.TypeName, cpu, rest string) string {
	return fmt.Sprintf(`
duration: %s
history: 4d
region_types: [t3.medium, t3a.medium, t3.large, t3a.large, c6a.large, c6i.large, m5a.large]
instances: [{id: $I1, type: %s, credit_mode: unlimited, tags: $AUTO, load: {cpu_pct: %s}}]
%s`, duration, from, cpu, rest)
}

func TestALoadThatGoesAwayGoesBackToABurstableType(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, movingOut("8d", "t3.medium", fadingLoad, anyTime))
	cases := o.WantCases(i1, movedOut, movedBack)
	wantWithin(t, o, cases[1].Progress.LandedAt, 5*day, 6*day+time.Hour)
	end := o.Instance(i1)
	want(t, "the type", end.Type, "t3a.medium")
	want(t, "the credit mode", end.CreditMode, resource.Unlimited)
	want(t, "throttled minutes", end.ThrottledMinutes, 0)
}

func TestTheWayBackSuitsOtherSizes(t *testing.T) {
	t.Parallel()
	for from, to := range map[resource.TypeName]resource.TypeName{"t3.small": "t3a.small", "t3.2xlarge": "t3a.2xlarge"} {
		t.Run(string(from), func(t *testing.T) {
			o := simtest.Run(t, fmt.Sprintf(`
duration: 14d
history: 8d
region_types: [%s, %s, c6a.large, m5a.2xlarge]
instances: [{id: $I1, type: %[1]s, credit_mode: unlimited, tags: $AUTO,
             load: {cpu_pct: [{at: 0h, value: 100}, {at: 2d, value: 5}]}}]
%[3]s`, from, to, anyTime))
			want(t, "stops", o.Instance(i1).Stops, 2)
			want(t, "the type", o.Instance(i1).Type, to)
			want(t, "throttled minutes", o.Instance(i1).ThrottledMinutes, 0)
		})
	}
}

func TestTheWayBackToTheSameTypeWaitsAWeekAndAsksNobody(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, movingOut("10d", "t3.medium", "[{at: 0h, value: 100}, {at: 2d, value: 5}]",
		"settings: {mode: auto, windows: [always], instance_types: {any_cpu_maker: false}}"))
	want(t, "the type", o.Instance(i1).Type, "t3.medium")
	stops := o.Made("ec2:StopInstances")
	want(t, "stops", len(stops), 2)
	wantWithin(t, o, stops[1].At, 7*day, 9*day)
}

func TestWeekendsAreNoReasonToGoBack(t *testing.T) {
	t.Parallel()
	weekdays := "{every: 7d, steps: [{at: 0h, value: 90}, {at: 2d, value: 2}, {at: 110h, value: 90}]}"
	end := simtest.Run(t, movingOut("20d", "t3.medium", weekdays, anyTime)).Instance(i1)
	want(t, "the type", end.Type, "c6a.large")
	want(t, "stops", end.Stops, 1)
}

func TestALoadThatKeepsComingAndGoingGetsOneRoundTrip(t *testing.T) {
	t.Parallel()
	spells := "{every: 10d, steps: [{at: 0h, value: 90}, {at: 1d, value: 2}, {at: 6d, value: 90}]}"
	end := simtest.Run(t, movingOut("28d", "t3.medium", spells, anyTime)).Instance(i1)
	want(t, "stops", end.Stops, 2)
	want(t, "throttled minutes", end.ThrottledMinutes, 0)
}

func TestALoadThatComesBackForGoodMovesOutAgainAndStays(t *testing.T) {
	t.Parallel()
	load := "[{at: 0h, value: 97}, {at: 1d, value: 2}, {at: 6d, value: 97}, {at: 12d, value: 2}]"
	o := simtest.Run(t, movingOut("20d", "t3.medium", load,
		"settings: {mode: auto, windows: [always], limits: {min_saving_usd: 1}}"))
	want(t, "stops", o.Instance(i1).Stops, 3)
	want(t, "the type", o.Instance(i1).Type, "c6a.large")
}

func TestTheWayBackObeysModesAndWindows(t *testing.T) {
	t.Parallel()
	for later, cases := range map[string][]string{
		"windows: []": {movedOut, "cpu-surplus step-down awaiting-approval"},
		"windows: [always], actions: {resize: approve}": {movedOut, "cpu-surplus step-down awaiting-approval"},
		"windows: [always], actions: {step-down: off}":  {movedOut},
		"windows: [always], actions: {unlimited: off}":  {movedOut},
	} {
		const anyMaker = "mode: auto, instance_types: {any_cpu_maker: true}, "
		rest := "settings: {" + anyMaker + "windows: [always]}\ntimeline: [{at: 1d, settings: {" + anyMaker + later + "}}]"
		o := simtest.Run(t, movingOut("150h", "t3.medium", fadingLoad, rest))
		o.WantCases(i1, cases...)
		want(t, "stops under "+later, o.Instance(i1).Stops, 1)
	}
}

func TestAFixedTypeThatAPersonChoseHasNoWayBack(t *testing.T) {
	t.Parallel()
	ordered := "timeline: [" + remediate("1h", "resource: $I1, target: c6a.large") +
		", {at: 5d, stop: $I1}, {at: 5d6h, start: $I1}]"
	o := simtest.Run(t, movingOut("6d", "t3.medium", "5", anyTime+ordered))
	want(t, "the type", o.Instance(i1).Type, "c6a.large")
}

func TestAnUndoneWayBackIsNotTakenAgain(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, movingOut("12d", "t3.medium", fadingLoad, anyTime+"timeline: [{at: 7d, undo: $I1}]"))
	want(t, "the type", o.Instance(i1).Type, "c6a.large")
	want(t, "stops", o.Instance(i1).Stops, 3)
}

// An idle t3a.large saves $8 a month on an m5a.large, which is not worth a stop.
func TestAStopThatHappensAnywayLowersTheBar(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, movingOut("11d", "t3.large", fadingLoad,
		anyTime+"timeline: [{at: 10d, stop: $I1}, {at: 10d1h, start: $I1}]"))
	changes := o.Made("ec2:ModifyInstanceAttribute")
	wantWithin(t, o, changes[len(changes)-1].At, 10*day, 10*day+30*time.Minute)
	want(t, "the type", o.Instance(i1).Type, "t3a.large")
	want(t, "the credit mode", o.Instance(i1).CreditMode, resource.Unlimited)
	want(t, "stops of ours", len(o.Made("ec2:StopInstances")), 1)
}

func TestAStopThatHappensAnywayNeedsNoWindow(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, movingOut("9d", "t3.medium", fadingLoad, `settings: {mode: auto, windows: [always]}
timeline: [{at: 1d, settings: {mode: auto}}, {at: 8d, stop: $I1}, {at: 8d1h, start: $I1}]`))
	want(t, "the type", o.Instance(i1).Type, "t3a.medium")
	want(t, "stops of ours", len(o.Made("ec2:StopInstances")), 1)
}

func TestAStopDoesNotSendABusyInstanceBack(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, movingOut("4d", "t3.medium", "90",
		anyTime+"timeline: [{at: 3d, stop: $I1}, {at: 3d6h, start: $I1}]"))
	o.WantCases(i1, movedOut)
}

func TestAMoveThatIsNotWorthAStopWaitsForTheNextOne(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, movingOut("12d", "t3.large", fadingLoad, anyTime+`timeline: [
  {at: 239h, pause: true}, {at: 10d, stop: $I1}, {at: 10d1h, start: $I1}, {at: 10d2h, pause: false},
  {at: 11d, stop: $I1}, {at: 11d1h, start: $I1}]`))
	changes := o.Made("ec2:ModifyInstanceAttribute")
	wantWithin(t, o, changes[len(changes)-1].At, 11*day, 11*day+30*time.Minute)
	want(t, "the type", o.Instance(i1).Type, "t3a.large")
	want(t, "stops of ours", len(o.Made("ec2:StopInstances")), 1)
}

func TestFirstAidDoesNotKeepATypeFromBeingRightSized(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, `
duration: 5d
settings: {mode: auto, windows: [always], actions: {right-size: auto}, limits: {min_saving_usd: 1}, step_down_after: 3d}
region_types: [t3.large, t3a.large]
instances:
  - {id: $I1, type: t3.large, credit_mode: standard, credit_balance: 100, tags: $AUTO,
     load: {cpu_pct: [{at: 0h, value: 90}, {at: 4h, value: 5}]}}
`)
	want(t, "the type", o.Instance(i1).Type, "t3a.large")
	wantWithin(t, o, o.Made("ec2:StopInstances")[0].At, 3*day-time.Hour, 4*day)
}

func TestACPUThatIsFullEveryDayIsNotRightSizedToASlowerSibling(t *testing.T) {
	t.Parallel()
	for peak, end := range map[int]resource.TypeName{60: "t3a.xlarge", 100: "t3.xlarge"} {
		o := simtest.Run(t, fmt.Sprintf(`
duration: 2d
history: 8d
settings: {mode: auto, windows: [always], actions: {right-size: auto}, step_down_after: 7d,
           instance_types: {any_cpu_maker: true}}
region_types: [t3.xlarge, t3a.xlarge]
instances:
  - {id: $I1, type: t3.xlarge, credit_mode: standard, tags: $AUTO,
     load: {cpu_pct: {every: 1d, steps: [{at: 0h, value: 5}, {at: 6h, value: %d}, {at: 7h, value: 5}]}}}
`, peak))
		want(t, "the type", o.Instance(i1).Type, end)
	}
}

// The fix is reviewed after 92 hours. A load that came back an hour before is too brief to show in a replay.
func TestUnlimitedIsKeptWhileCreditsAreBeingSpent(t *testing.T) {
	t.Parallel()
	for percent, mode := range map[int]resource.CreditMode{5: resource.Standard, 40: resource.Unlimited} {
		o := simtest.Run(t, fmt.Sprintf(`
duration: 4d
settings: {mode: auto, step_down_after: 3d}
instances:
  - {id: $I1, type: t3.large, credit_mode: standard, credit_balance: 20, tags: $AUTO,
     load: {cpu_pct: [{at: 0h, value: 90}, {at: 1h, value: 5}, {at: 91h, value: %d}]}}
`, percent))
		want(t, fmt.Sprintf("the credit mode at %d%% CPU", percent), o.Instance(i1).CreditMode, mode)
	}
}
