package loop

import (
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

const (
	rightSizing = "\nduration: 6h\nhistory: 3d\nsettings: {mode: auto, windows: [always], step_down_after: 2d, actions: {right-size: auto}}\n"
	fewTypes    = "region_types: [\"m5.*\", \"m5a.*\", \"m6a.*\", \"t3a.*\", \"t4g.*\"]\n"
)

func TestRightSizingIsAdviceUntilItIsSwitchedOn(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, "duration: 9d\nhistory: 8d\nsettings: {mode: auto, windows: [always]}\n"+fewTypes+`
instances: [{id: $I1, type: m5.xlarge, tags: $AUTO, load: {cpu_pct: 5}}]
volumes: [{id: $V1, type: gp2, size_gib: 500, attached_to: $I1, tags: $AUTO, load: {iops: 100}}]
`)
	o.WantUntouched()
	advice := o.WantCases(i1, "right-size advised")[0]
	wantText(t, advice.Reason, "t3a.xlarge", "would want to have seen 35")
	want(t, "commitments bear on it", advice.Plan.Cover != nil, false)
	wantText(t, o.WantCases(v1, "right-size advised")[0].Reason, "convert to gp3 500 GiB, 3000 IOPS, 250 MiB/s")
}

func TestRightSizingAnInstance(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		instance string
		want     resource.TypeName
	}{
		"idle goes to a T type":                         {"type: m5.xlarge, load: {cpu_pct: 5}", "t3a.xlarge"},
		"busy stays on a fixed type":                    {"type: m5.xlarge, load: {cpu_pct: 70}", "m5a.xlarge"},
		"jobs that fill the CPU get a newer generation": {"type: m5.xlarge, load: {cpu_pct: {every: 1d, steps: [{at: 2h, value: 100}, {at: 20h, value: 0}]}}", "m6a.xlarge"},
		"too small a saving earns no stop":              {"type: m5.large, load: {cpu_pct: 70}", "m5.large"},
		"memory metrics allow a smaller size":           {"type: m5.2xlarge, agent: true, load: {cpu_pct: 5, memory_pct: 15}", "t3a.large"},
		"the network rules a smaller baseline out":      {"type: m5.xlarge, load: {cpu_pct: 5, network_out_gbps: 1}", "m5a.xlarge"},
		"a group's member is left to its group":         {"type: m5.xlarge, group: web, load: {cpu_pct: 5}", "m5.xlarge"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := simtest.Run(t, strings.Replace(rightSizing, "3d", "8d", 1)+fewTypes+"instances: [{id: $I1, tags: $AUTO, "+test.instance+"}]")
			want(t, "the type", o.Instance(i1).Type, test.want)
			want(t, "throttled minutes", o.Instance(i1).ThrottledMinutes, 0)
		})
	}
}

func TestRightSizingAVolume(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ volume, load, want string }{
		"IOPS follow the peak":         {"type: gp3, iops: 16000", "{iops: 3000}", "gp3 200 GiB, 4500 IOPS, 125 MiB/s"},
		"bursts within a minute count": {"type: gp3, iops: 16000", "{iops: 1500, burstiness: 0.25}", "gp3 200 GiB, 9000 IOPS, 145 MiB/s"},
		"io1 becomes gp3":              {"type: io1, iops: 5000", "{iops: 1000}", "gp3 200 GiB, 3000 IOPS, 125 MiB/s"},
		"io2 keeps its durability":     {"type: io2, iops: 10000", "{iops: 1000}", "io2 200 GiB, 1500 IOPS"},
		"gp2 becomes gp3":              {"type: gp2", "{iops: 100}", "gp3 200 GiB, 3000 IOPS, 125 MiB/s"},
		"a full volume is left":        {"type: gp3, iops: 6000", "{iops: 4000}", "gp3 200 GiB, 6000 IOPS, 125 MiB/s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := simtest.Run(t, rightSizing+busyVolume(test.volume, test.load))
			end := o.Volume(v1)
			want(t, "the volume", end.Spec().String(), test.want)
			want(t, "throttled minutes", end.ThrottledMinutes, 0)
		})
	}
}

func TestRightSizingKeepsToTheFloor(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, strings.Replace(rightSizing, "windows: [always]", `policies: [{tags: {"burstguard:mode": auto}, floor: {iops: 8000}}]`, 1)+
		busyVolume("type: gp3, iops: 16000", "{iops: 100}"))
	want(t, "the IOPS", o.Volume(v1).IOPS, 8000)
}

var biting = busyVolume("type: gp3, iops: 16000, optimize_for: 10m",
	"{iops: [{at: 0h, value: 100}, {at: 5m, value: 1500}], burstiness: 0.25}")

func TestAReductionThatBitesIsRaisedByTheFirstCheck(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, rightSizing+biting)
	o.WantCases(v1, "right-size ineffective", "volume-iops modify-volume resolved")
	wantWithin(t, o, o.Made("ec2:ModifyVolume")[1].At, 5*time.Minute, 36*time.Minute)
	if throttled := o.Volume(v1).ThrottledMinutes; throttled > 45 {
		t.Errorf("it was throttled for %d minutes, so after the raise too", throttled)
	}
}

func TestAReductionThatBitesIsPutBack(t *testing.T) {
	t.Parallel()
	// With every alarm there is no check for short bursts, so verification is the first to see them.
	o := simtest.Run(t, strings.Replace(rightSizing, "mode: auto,", "mode: auto, alarms: full,", 1)+biting)
	cases := o.WantCases(v1, "right-size ineffective", "right-size resolved", "volume-iops modify-volume expired")
	wantText(t, cases[0].Reason, "bursts too short", "being put back")
	want(t, "the IOPS", o.Volume(v1).IOPS, 16000)
}

func TestARightSizeCanBeUndoneWhateverItCosts(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, rightSizing+"timeline: [{at: 3h, undo: $V1}]"+busyVolume("type: io2, iops: 30000", "{iops: 100}"))
	o.WantCases(v1, "right-size resolved", "right-size resolved")
	want(t, "the IOPS", o.Volume(v1).IOPS, 30000)
}

func TestAManualReductionSaysWhyThereIsNone(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, "duration: 1h\nhistory: 1d"+anyTime+"timeline: ["+remediate("10m", "resource: $V1, action: right-size")+"]"+
		busyVolume("type: gp3, iops: 16000", "{iops: 100}"))
	o.WantUntouched()
	o.WantNotice("less than 7")
}

func TestWhatRightSizingSavedPaysForTheFixWhenLoadReturns(t *testing.T) {
	t.Parallel()
	w := simtest.Start(t, strings.Replace(rightSizing, "windows: [always]", "limits: {monthly_usd: 50}", 1)+
		busyVolume("type: io2, iops: 10000, optimize_for: 10m", "{iops: [{at: 0h, value: 1000}, {at: 3h, value: 2500}]}"))
	w.Finish().WantCases(v1, "right-size resolved", "volume-iops modify-volume resolved")
	want(t, "the budget held", reserved(t, w), 0)
}

func TestNothingIsLoweredForTheEventThatItIsLargeEnoughFor(t *testing.T) {
	t.Parallel()
	simtest.Run(t, strings.Replace(rightSizing, "windows: [always]", "prewarm: [{resource: $V1, iops: 12000, from: 2026-03-02T04:00:00Z, until: 2026-03-03}]", 1)+
		busyVolume("type: gp3, iops: 16000", "{iops: 100}")).WantUntouched()
}
