package cli

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/tool/backtest"
)

// hourlySeries writes a row for each hour. An empty string leaves the hour out.
func hourlySeries(t *testing.T, header string, rows ...string) string {
	t.Helper()
	text, start := "time,"+header+"\n", time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	for hour, row := range rows {
		if row != "" {
			text += fmt.Sprintf("%s,%s\n", start.Add(time.Duration(hour)*time.Hour).Format(time.RFC3339), row)
		}
	}
	path := filepath.Join(t.TempDir(), "series.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func (o *operator) backtest(flags string, texts ...string) backtest.Result {
	o.t.Helper()
	return decoded[backtest.Result](o.t, o.run(exitOK, "backtest --json "+flags, texts...))
}

func TestBacktestOfManyHosts(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	flags := "--type t3.large --credit-mode standard --start-balance 0 --cpu " + hourlySeries(t, "web,batch", "10,90", "10,90")
	fleet := decoded[backtest.Fleet](t, o.run(exitOK, "backtest --json "+flags))
	if total := fleet.Total; total.Hosts != 2 || total.Current.MonthlyUSD != 121.48 || total.Current.ThrottledMinutes != 120 {
		t.Errorf("total: %+v", total)
	}
	if alone := o.backtest(flags + " --host batch"); !reflect.DeepEqual(alone.Options, fleet.Hosts[1].Options) {
		t.Errorf("alone: %+v\nin the fleet: %+v", alone, fleet.Hosts[1])
	}
	page := filepath.Join(t.TempDir(), "page.html")
	o.run(exitOK, "backtest "+flags+" --html "+page, "2 hosts", "total 120 min $121.48")
	wantPage(t, page, "batch")
	o.run(exitBadInput, "backtest "+flags+" --host db", `which has "web" "batch"`)
	o.run(exitBadInput, "backtest "+flags+" --iops "+hourlySeries(t, "iops", "1", "1"), `no series for the host "web"`)
}

func TestBacktestAddsReadsAndWrites(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	const volume = "--volume-type gp2 --volume-size 100 --iops-unit ops-per-period --iops "
	const half = "5400000"
	reads, writes := hourlySeries(t, "VolumeReadOps", half, half), hourlySeries(t, "VolumeWriteOps", half, half)
	both := hourlySeries(t, "VolumeReadOps,VolumeWriteOps", half+","+half, half+","+half)
	for _, files := range []string{reads + " --iops " + writes, both} {
		// At 3,000 IOPS, 5.4 million credits last 2,000 seconds.
		if r := o.backtest(volume + files); r.Current.FirstThrottle.Sub(r.Start).Seconds() != 2000 || len(r.Warnings) > 0 {
			t.Errorf("%s gives %+v, with %q", files, r.Current, r.Warnings)
		}
	}
	o.run(exitBadInput, "backtest "+volume+reads+" --iops "+reads, "twice")
	o.run(exitBadInput, "backtest "+volume+reads+" --iops "+both, "both series hold reads")
}

func TestBacktestTakesGapsAsStops(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	withStop := func(before string, hours int, after string) string {
		rows := strings.Split(before+","+before+","+before+strings.Repeat(",", hours+1)+after, ",")
		return " --gaps stopped --cpu " + hourlySeries(t, "cpu", rows...)
	}
	// Both types earn 36 credits an hour. At 100% they spend 2 a minute, so 42 credits last half an hour.
	for flags, throttled := range map[string]float64{
		"--type t3.large" + withStop("30", 24, "100"):  30,
		"--type t3.large" + withStop("30", 169, "100"): 60,
		// It loses those, and has 60 launch credits, in whose 30 minutes it earns 18 more.
		"--type t2.large" + withStop("30", 24, "100"): 30 - 18/1.4,
	} {
		r := o.backtest("--credit-mode standard --start-balance 42 " + flags)
		if math.Abs(r.Current.ThrottledMinutes-throttled) > 0.01 {
			t.Errorf("%s is throttled for %v minutes, want %v", flags, r.Current.ThrottledMinutes, throttled)
		}
	}
	// Half of the time is paid for, and the stop bills 3 hours' surplus of 24 credits that the idle hour would repay.
	flags := "--type t3.large --start-balance 0" + withStop("50", 4, "0")
	r := o.backtest(flags + " --html " + filepath.Join(t.TempDir(), "page.html"))
	if r.StoppedMinutes != 240 || math.Abs(float64(r.Current.SurplusUSD)-5.475) > 0.01 ||
		math.Abs(float64(r.Current.MonthlyUSD)-35.84) > 0.01 {
		t.Errorf("stopped for %v minutes: %+v", r.StoppedMinutes, r.Current)
	}
	if held := o.backtest(flags + " --gaps hold"); held.StoppedMinutes != 0 || held.Current.MonthlyUSD < 60 {
		t.Errorf("with the value held: %+v", held.Current)
	}
}

func TestBacktestPrices(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	m5 := "--type m5.large --cpu " + hourlySeries(t, "cpu", "90", "90")
	for flags, c := range map[string]struct {
		hourly float64
		says   string
	}{
		"--platform windows":                    {0.188, "estimate of the licence"},
		"--platform windows-sql-standard":       {0.668, "SQL Server Standard"},
		"--platform rhel":                       {0.1248, "licence for Red Hat Enterprise Linux"},
		"--region eu-west-1":                    {0.096, "us-east-1 stand in for those of eu-west-1"},
		"--region eu-west-1 --hourly-usd 0.107": {0.107, "keep their proportion"},
		"--platform rhel --live-prices":         {0.1248, "the Price List's"},
		"--region eu-west-1 --live-prices":      {0.096, "the Price List cannot be read"},
	} {
		if r := o.backtest(m5+" "+flags, c.says); math.Abs(float64(r.Current.MonthlyUSD)-c.hourly*730) > 0.006 {
			t.Errorf("%s costs %v a month", flags, r.Current.MonthlyUSD)
		}
	}
	if text := o.run(exitOK, "backtest "+m5+" --platform windows"); strings.Contains(text, "Graviton") {
		t.Error("Graviton is advised for Windows")
	}
	for flags, cause := range map[string]string{
		"--region Ireland": "not a region", "--hourly-usd 0": "price of one hour", "--platform beos": "use one of",
		"--type t4g.large --platform windows": "runs no Windows", "--type db.t3.large --platform rhel": "is for EC2",
	} {
		o.run(exitBadInput, "backtest "+m5+" "+flags, cause)
	}
}

func TestBacktestOfOneHostIgnoresTheOthers(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	reads := hourlySeries(t, "web reads,batch reads,cache reads", "100,5,", "100,,", "100,5,")
	writes := hourlySeries(t, "web writes,db writes,mail writes", "50,1,1", "50,1,1", "50,1,1")
	flags := "--volume-type gp3 --volume-size 50 --iops " + reads + " --iops " + writes
	for _, warning := range o.backtest(flags + " --host web").Warnings {
		if !strings.Contains(warning, "several hosts") {
			t.Errorf("it warns of another host: %s", warning)
		}
	}
	o.run(exitBadInput, "backtest "+flags+" --host batch", `only one of them has the host "batch"`)
}

func TestCommitmentsInTheSettingsAreNotPassedOverInSilence(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	path := filepath.Join(t.TempDir(), "settings.yaml")
	text := "commitments: {discount_pct: 12, reservations: [{type: c5.xlarge, count: 2, until: 2024-02-01}]}"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	r := o.backtest("--type c5.large --settings " + path + " --cpu " + hourlySeries(t, "cpu", "40", "40"))
	if got := strings.Join(r.Warnings, "\n"); !strings.Contains(got, "are not applied") || !strings.Contains(got, "c5 is committed") {
		t.Errorf("the warnings are %q", got)
	}
	o.run(exitOK, "validate "+path, "with 1 warning", "1 declared reservation; a discount of 12%")
}
