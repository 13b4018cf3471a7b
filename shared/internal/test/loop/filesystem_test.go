package loop

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/settings"
)

const fs1 resource.ID = "fs-0a1b2c3d4e5f60001"

const (
	updateAction = "elasticfilesystem:UpdateFileSystem"
	burstFixed   = "file-system-burst modify-file-system resolved"
	roomy        = "\nsettings: {mode: auto, limits: {per_change_usd: 5000, monthly_usd: 5000}}\n"
	// steadyWrites drains its credits in 41 hours.
	steadyWrites = "size_gib: 100, load: {write_mibps: 20}"
	// nearlyDry has four hours left.
	nearlyDry = steadyWrites + ", burst_balance: 10"
	// nightlySpike averages 2% of its peak, and twice what 20 GiB earn.
	nightlySpike = "size_gib: 20, burst_balance: 20, " +
		"load: {write_mibps: {every: 24h, steps: [{at: 2h, value: 90}, {at: 150m, value: 0}]}}"
)

// withFileSystem is the part of a scenario in which fs1, with these fields, is in auto mode.
func withFileSystem(fields string) string {
	return fmt.Sprintf("\nfile_systems: [{id: %s, tags: $AUTO, %s}]\n", fs1, fields)
}

func timeline(entries ...string) string {
	return "\ntimeline: [" + strings.ReplaceAll(strings.Join(entries, ", "), "$F1", string(fs1)) + "]\n"
}

func wantUpdates(t *testing.T, o simtest.Outcome, targets ...string) []account.Call {
	t.Helper()
	made := o.Made(updateAction)
	var got []string
	for _, call := range made {
		got = append(got, call.Detail)
	}
	if !slices.Equal(got, targets) {
		t.Fatalf("the file system was changed to %q, want %q", got, targets)
	}
	return made
}

func TestASteadyLoadOnAFileSystemIsProvisionedBeforeItThrottles(t *testing.T) {
	o := simtest.Run(t, "duration: 3d\nsettings: {mode: auto}"+withFileSystem(steadyWrites))
	c := o.WantCases(fs1, burstFixed)[0]
	wantUpdates(t, o, "provisioned 24 MiB/s")
	want(t, "throttled minutes", o.Usage[fs1].ThrottledMinutes, 0)
	want(t, "origin", c.Origin, casefile.FromPatrol)
	want(t, "added cost", c.Plan.AddedUSD().Cents(), 114.70)
	want(t, "elastic's price", c.Plan.Others[0].MonthlyUSD, 3109.69)
	o.WantNotice("that day costs $3.77")
	if notes := strings.Join(c.Plan.Notes, " "); strings.Contains(notes, "built-in") {
		t.Errorf("the prices are not the Price List's: %s", notes)
	}
}

func TestAFileSystemsNoticeHasTheEditForItsCode(t *testing.T) {
	for tag, edit := range map[string][]string{
		`terraform: "true"`: {
			"aws_efs_file_system", `throughput_mode = "provisioned"`, "provisioned_throughput_in_mibps = 24",
		},
		`"aws:cloudformation:stack-name": web`: {"ThroughputMode: provisioned", "ProvisionedThroughputInMibps: 24"},
	} {
		tagged := strings.Replace(withFileSystem(nearlyDry), "$AUTO", `{"burstguard:mode": auto, `+tag+"}", 1)
		wantText(t, simtest.Run(t, "duration: 2h"+roomy+tagged).WantNotice(edit[0]).Text, edit...)
	}
}

func TestAnAlarmOnAFileSystemsCreditsBringsTheFix(t *testing.T) {
	const surge = "size_gib: 100, load: {write_mibps: [{at: 2h, value: 80}]}"
	own := fmt.Sprintf("alarms: [{name: own, resource: %s, metric: BurstCreditBalance, below: 4e11}]\n", fs1) +
		"settings: {mode: auto, alarms: existing, limits: {per_change_usd: 900, monthly_usd: 900}}"
	full := strings.Replace(roomy, "mode: auto", "mode: auto, alarms: full", 1)
	for name, alarms := range map[string]string{"managed": roomy, "full": full, "own": own} {
		t.Run(name, func(t *testing.T) {
			o := simtest.Run(t, "duration: 14h"+withFileSystem(surge)+alarms)
			origin := casefile.FromAlarm
			if name == "managed" { // a check finds the throughput near, and the forecast then comes before the alarm
				origin = casefile.FromPatrol
			}
			want(t, "origin", o.WantCases(fs1, burstFixed)[0].Origin, origin)
			wantUpdates(t, o, "provisioned 96 MiB/s")
			want(t, "throttled minutes", o.Usage[fs1].ThrottledMinutes, 0)
		})
	}
}

func TestASpikyLoadGoesElasticUnlessTheFileSystemCannot(t *testing.T) {
	for fields, target := range map[string]string{"": "elastic throughput", ", max_io: true": "provisioned 108 MiB/s"} {
		o := simtest.Run(t, "duration: 3d\nhistory: 3d"+roomy+withFileSystem(nightlySpike+fields))
		o.WantCases(fs1, burstFixed)
		wantUpdates(t, o, target)
		want(t, "throttled minutes", o.Usage[fs1].ThrottledMinutes, 0)
	}
}

func TestElasticIsLeftOnceTheLoadTurnsSteady(t *testing.T) {
	fields := strings.Replace(nightlySpike, "load: {",
		"load: {read_mibps: [{at: 30h, value: 240}, {at: 2d, value: 0}], ", 1)
	o := simtest.Run(t, "duration: 3d\nhistory: 3d"+roomy+withFileSystem(fields))
	made := wantUpdates(t, o, "elastic throughput", "provisioned 108 MiB/s")
	wantWithin(t, o, made[1].At, 30*time.Hour, 38*time.Hour)
}

func TestElasticThatAPersonOrderedIsKept(t *testing.T) {
	o := simtest.Run(t, "duration: 2d\nhistory: 1d"+roomy+withFileSystem("size_gib: 100, load: {write_mibps: 2}")+
		timeline(remediate("1h", "resource: $F1, target: elastic")))
	wantUpdates(t, o, "elastic throughput")
}

func TestAFileSystemThatRecoversEachDayIsLeftAlone(t *testing.T) {
	for _, fields := range []string{
		"size_gib: 500, load: {write_mibps: {every: 24h, steps: [{at: 2h, value: 80}, {at: 6h, value: 1}]}}",
		"size_gib: 100, load: {read_mibps: 14}", // a third of that is under its baseline
	} {
		o := simtest.Run(t, "duration: 3d\nhistory: 3d"+roomy+withFileSystem(fields))
		o.WantCases(fs1)
	}
}

func TestColdFilesEarnNoThroughput(t *testing.T) {
	o := simtest.Run(t, "duration: 8h"+roomy+withFileSystem(nearlyDry+", cold_gib: 5000"))
	o.WantCases(fs1, burstFixed)
}

// A small file system fell to 2.85 MiB/s, and 30 seconds of work became 34 minutes.
func TestASmallFileSystemIsForecastAndPricedBothWays(t *testing.T) {
	const builds = "size_gib: 58, burst_balance: 70, " +
		"load: {queued: true, write_mibps: {every: 1h, steps: [{at: 0m, value: 90}, {at: 5m, value: 0}]}}"
	scenario := "duration: 4d\nhistory: 2d" + withFileSystem(builds)
	advised := simtest.Run(t, scenario)
	advised.WantUntouched()
	c, harm := advised.Casefiles[0], advised.Usage[fs1]
	if off := c.Finding.EmptyAt.Sub(harm.FirstThrottle).Abs(); c.State != casefile.Advised || off > 2*time.Hour {
		t.Errorf("the case is %s, and its forecast is %v from the first throttle", c.State, off)
	}
	wantText(t, c.Finding.Summary, "baseline of 2.8 MiB/s")
	want(t, "the other mode", c.Plan.Others[0].Config.FileSystem.Mode, resource.Elastic)
	want(t, "throttled minutes", simtest.Run(t, scenario+roomy).Usage[fs1].ThrottledMinutes, 0)
}

// 256 MiB/s were provisioned for a load that needed a few, at $50 a day.
func TestOversizedThroughputIsSizedFromDemand(t *testing.T) {
	o := simtest.Run(t, "duration: 2d\nhistory: 8d\n"+
		"settings: {mode: auto, step_down_after: 7d, actions: {right-size: auto}}"+
		withFileSystem("size_gib: 10, throughput_mode: provisioned, provisioned_mibps: 256, load: {write_mibps: 5}"))
	c := o.WantCases(fs1, "right-size resolved")[0]
	wantUpdates(t, o, "provisioned 6 MiB/s")
	wantText(t, c.Plan.Summary+strings.Join(c.Plan.Notes, " "), "saving $1500.00 a month", "that day costs $1.09")
}

func TestProvisionedThroughputIsRaisedWithinItsLock(t *testing.T) {
	o := simtest.Run(t, "duration: 8h"+roomy+withFileSystem(
		"size_gib: 10, throughput_mode: provisioned, provisioned_mibps: 10, locked_for: 23h, load: {write_mibps: 30}"))
	wantUpdates(t, o, "provisioned 24 MiB/s", "provisioned 58 MiB/s")
	o.WantCases(fs1,
		"file-system-throughput modify-file-system ineffective", "file-system-throughput modify-file-system resolved")
}

func TestProvisionedThroughputIsRaisedAfterHalfAnHourAtItsCeiling(t *testing.T) {
	const provisioned = "size_gib: 100, throughput_mode: provisioned, provisioned_mibps: 20, " +
		"load: {write_mibps: [{at: 0h, value: 2}, {at: 123m, value: 40}%s]}"
	o := simtest.Run(t, "duration: 3h\nhistory: 1d"+roomy+withFileSystem(fmt.Sprintf(provisioned, "")))
	took := wantUpdates(t, o, "provisioned 48 MiB/s")[0].At.Sub(o.Start) - 123*time.Minute
	if took < 30*time.Minute || took > 45*time.Minute {
		t.Errorf("it was raised after %v, want from 30 to 45 minutes", took)
	}
	spike := withFileSystem(fmt.Sprintf(provisioned, ", {at: 148m, value: 2}"))
	for _, call := range simtest.Run(t, "duration: 6h\nhistory: 1d"+roomy+spike).Made(updateAction) {
		if strings.HasPrefix(call.Detail, "provisioned") {
			t.Errorf("25 minutes at the ceiling bought %s", call.Detail)
		}
	}
}

func TestAnUndoWaitsForTheThroughputLockAndIsNotFought(t *testing.T) {
	o := simtest.Run(t, "duration: 3d"+roomy+withFileSystem(nearlyDry)+timeline("{at: 6h, undo: $F1}"))
	made := wantUpdates(t, o, "provisioned 24 MiB/s", "bursting throughput")
	if waited := made[1].At.Sub(made[0].At); waited < 24*time.Hour || waited > 25*time.Hour {
		t.Errorf("the undo came %v after the fix", waited)
	}
	o.WantNotice("EFS allows no decrease and no change of mode until")
	o.WantCases(fs1, burstFixed, burstFixed, "file-system-burst modify-file-system advised")
}

func TestSomebodyElsesThroughputLockIsWaitedOut(t *testing.T) {
	o := simtest.Start(t, "duration: 12h\nhistory: 1h"+roomy+
		withFileSystem("size_gib: 100, throughput_mode: provisioned, provisioned_mibps: 50, locked_for: 10h")+
		timeline(remediate("1m", "resource: $F1, target: {provisioned_mibps: 20}"))).Finish()
	wantWithin(t, o, wantUpdates(t, o, "provisioned 20 MiB/s")[0].At, 10*time.Hour, 11*time.Hour+10*time.Minute)
	o.WantCases(fs1, "modify-file-system resolved")
	want(t, "notices of the lock", countNotices(o, "tried every hour"), 1)
}

func TestAFileSystemStepsBackDownAndFreesItsBudget(t *testing.T) {
	const twoDaysOfLoad = "size_gib: 100, burst_balance: 10, " +
		"load: {write_mibps: [{at: 0h, value: 20}, {at: 2d, value: 1}]}"
	w := simtest.Start(t, "duration: 9d\nsettings: {mode: auto, step_down_after: 3d}"+withFileSystem(twoDaysOfLoad))
	o := w.Finish()
	made := wantUpdates(t, o, "provisioned 24 MiB/s", "bursting throughput")
	wantWithin(t, o, made[1].At, 5*resource.Day-time.Hour, 7*resource.Day)
	o.WantCases(fs1, burstFixed, "file-system-burst step-down resolved")
	want(t, "throttled minutes", o.Usage[fs1].ThrottledMinutes, 0)
	fleet, err := ledger.New(w.Ledger()).Fleet(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	want(t, "budget in use", fleet.MonthlyUSD, 0)
}

func TestADeploymentThatPutsAFileSystemBackIsNotFought(t *testing.T) {
	// The second load takes two fixes, which the deployment takes back at once.
	for _, fields := range []string{nearlyDry, "size_gib: 100, burst_balance: 0, load: {write_mibps: 20}"} {
		o := simtest.Run(t, "duration: 4d"+roomy+withFileSystem(fields)+
			timeline("{at: 2d, configure: $F1, as: bursting}"))
		made := o.Made(updateAction)
		wantWithin(t, o, made[len(made)-1].At, 0, resource.Day)
		o.WantNotice("somebody has put it back to bursting throughput")
		want(t, "the last case", o.Cases[len(o.Cases)-1].State, casefile.Advised)
	}
}

func TestAFileSystemIsChangedOnlyWithLeave(t *testing.T) {
	tagged := func(tags string) string { return strings.Replace(withFileSystem(nearlyDry), "$AUTO", tags, 1) }
	for name, c := range map[string]struct{ scenario, reason string }{
		"observe":  {roomy + tagged(`{"burstguard:mode": observe}`), "observe mode"},
		"untagged": {"\nsettings: {mode: auto, scope: all}" + tagged("{}"), "only watched"},
		"approve":  {roomy + tagged(`{"burstguard:mode": approve}`), "approve mode"},
		"budget":   {"\nsettings: {mode: auto, limits: {per_change_usd: 50}}" + tagged("$AUTO"), "per_change_usd"},
		"owned":    {roomy + tagged(`{"burstguard:mode": auto, crossplane-kind: filesystem}`), "Crossplane owns"},
	} {
		t.Run(name, func(t *testing.T) {
			o := simtest.Run(t, "duration: 2h"+c.scenario)
			o.WantUntouched()
			o.WantNotice(c.reason)
		})
	}
}

func TestWhatEFSRefuses(t *testing.T) {
	for code, state := range map[string]casefile.State{
		"InsufficientThroughputCapacity": casefile.Resolved, "IncorrectFileSystemLifeCycleState": casefile.Resolved,
		"InternalServerError": casefile.Resolved, "ThroughputLimitExceeded": casefile.Failed,
	} {
		t.Run(code, func(t *testing.T) {
			o := simtest.Run(t, "duration: 4h"+roomy+withFileSystem(nearlyDry)+
				fmt.Sprintf("faults: [{action: %q, error: %s, times: 1}]", updateAction, code))
			want(t, "the first case", o.Cases[0].State, state)
			wantUpdates(t, o, "provisioned 24 MiB/s")
		})
	}
}

func TestManualEventsOnAFileSystem(t *testing.T) {
	const dryRun = "{at: 20m, event: {source: burstguard.manual, detail-type: Remediate, " +
		"detail: {resource: $F1, target: {provisioned_mibps: 30}}}}"
	o := simtest.Run(t, "duration: 1h\nhistory: 1h"+roomy+
		withFileSystem("size_gib: 100, max_io: true, load: {write_mibps: 1}")+
		timeline(remediate("1m", "resource: $F1"), remediate("5m", "resource: $F1, target: bursting"),
			remediate("10m", "resource: $F1, target: elastic"), dryRun))
	o.WantUntouched()
	for _, text := range []string{
		"nothing is wrong", "already has bursting", "Max I/O", "dry run: would change to provisioned 30",
	} {
		o.WantNotice(text)
	}
}

func TestADeletedFileSystemLeavesNoAlarmAndNoBudget(t *testing.T) {
	w := simtest.Start(t, "duration: 6h"+roomy+withFileSystem(nearlyDry)+timeline("{at: 4h, delete: $F1}"))
	kept := func() int {
		found, err := alarms.New(w.AWS(settings.PatrolFunction)).WithPrefix(t.Context(), "burstguard/"+string(fs1))
		if err != nil {
			t.Fatal(err)
		}
		return len(found)
	}
	w.Until(time.Minute)
	want(t, "alarms while it bursts", kept(), 1)
	o := w.Finish()
	want(t, "alarms at the end", kept(), 0)
	want(t, "failures", len(o.Failures), 0)
	fleet, err := ledger.New(w.Ledger()).Fleet(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	want(t, "budget in use", fleet.MonthlyUSD, 0)
}
