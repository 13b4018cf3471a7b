package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/settings"
)

// BenchmarkOwnCost meters a month of one quiet instance, with the default alarms and with the full set.
func BenchmarkOwnCost(b *testing.B) {
	const targetUSD = 0.60
	for b.Loop() {
		for _, alarms := range []settings.AlarmSource{settings.AlarmsManaged, settings.AlarmsFull} {
			o := simtest.Run(b, `
duration: 730h
settings: {alarms: `+string(alarms)+`}
instances: [{id: $I1, type: t3.large, credit_mode: standard, tags: $AUTO, load: {cpu_pct: 25}}]
volumes:
  - {id: $V1, type: gp3, size_gib: 100, attached_to: $I1, load: {iops: 200}}
  - {id: $V2, type: gp3, size_gib: 100, attached_to: $I1, load: {iops: 200}}`)
			b.Logf("%s: %+v", alarms, o.OwnUse)
			b.ReportMetric(float64(o.OwnCost), string(alarms)+"-usd")
			if alarms == settings.AlarmsManaged && o.OwnCost > targetUSD {
				b.Errorf("a month costs %s, and the target is $%.2f", o.OwnCost, targetUSD)
			}
		}
	}
}

// suddenLoads are quiet until the time that their verb stands for.
var suddenLoads = []struct{ name, scenario string }{
	{"volume-iops", `
instances: [{id: $I1, type: m6i.4xlarge, tags: $AUTO, load: {cpu_pct: 30}}]
volumes: [{id: $V1, type: gp3, size_gib: 100, attached_to: $I1, tags: $AUTO,
  load: {io_kib: 16, iops: [{at: 0h, value: 200}, {at: %s, value: 5000}]}}]`},
	{"volume-throughput", `
instances: [{id: $I1, type: m6i.4xlarge, tags: $AUTO, load: {cpu_pct: 30}}]
volumes: [{id: $V1, type: gp3, size_gib: 100, attached_to: $I1, tags: $AUTO,
  load: {io_kib: 256, iops: [{at: 0h, value: 20}, {at: %s, value: 900}]}}]`},
	{"instance-ebs", `
instances: [{id: $I1, type: m5.large, tags: $AUTO, load: {cpu_pct: 30}}]
volumes: [{id: $V1, type: gp3, size_gib: 500, iops: 16000, throughput_mibps: 1000, attached_to: $I1, tags: $AUTO,
  load: {io_kib: 64, iops: [{at: 0h, value: 200}, {at: %s, value: 12000}]}}]`},
	{"cpu-ceiling", `
instances: [{id: $I1, type: m6i.large, tags: $AUTO,
  load: {cpu_pct: [{at: 0h, value: 30}, {at: %s, value: 150}]}}]`},
	{"database", `
databases: [{id: orders, engine: postgres, class: db.m6i.4xlarge, storage_type: gp3, size_gib: 400, tags: $AUTO,
  load: {cpu_pct: 20, io_kib: 16, iops: [{at: 0h, value: 200}, {at: %s, value: 16000}]}}]`},
	{"file-system", `
file_systems: [{id: fs-0a1b2c3d4e5f60001, size_gib: 100, throughput_mode: provisioned, provisioned_mibps: 20,
  tags: $AUTO, load: {write_mibps: [{at: 0h, value: 2}, {at: %s, value: 40}]}}]`},
}

// BenchmarkSuddenLoad starts a load at each minute of a check's interval, and reports the longest times to the first
// look and to the fix. Some fixes wait for an hour or more of trouble, and so miss the target under any alarms.
func BenchmarkSuddenLoad(b *testing.B) {
	const target = 45 * time.Minute
	for _, load := range suddenLoads {
		b.Run(load.name, func(b *testing.B) {
			for b.Loop() {
				look, fix := slowestAnswer(b, load.scenario, settings.AlarmsManaged)
				fullLook, fullFix := slowestAnswer(b, load.scenario, settings.AlarmsFull)
				b.ReportMetric(look.Minutes(), "managed-look-min")
				b.ReportMetric(fix.Minutes(), "managed-fix-min")
				b.ReportMetric(fullLook.Minutes(), "full-look-min")
				b.ReportMetric(fullFix.Minutes(), "full-fix-min")
				if look > target || (fix > target && fullFix <= target) {
					b.Errorf("the look took %v and the fix %v; with every alarm the fix took %v", look, fix, fullFix)
				}
			}
		})
	}
}

func slowestAnswer(b *testing.B, scenario string, alarms settings.AlarmSource) (look, fix time.Duration) {
	const duration = 7 * time.Hour
	for onset := 2 * time.Hour; onset < 2*time.Hour+casefile.CheckEvery; onset += time.Minute {
		w := simtest.Start(b, `
duration: 7h
history: 1d
settings:
  mode: auto
  windows: [always]
  actions: {modify-database: auto}
  limits: {monthly_usd: 5000, per_change_usd: 5000}
  alarms: `+string(alarms)+fmt.Sprintf(scenario, fmt.Sprintf("%.0fm", onset.Minutes())))
		o := w.Until(onset)
		began := w.Now()
		for elapsed := onset; len(o.Calls) == 0 && elapsed < duration; elapsed += time.Minute {
			o = w.Until(elapsed)
			watches, err := ledger.New(w.Ledger()).Watches(b.Context())
			if err != nil {
				b.Fatal(err)
			}
			if !watches[0].LookedAt.After(began) {
				look = max(look, elapsed+time.Minute-onset)
			}
		}
		if len(o.Calls) == 0 || o.Calls[0].At.Before(began) {
			b.Fatalf("no fix followed the load at %v", onset)
		}
		fix = max(fix, o.Calls[0].At.Sub(began))
	}
	return look, fix
}
