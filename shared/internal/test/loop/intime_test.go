package loop

import (
	"fmt"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

const roomyBudget = "settings: {mode: auto, limits: {per_change_usd: 500, monthly_usd: 900}}"

// from2h is a load that begins after two quiet hours.
func from2h(rate int) string { return fmt.Sprintf("[{at: 0h, value: 5}, {at: 2h, value: %d}]", rate) }

// Each name gives the minutes that the bucket lasts, and those that the modification takes.
func TestAVolumesFixLandsBeforeItsBucketEmpties(t *testing.T) {
	t.Parallel()
	for name, volume := range map[string]string{
		"31 and 7":    "type: gp2, size_gib: 20, load: {iops: " + from2h(3000) + "}",
		"38 and 18":   "type: gp2, size_gib: 50, load: {iops: " + from2h(2500) + "}",
		"53 and 35":   "type: gp2, size_gib: 100, load: {iops: " + from2h(2000) + "}",
		"300 and 35":  "type: gp2, size_gib: 100, load: {iops: " + from2h(600) + "}",
		"106 and 88":  "type: gp2, size_gib: 250, load: {iops: " + from2h(1600) + "}",
		"180 and 158": "type: gp2, size_gib: 450, load: {iops: " + from2h(1850) + "}",
		"360 and 158": "type: gp2, size_gib: 450, load: {iops: " + from2h(1600) + "}",
		"900 and 158": "type: gp2, size_gib: 450, load: {iops: " + from2h(1450) + "}",
		"360 and 316": "type: gp2, size_gib: 900, load: {iops: " + from2h(2950) + "}",
		"211 and 176": "type: st1, size_gib: 500, load: {throughput_mibps: " + from2h(60) + "}",
		"624 and 360": "type: sc1, size_gib: 1024, load: {throughput_mibps: " + from2h(40) + "}",
	} {
		t.Run(name, func(t *testing.T) {
			o := simtest.Run(t, onRoomyHost("20h", volume, roomyBudget))
			want(t, "modifications", len(o.Made("ec2:ModifyVolume")), 1)
			want(t, "throttled minutes", o.Volume(v1).ThrottledMinutes, 0)
		})
	}
}

func TestAConversionLandsInTimeUnderDefaultSettings(t *testing.T) {
	t.Parallel()
	for size, iops := range map[int]int{150: 1200, 334: 1500, 450: 1700, 600: 2100, 800: 2650} {
		t.Run(fmt.Sprint(size, " GiB"), func(t *testing.T) {
			volume := fmt.Sprintf("type: gp2, size_gib: %d, load: {iops: %s}", size, from2h(iops))
			o := simtest.Run(t, loneInstance("12h", "type: m5.large", "settings: {mode: auto}", attachedVolume(volume)))
			want(t, "modifications", len(o.Made("ec2:ModifyVolume")), 1)
			want(t, "throttled minutes", o.Volume(v1).ThrottledMinutes, 0)
		})
	}
}

func TestADatabasesFixLandsBeforeItsBucketEmpties(t *testing.T) {
	t.Parallel()
	for name, storage := range map[string]string{
		"60 and 39":   "size_gib: 100, load: {iops: " + from2h(1800),
		"225 and 39":  "size_gib: 100, load: {iops: " + from2h(700),
		"75 and 54":   "size_gib: 400, load: {iops: " + from2h(6000),
		"109 and 84":  "size_gib: 1000, load: {iops: " + from2h(6300),
		"164 and 134": "size_gib: 2000, load: {iops: " + from2h(8200),
	} {
		t.Run(name, func(t *testing.T) {
			database := withDatabase("engine: postgres, class: db.m6i.8xlarge, " + storage + ", io_kib: 8}")
			o := simtest.Run(t, "duration: 8h"+databaseSettings()+database)
			want(t, "modifications", len(o.Made(modifyDB)), 1)
			want(t, "throttled minutes", o.Usage[ordersDB].ThrottledMinutes, 0)
		})
	}
}

// The bucket lasts 55 minutes and the modification takes 158, so all that can be done is to begin at once.
func TestAFixThatWillBeLateBeginsEarly(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, onRoomyHost("3h", "type: gp2, size_gib: 450, load: {iops: "+from2h(3000)+"}", roomyBudget))
	wantWithin(t, o, o.Made("ec2:ModifyVolume")[0].At, 2*time.Hour, 2*time.Hour+20*time.Minute)
}

func TestBurstsThatRecoverStartNoSlowFix(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		history, until string
		iops           int
	}{
		"nightly, to 85%": {"3d", "150m", 1800},
		"nightly, to 55%": {"3d", "210m", 1800},
		"nightly, to 20%": {"3d", "280m", 1800},
		"a first spike":   {"0d", "128m", 3000},
	} {
		t.Run(name, func(t *testing.T) {
			volume := fmt.Sprintf("type: gp2, size_gib: 450, load: {iops: {every: 1d, "+
				"steps: [{at: 0h, value: 100}, {at: 2h, value: %d}, {at: %s, value: 100}]}}", c.iops, c.until)
			simtest.Run(t, onRoomyHost("2d", volume, "history: "+c.history, roomyBudget)).WantUntouched()
		})
	}
}

func TestANightlyBurstThatDoesNotEndIsFixed(t *testing.T) {
	t.Parallel()
	volume := "type: gp2, size_gib: 450, load: {iops: {every: 3d, steps: [{at: 0h, value: 100}, " +
		"{at: 2h, value: 1600}, {at: 20h, value: 100}, {at: 26h, value: 1600}, {at: 27h, value: 100}, " +
		"{at: 50h, value: 1600}, {at: 51h, value: 100}]}}"
	o := simtest.Run(t, onRoomyHost("20h", volume, "history: 2d", roomyBudget))
	want(t, "modifications", len(o.Made("ec2:ModifyVolume")), 1)
	want(t, "throttled minutes", o.Volume(v1).ThrottledMinutes, 0)
}
