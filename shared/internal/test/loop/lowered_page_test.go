package loop

import (
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/test/pagelog"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

func TestLoweringAThrottledFileSystemDoesNotEndItsPage(t *testing.T) {
	t.Parallel()
	w := simtest.Start(t, "duration: 3h\nsettings: {mode: auto, limits: {monthly_usd: 1}}"+
		withFileSystem("size_gib: 10, throughput_mode: provisioned, provisioned_mibps: 4, load: {write_mibps: 6}")+
		timeline(
			`{at: 2h, event: {source: burstguard.manual, detail-type: Remediate,
  detail: {resource: $F1, target: {provisioned_mibps: 3}, dry_run: false}}}`,
			// This has it looked at before its metrics can show the new ceiling.
			`{at: 2h6m, event: {source: burstguard.manual, detail-type: Remediate,
  detail: {resource: $F1, dry_run: false}}}`))
	w.Until(2*time.Hour - time.Minute)
	want(t, "open pages before", len(pagelog.Open(w.Notices())), 1)
	wantUpdates(t, w.Finish(), "provisioned 3 MiB/s")
	for _, message := range pagelog.Urgent(w.Notices()) {
		if message.AllClear {
			t.Errorf("%q was sent while it was throttled", message.Subject)
		}
	}
}

func TestLoweringAThrottledVolumeOrInstanceDoesNotEndItsPage(t *testing.T) {
	t.Parallel()
	const frugal = "settings: {mode: auto, windows: [always], limits: {monthly_usd: 0.01}}"
	for name, test := range map[string]struct{ instance, volume, id, target, call string }{
		"a volume": {
			instance: "type: m5.8xlarge",
			volume:   attachedVolume("type: gp3, size_gib: 100, iops: 5000, optimize_for: 5m, load: {iops: 8000}"),
			id:       "$V1", target: "{type: gp3, iops: 4000}", call: "ec2:ModifyVolume",
		},
		"an instance": {
			instance: "type: c6a.2xlarge, load: {cpu_pct: 150}",
			id:       "$I1", target: "c6a.xlarge", call: "ec2:ModifyInstanceAttribute",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := simtest.Start(t, loneInstance("8h", test.instance, frugal, test.volume, "history: 2d", timeline(
				remediate("5h", "resource: "+test.id+", target: "+test.target),
				remediate("5h8m", "resource: "+test.id))))
			w.Until(5*time.Hour - time.Minute)
			want(t, "open pages before", len(pagelog.Open(w.Notices())), 1)
			want(t, "changes", len(w.Finish().Made(test.call)), 1)
			for _, message := range pagelog.Urgent(w.Notices()) {
				if message.AllClear {
					t.Errorf("%q was sent while it was throttled: %s", message.Subject, message.Text)
				}
			}
		})
	}
}
