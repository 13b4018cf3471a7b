package loop

import (
	"fmt"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

// workday is a load that is busy from 05:00 to 13:00 each day.
func workday(quiet, busy float64) string {
	return fmt.Sprintf("{steps: [{at: 0h, value: %g}, {at: 5h, value: %g}, {at: 13h, value: %[1]g}], every: 24h}", quiet, busy)
}

func TestFixIsVerifiedOnlyUnderTheLoadThatCalledForIt(t *testing.T) {
	for name, c := range map[string]struct {
		id            resource.ID
		fix, scenario string
	}{
		"volume bucket": {v1, "volume-burst modify-volume",
			onRoomyHost("14h", "type: gp2, size_gib: 120, optimize_for: 10m, load: {iops: "+workday(150, 2200)+"}", "history: 2d")},
		"volume ceiling": {v1, "volume-iops modify-volume",
			onRoomyHost("14h", "type: gp3, size_gib: 120, optimize_for: 10m, load: {iops: "+workday(2500, 4800)+"}", "history: 2d")},
		"credits": {i1, "cpu-credits unlimited",
			loneInstance("14h", "type: t3.small, credit_mode: standard, load: {cpu_pct: "+workday(15, 85)+"}", "history: 3d",
				"settings: {mode: auto, actions: {resize: off}}")},
		"network": {i1, "network-out resize",
			loneInstance("14h", "type: m5.large, load: {network_out_gbps: "+workday(0.05, 1.6)+"}", "history: 2d")},
		"instance EBS": {i1, "instance-ebs-throughput resize",
			loneInstance("14h", "type: m5.large", "history: 2d",
				attachedVolume("type: gp3, size_gib: 120, throughput_mibps: 300, load: {io_kib: 256, throughput_mibps: "+workday(5, 190)+"}"))},
	} {
		t.Run(name, func(t *testing.T) {
			w := simtest.Start(t, c.scenario)
			wantText(t, w.Until(5*time.Hour).WantCases(c.id, c.fix+" verifying")[0].Reason, "has not been back")
			o := w.Until(14 * time.Hour)
			wantText(t, o.WantCases(c.id, c.fix+" resolved")[0].Reason, "it has carried the load")
		})
	}
}

func TestVerifyingDoesNotHoldUpTheNextFix(t *testing.T) {
	o := simtest.Run(t, onRoomyHost("9h", "type: gp3, size_gib: 120, optimize_for: 10m, load: {io_kib: 4, iops: "+workday(50, 8000)+"}", "history: 2d",
		"settings: {mode: auto, windows: [always], alarms: full}"))
	cases := o.WantCases(v1, "volume-iops modify-volume ineffective", "volume-iops modify-volume resolved")
	wantWithin(t, o, cases[1].Progress.LandedAt, 5*time.Hour, 5*time.Hour+30*time.Minute)
}

func TestFixWhoseLoadNeverReturnsEndsWithoutAVerdict(t *testing.T) {
	w := simtest.Start(t, onRoomyHost("9d", "type: gp3, size_gib: 120, optimize_for: 1h, load: {iops: [{at: 0h, value: 4800}, {at: 50m, value: 30}]}",
		"settings: {mode: auto, actions: {right-size: off}}"))
	w.Until(7*resource.Day).WantCases(v1, "volume-iops modify-volume verifying")
	o := w.Finish()
	c := o.WantCases(v1, "volume-iops modify-volume expired")[0]
	wantText(t, c.Reason, "it stays so", "have not shown whether that helps")
	want(t, "the volume", setupOf(o, v1).Volume.IOPS, 6000)
	want(t, "it can be undone", c.Undoable(), true)
	if c.Attempt > 50 {
		t.Errorf("it was woken %d times to read metrics", c.Attempt)
	}
}

func TestVerifyingWaitsOutAWeekend(t *testing.T) {
	w := simtest.Start(t, onRoomyHost("68h", "type: gp3, size_gib: 120, optimize_for: 10m, load: {iops: 4800}",
		"timeline: [{at: 45m, stop: $I1}, {at: 64h, start: $I1}]"))
	wantText(t, w.Until(63*time.Hour).WantCases(v1, "volume-iops modify-volume verifying")[0].Reason, "not in use")
	w.Finish().WantCases(v1, "volume-iops modify-volume resolved")
}

func TestFixThatIsReplacedUntestedIsNotResolved(t *testing.T) {
	o := simtest.Run(t, onRoomyHost("4h", "type: gp3, size_gib: 120, optimize_for: 10m, load: {iops: "+workday(50, 4800)+"}",
		"history: 2d", "timeline: ["+volumeOrder("2h", "iops: 7000")+"]"))
	wantText(t, o.WantCases(v1, "volume-iops modify-volume expired", "modify-volume resolved")[0].Reason, "before that could be verified")
}

func TestOrderedChangeThatLeavesTheLoadHeldBackIsIneffective(t *testing.T) {
	o := simtest.Run(t, onRoomyHost("90m", "type: gp3, size_gib: 120, optimize_for: 10m, load: {io_kib: 4, iops: 9000}",
		"timeline: ["+volumeOrder("2m", "iops: 4000")+"]"))
	want(t, "ordered", o.Casefiles[0].Ordered, true)
	want(t, "state", o.Casefiles[0].State, casefile.Ineffective)
}

func TestReductionWaitsForTheBusyPartOfTheDay(t *testing.T) {
	w := simtest.Start(t, onRoomyHost("8h", "type: gp3, size_gib: 120, iops: 16000, optimize_for: 10m, load: {io_kib: 4, iops: "+workday(50, 4000)+"}",
		"history: 8d", "settings: {mode: auto, step_down_after: 7d, actions: {right-size: auto}}"))
	wantText(t, w.Until(5*time.Hour).WantCases(v1, "right-size verifying")[0].Reason, "the busy part of its day")
	w.Finish().WantCases(v1, "right-size resolved")
}

func TestFixIsNotResolvedWhileTheNextLinkHoldsTheLoad(t *testing.T) {
	// The conversion costs nothing, and the instance's own bucket then runs out.
	o := simtest.Run(t, loneInstance("7h", "type: t3.small, ebs_io_balance: 30", "settings: {mode: auto, actions: {resize: off}}",
		attachedVolume("type: gp2, size_gib: 60, optimize_for: 10m, burst_balance: 30, load: {iops: 2600}")))
	wantText(t, o.WantCases(v1, "volume-burst modify-volume ineffective")[0].Reason, "the limit is now instance-ebs-iops")
}

func TestBatchFixWaitsForAWholeRun(t *testing.T) {
	w := simtest.Start(t, onRoomyHost("32h", "type: gp3, size_gib: 200, optimize_for: 10m, load: {io_kib: 4, iops: "+
		"{steps: [{at: 22h, value: 18000}, {at: 23h, value: 0}], every: 24h, queued: true}}", "history: 2d", batchWithin("4h")))
	w.Until(21*time.Hour).WantCases(v1, "volume-iops modify-volume verifying")
	wantText(t, w.Finish().WantCases(v1, "volume-iops modify-volume resolved")[0].Reason, "a run took")
}
