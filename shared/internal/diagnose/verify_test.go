package diagnose

import (
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

func TestVerify(t *testing.T) {
	iops := func(parts ...[]float64) Observation {
		return observed("m5.4xlarge", gp3Spec).reports(testVolume, resource.VolumeReadOps, parts...)
	}
	unlimited := observed("t3.large").reports(testInstance, resource.CPUUtilization, held(80, time.Hour))
	unlimited.Instance.CreditMode = resource.Unlimited
	for name, c := range map[string]struct {
		o     Observation
		id    resource.ID
		limit settings.Limit
		ago   time.Duration
		want  Effect
		says  string
	}{
		"metrics from before the fix": {iops(held(2000, time.Hour)), testVolume, settings.VolumeIOPS, 10 * time.Minute, TooEarly, ""},
		"no metrics":                  {iops(), testVolume, settings.VolumeIOPS, time.Hour, TooEarly, ""},
		"metrics that stopped":        {iops(held(2000, time.Hour), held(gap, time.Hour)), testVolume, settings.VolumeIOPS, 2 * time.Hour, TooEarly, ""},
		"room to spare":               {iops(held(2000, time.Hour)), testVolume, settings.VolumeIOPS, time.Hour, Worked, "2000 IOPS against a ceiling of 3000 IOPS"},
		"at the new ceiling":          {iops(held(3000, time.Hour)), testVolume, settings.VolumeIOPS, time.Hour, StillBound, "at its ceiling"},
		"the bucket is gone":          {iops(held(2000, time.Hour)), testVolume, settings.VolumeBurst, time.Hour, Worked, "limit is gone"},
		"credits no longer apply":     {unlimited, testInstance, settings.CPUCredits, time.Hour, Worked, "80% CPU, which credits no longer limit"},
	} {
		got, seen := Verify(c.o, &casefile.Case{Resource: c.id, Limit: c.limit}, testNow.Add(-c.ago))
		if got != c.want || !strings.Contains(seen, c.says) {
			t.Errorf("%s: %s, %q; want %s, %q", name, got, seen, c.want, c.says)
		}
	}
}
