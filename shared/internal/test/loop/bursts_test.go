package loop

import (
	"fmt"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

// shortBursts is a gp3 volume whose use, from the onset, averages far under the ceiling that its bursts hit.
func shortBursts(onset time.Duration, load string) string {
	return fmt.Sprintf(`
history: 1d
instances: [{id: $I1, type: m6i.4xlarge, tags: $AUTO, load: {cpu_pct: 30}}]
volumes: [{id: $V1, type: gp3, size_gib: 100, attached_to: $I1, tags: $AUTO, load: {burstiness: 0.3, `+load+`}}]`,
		fmt.Sprintf("%.0fm", onset.Minutes()))
}

const (
	burstsOfIOPS  = "iops: [{at: 0h, value: 20}, {at: %s, value: 2000}]"
	burstsOfBytes = "io_kib: 256, iops: [{at: 0h, value: 20}, {at: %s, value: 300}]"
)

func TestShortBurstsOnAQuietVolumeAreFixedWithin45Minutes(t *testing.T) {
	for _, load := range []string{burstsOfIOPS, burstsOfBytes} {
		for onset := 2 * time.Hour; onset < 150*time.Minute; onset += 3 * time.Minute {
			o := simtest.Run(t, "duration: 4h"+roomy+shortBursts(onset, load))
			made := o.Made("ec2:ModifyVolume")
			if len(made) == 0 {
				t.Fatalf("no fix followed bursts from %v: %s", onset, load)
			}
			if took := made[0].At.Sub(o.Start.Add(onset)); took <= 0 || took > 45*time.Minute {
				t.Errorf("bursts from %v were fixed after %v: %s", onset, took, load)
			}
		}
	}
}

func TestBurstsThatStayUnfixedAreNotLookedIntoAtEveryCheck(t *testing.T) {
	const observed = "duration: 23h\nsettings: {mode: observe}"
	quiet := simtest.Run(t, observed+shortBursts(22*time.Hour+55*time.Minute, burstsOfIOPS))
	o := simtest.Run(t, observed+shortBursts(time.Hour, burstsOfIOPS))
	o.WantCases(simtest.V1, "volume-iops modify-volume advised")
	// Patrol lists the agent's series at each look.
	const listing = "cloudwatch:ListMetrics"
	if looks := o.CallCounts[listing] - quiet.CallCounts[listing]; looks < 1 || looks > 4 {
		t.Errorf("22 hours of bursts led to %d looks, want one in six hours", looks)
	}
}
