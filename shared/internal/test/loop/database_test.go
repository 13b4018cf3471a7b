package loop

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/settings"
)

const ordersDB resource.ID = "db/orders"

const (
	modifyDB     = "rds:ModifyDBInstance"
	storageFixed = "volume-burst modify-database resolved"
	bothActions  = "actions: {modify-database: auto, resize-database: auto}"
	xlargeDB     = "engine: postgres, class: db.m6i.xlarge, "
	// drainingDB empties its burst balance in 53 minutes.
	drainingDB = xlargeDB + "size_gib: 100, load: {cpu_pct: 20, iops: 2000, io_kib: 16}"
	// pinnedDB wants more than its gp3 gives, on a class that could pass it.
	pinnedDB = "engine: postgres, class: db.m6i.8xlarge, storage_type: gp3, size_gib: 400, load: {iops: 15000, io_kib: 8}"
	// borrowingDB pays for surplus credits all day.
	borrowingDB = "engine: mysql, class: db.t3.large, storage_type: gp3, size_gib: 50, credit_balance: 0, " +
		"load: {cpu_pct: 80, iops: 100}"
	idleDB = "engine: mysql, class: db.m6i.large, storage_type: gp3, size_gib: 50, load: {cpu_pct: 20, iops: 100}"
)

// databaseSettings allow both actions at any time, with room in the budget.
func databaseSettings(more ...string) string {
	return "\nsettings: {mode: auto, windows: [always], limits: {per_change_usd: 5000, monthly_usd: 9000}, " +
		strings.Join(append(more, bothActions), ", ") + "}\n"
}

// withDatabase is the part of a scenario in which db/orders, with these fields, is in auto mode.
func withDatabase(fields string, others ...string) string {
	all := append([]string{"{id: orders, tags: $AUTO, " + fields + "}"}, others...)
	return "\ndatabases: [" + strings.Join(all, ", ") + "]\n"
}

func orderFor(at, target string) string { return remediate(at, "resource: db/orders, target: "+target) }

// wantDBChanges checks what each accepted call named. A figure that it left out is absent.
func wantDBChanges(t *testing.T, o simtest.Outcome, details ...string) []account.Call {
	t.Helper()
	made := o.Made(modifyDB)
	var got []string
	for _, call := range made {
		got = append(got, call.Detail)
	}
	if !slices.Equal(got, details) {
		t.Fatalf("the databases were changed to %q, want %q", got, details)
	}
	return made
}

func wantNoRefusal(t *testing.T, o simtest.Outcome) {
	t.Helper()
	want(t, "refused calls", len(o.Calls)-len(o.Made(modifyDB)), 0)
}

func TestADrainingDatabaseGetsGP3BeforeItsBalanceIsEmpty(t *testing.T) {
	o := simtest.Run(t, "duration: 6h\nsettings: {mode: auto, actions: {modify-database: auto}}"+withDatabase(drainingDB))
	c := o.WantCases(ordersDB, storageFixed)[0]
	wantDBChanges(t, o, "gp3")
	wantWithin(t, o, o.Calls[0].At, 0, 30*time.Minute)
	// The new storage comes up to speed while it is optimized, which here outlasts the old balance.
	if throttled := o.Usage[ordersDB].ThrottledMinutes; throttled > 20 {
		t.Errorf("it was throttled for %d minutes, and left alone would be for 307", throttled)
	}
	want(t, "added cost", c.Plan.AddedUSD(), 0)
	want(t, "price", c.Plan.Before.MonthlyUSD, 273.64)
	want(t, "function", o.Calls[0].Function, settings.DatabaseFunction)
	want(t, "pages", len(o.Pages()), 0)
	wantText(t, o.WantNotice("the change of its storage to gp3 100 GiB").Subject, "db/orders", "burst balance")
}

func TestADatabaseIsOnlyAdvisedUntilTheSettingsNameTheAction(t *testing.T) {
	for name, text := range map[string]string{
		"unnamed":      "{mode: auto}",
		"the other":    "{mode: auto, actions: {resize-database: auto}}",
		"in a policy":  `{mode: auto, policies: [{tags: {"burstguard:mode": auto}, actions: {modify-database: auto}}]}`,
		"only observe": "{mode: auto, actions: {modify-database: observe}}",
	} {
		t.Run(name, func(t *testing.T) {
			o := simtest.Run(t, "duration: 3h\nsettings: "+text+withDatabase(drainingDB))
			o.WantUntouched()
			c := o.WantCases(ordersDB, "volume-burst modify-database advised")[0]
			wantText(t, c.Reason, "gp3 100 GiB", "the action modify-database is")
			if pages := o.Pages(); len(pages) != 1 || pages[0].Resource != ordersDB {
				t.Errorf("its throttling brought the pages %+v", pages)
			}
		})
	}
}

func TestEveryKindOfAlarmOnADatabaseBringsTheFix(t *testing.T) {
	const surge = xlargeDB + "size_gib: 100, load: {iops: [{at: 2h, value: 2000}]}"
	const own = "alarms: [{name: own, resource: db/orders, metric: BurstBalance, below: 40}]"
	for name, c := range map[string]struct {
		alarms string
		origin casefile.Origin
		by     time.Duration
	}{
		// The managed alarm comes before the load has lasted, so patrol's next look opens the case.
		"managed":     {databaseSettings(), casefile.FromPatrol, 16 * time.Minute},
		"own":         {databaseSettings("alarms: existing") + own, casefile.FromAlarm, 45 * time.Minute},
		"RDS's event": {databaseSettings("alarms: existing"), casefile.FromAlarm, 55 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			o := simtest.Run(t, "duration: 8h"+withDatabase(surge)+c.alarms)
			want(t, "origin", o.WantCases(ordersDB, storageFixed)[0].Origin, c.origin)
			wantWithin(t, o, o.Made(modifyDB)[0].At, 2*time.Hour, 2*time.Hour+c.by)
		})
	}
}

func TestEachLimitOfADatabaseIsNamedAndLifted(t *testing.T) {
	const small = "engine: mysql, storage_type: gp3, size_gib: 400, "
	for fields, first := range map[string]string{
		pinnedDB: "volume-iops modify-database resolved",
		"engine: mysql, class: db.m6i.8xlarge, storage_type: io1, size_gib: 200, iops: 2000, " +
			"load: {iops: 3000}": "volume-iops modify-database resolved",
		"engine: sqlserver-se, class: db.m6i.4xlarge, storage_type: gp3, size_gib: 100, " +
			"load: {throughput_mibps: 180, io_kib: 256}": "volume-throughput modify-database resolved",
		"engine: oracle-ee, class: db.m6i.2xlarge, size_gib: 200, load: {iops: 6000, io_kib: 8}": storageFixed,
		small + "class: db.m6i.large, load: {iops: 8000, io_kib: 4}":                             "instance-ebs-iops resize-database resolved",
		small + "class: db.m6i.large, load: {throughput_mibps: 200, io_kib: 256}":                "instance-ebs-throughput resize-database resolved",
		small + "class: db.m6i.large, load: {network_out_gbps: 1.2}":                             "network-out resize-database resolved",
		small + "class: db.m6i.large, load: {cpu_pct: 150}":                                      "cpu-ceiling resize-database resolved",
		small + "class: db.t2.medium, credit_balance: 30, load: {cpu_pct: 60}":                   "cpu-credits resize-database resolved",
	} {
		t.Run(first, func(t *testing.T) {
			o := simtest.Run(t, "duration: 12h"+databaseSettings()+withDatabase(fields))
			o.WantCases(ordersDB, first)
			wantNoRefusal(t, o)
		})
	}
}

func TestHealthyDatabasesAreLeftAlone(t *testing.T) {
	for _, fields := range []string{
		idleDB,
		xlargeDB + "size_gib: 400, load: {iops: {every: 24h, steps: [{at: 2h, value: 3000}, {at: 3h, value: 200}]}}",
		// Its surplus costs less than any other class.
		"engine: mysql, class: db.t3.large, size_gib: 50, credit_balance: 0, load: {cpu_pct: 40}",
	} {
		simtest.Run(t, "duration: 2d\nhistory: 2d"+databaseSettings()+withDatabase(fields)).WantCases(ordersDB)
	}
}

func TestAnUnknownEngineOrClassIsNeverChanged(t *testing.T) {
	for _, fields := range []string{
		strings.Replace(drainingDB, "postgres", "novel, unlisted: true", 1),
		strings.Replace(drainingDB, "db.m6i.xlarge", "db.q9.large, unlisted: true", 1),
	} {
		o := simtest.Run(t, "duration: 2h"+databaseSettings()+withDatabase(fields)+
			timeline(remediate("1h", "resource: db/orders")))
		wantDBChanges(t, o)
		o.WantNotice("not judged: burstguard does not know the limits")
		want(t, "failures", len(o.Failures), 0)
	}
}

func TestStorageIsNeitherSlowedNorGrownUnasked(t *testing.T) {
	for fields, why := range map[string]string{
		xlargeDB + "size_gib: 350, burst_balance: 10, load: {iops: 2000}": "125 MiB/s in place of 250",
		xlargeDB + "storage_type: gp3, size_gib: 100, load: {iops: 4000}": "can be given no more",
	} {
		o := simtest.Run(t, "duration: 2h"+databaseSettings()+withDatabase(fields))
		o.WantUntouched()
		wantText(t, o.WantNotice(why).Text, "gp3 400 GiB", "Remediate")
	}
}

func TestStripedGP3IsBoughtUpToWhatTheGP2Gave(t *testing.T) {
	o := simtest.Run(t, "duration: 8h"+databaseSettings()+withDatabase(
		"engine: mysql, class: db.m6i.4xlarge, size_gib: 1400, burst_balance: 20, load: {iops: 8000, io_kib: 8}"))
	wantDBChanges(t, o, "gp3 1400 GiB, 12000 IOPS, 1000 MiB/s")
	want(t, "added cost", o.WantCases(ordersDB, storageFixed)[0].Plan.AddedUSD(), 40)
}

func TestAPersonCanAskForWhatIsNeverDoneUnasked(t *testing.T) {
	const quiet = xlargeDB + "size_gib: 350, load: {iops: 100}"
	o := simtest.Run(t, "duration: 9h"+databaseSettings()+withDatabase(quiet)+
		timeline(orderFor("10m", "{storage_type: gp3, size_gib: 400}")))
	wantDBChanges(t, o, "gp3 400 GiB, 12000 IOPS, 500 MiB/s")
	o.WantCases(ordersDB, "modify-database resolved")
	want(t, "pages", len(o.Pages()), 0)

	for target, answer := range map[string]string{
		"{storage_type: gp3}": "is slower", "{storage_type: io1}": "can restart", "{size_gib: 100}": "cannot shrink",
		"{size_gib: 360}": "at least 10%", "db.m6i.large": "has less memory", "db.q9.large": "does not know",
		"{storage_type: gp3, iops: 5000}": "no IOPS or throughput to choose",
	} {
		o := simtest.Run(t, "duration: 30m"+databaseSettings()+withDatabase(quiet)+timeline(orderFor("10m", target)))
		o.WantUntouched()
		o.WantNotice(answer)
	}
}

func TestSomebodyElsesPendingChangeIsNeverApplied(t *testing.T) {
	o := simtest.Run(t, "duration: 9h"+databaseSettings()+
		withDatabase(drainingDB+`, pending: true, maintenance_window: "mon:05:00-mon:05:30"`))
	wantWithin(t, o, wantDBChanges(t, o, "gp3")[0].At, 5*time.Hour, 7*time.Hour)
	o.WantNotice("any change now would apply that too")
}

func TestStorageAutoscalingIsLeftAChange(t *testing.T) {
	const changedThrice = drainingDB + ", storage_changed_ago: [20h, 15h, 10h]"
	for fields, from := range map[string]time.Duration{"": 0, ", max_size_gib: 300": 4 * time.Hour} {
		o := simtest.Run(t, "duration: 6h"+databaseSettings()+withDatabase(changedThrice+fields))
		wantWithin(t, o, wantDBChanges(t, o, "gp3")[0].At, from, from+time.Hour)
		wantNoRefusal(t, o)
	}
}

func TestReplicasAreRaisedFirst(t *testing.T) {
	replica := func(tags string) string {
		return "{id: reports, replica_of: orders, tags: " + tags + ", " + xlargeDB + "size_gib: 100, load: {iops: 100}}"
	}
	o := simtest.Run(t, "duration: 6h"+databaseSettings()+withDatabase(drainingDB, replica("$AUTO")))
	made := wantDBChanges(t, o, "gp3", "gp3")
	want(t, "the first to be changed", made[0].Resource, "db/reports")
	o.WantCases(ordersDB, storageFixed)
	o.WantCases("db/reports", "modify-database resolved")
	wantWithin(t, o, made[1].At, 0, 45*time.Minute)

	o = simtest.Run(t, "duration: 6h"+databaseSettings()+withDatabase(drainingDB, replica("{}"))+
		timeline("{at: 2h, approve: db/orders}"))
	made = wantDBChanges(t, o, "gp3")
	wantWithin(t, o, made[0].At, 2*time.Hour, 3*time.Hour)
	o.WantNotice("its replica db/reports would be slower")

	o = simtest.Run(t, "duration: 4h"+databaseSettings()+withDatabase(drainingDB, replica("$AUTO"))+
		"faults: [{action: rds:ModifyDBInstance, resource: db/reports, error: StorageQuotaExceeded}]")
	wantDBChanges(t, o)
	o.WantCases("db/reports", "modify-database failed")
	o.WantNotice("ended without doing so")

	o = simtest.Run(t, "duration: 3h"+databaseSettings()+
		withDatabase(idleDB, "{id: reports, replica_of: orders, tags: $AUTO, "+idleDB+"}")+
		timeline(orderFor("10m", "db.m6i.xlarge")))
	want(t, "the first to be resized", wantDBChanges(t, o, "db.m6i.xlarge", "db.m6i.xlarge")[0].Resource, "db/reports")
}

func TestSurplusIsEndedInAWindow(t *testing.T) {
	o := simtest.Run(t, "duration: 8h\nhistory: 2d"+withDatabase(borrowingDB)+
		`settings: {mode: auto, windows: ["Mon 03:00-04:00 UTC"], `+bothActions+"}")
	c := o.WantCases(ordersDB, "cpu-surplus resize-database resolved")[0]
	wantWithin(t, o, wantDBChanges(t, o, "db.m6i.large")[0].At, 3*time.Hour, 3*time.Hour+10*time.Minute)
	wantText(t, c.Plan.Summary, "saving")
	want(t, "throttled minutes", o.Usage[ordersDB].ThrottledMinutes, 0)
	want(t, "pages", len(o.Pages()), 0)
}

func TestAClassChangeStatesItsDowntimeAndPriceByDeployment(t *testing.T) {
	for fields, texts := range map[string][]string{
		"": {"Single-AZ restart", "adding $124.83"}, ", multi_az: true": {"60 to 120 seconds", "adding $249.66"},
	} {
		o := simtest.Run(t, "duration: 2h"+databaseSettings()+withDatabase(idleDB+fields)+
			timeline(orderFor("10m", "db.m6i.xlarge")))
		wantText(t, o.WantCases(ordersDB, "resize-database resolved")[0].Plan.Summary, texts...)
	}
}

func TestAClassChangeNeedsApprovalWithoutAWindow(t *testing.T) {
	o := simtest.Run(t, "duration: 5h\nhistory: 2d\nsettings: {mode: auto, "+bothActions+"}"+withDatabase(borrowingDB)+
		timeline("{at: 3h, approve: db/orders}"))
	wantWithin(t, o, wantDBChanges(t, o, "db.m6i.large")[0].At, 3*time.Hour, 3*time.Hour+10*time.Minute)
}

func TestClustersAndRDSCustomGetAdvice(t *testing.T) {
	for why, fields := range map[string]string{
		"Aurora":           "engine: aurora-mysql, cluster: shop, class: db.r6i.large, load: {cpu_pct: 150}",
		"Multi-AZ cluster": drainingDB + ", cluster: shop",
		"RDS Custom":       strings.Replace(drainingDB, "postgres", "custom-oracle-ee", 1),
		"blue/green":       drainingDB + ", blue_green: true",
		"maintenance":      drainingDB + ", pending_maintenance: true",
	} {
		t.Run(why, func(t *testing.T) {
			o := simtest.Run(t, "duration: 5h"+databaseSettings()+withDatabase(fields))
			o.WantUntouched()
			o.WantNotice(why)
		})
	}
}

func TestADatabaseStepsBackDownAndFreesItsBudget(t *testing.T) {
	fields := strings.Replace(pinnedDB, "iops: 15000", "iops: [{at: 0h, value: 15000}, {at: 1d, value: 500}]", 1)
	w := simtest.Start(t, "duration: 7d"+databaseSettings("step_down_after: 3d")+withDatabase(fields))
	o := w.Finish()
	wantDBChanges(t, o, "gp3 400 GiB, 24000 IOPS, 500 MiB/s", "gp3 400 GiB, 12000 IOPS, 500 MiB/s")
	fleet, err := ledger.New(w.Ledger()).Fleet(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	want(t, "budget in use", fleet.MonthlyUSD, 0)
}

func TestADatabaseGetsTheStorageThatTheBudgetHasRoomFor(t *testing.T) {
	o := simtest.Run(t, "duration: 4h\nsettings: {mode: auto, "+bothActions+"}"+withDatabase(pinnedDB))
	wantDBChanges(t, o, "gp3 400 GiB, 21600 IOPS, 500 MiB/s")
}

func TestChangesToADatabaseCanBeUndone(t *testing.T) {
	o := simtest.Run(t, "duration: 9h"+databaseSettings()+withDatabase(drainingDB)+timeline("{at: 4h, undo: db/orders}"))
	wantDBChanges(t, o, "gp3", "gp2")
	o = simtest.Run(t, "duration: 4h"+databaseSettings()+withDatabase(idleDB)+
		timeline(orderFor("10m", "db.m6i.xlarge"), "{at: 2h, undo: db/orders}"))
	wantDBChanges(t, o, "db.m6i.xlarge", "db.m6i.large")
	o.WantCases(ordersDB, "resize-database resolved", "resize-database resolved")
}

func TestADatabasesNoticeHasTheEditForItsCode(t *testing.T) {
	for tag, edit := range map[string][]string{
		`terraform: "true"`:                    {"aws_db_instance", "iops = 24000"},
		`"aws:cloudformation:stack-name": web`: {"Iops: 24000"},
	} {
		tagged := strings.Replace(withDatabase(pinnedDB), "$AUTO", fmt.Sprintf(`{"burstguard:mode": auto, %s}`, tag), 1)
		wantText(t, simtest.Run(t, "duration: 2h"+databaseSettings()+tagged).WantNotice(edit[0]).Text, edit...)
	}
}
