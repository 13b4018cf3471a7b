package cli

import (
	"encoding/csv"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

func near(got, want resource.USD) bool { return math.Abs(float64(got-want)) <= 0.011 }

func TestReportCountsEachChangeUntilItEnds(t *testing.T) {
	o := newOperator(t, `
start: 2026-03-30T00:00:00Z
duration: 5d
settings: {mode: auto, actions: {resize: off}, cost_tags: [team], sweep: {mode: auto, grace: 1d}}
instances:
  - {id: $I1, type: t3.large, credit_mode: standard, credit_balance: 0, load: {cpu_pct: 90}, tags: {"burstguard:mode": auto, team: "=web", env: prod}}
  - {id: $I2, type: t3.large, credit_mode: standard, credit_balance: 0, load: {cpu_pct: 90}, tags: {"burstguard:mode": auto, env: prod}}
volumes: [{id: $V1, type: gp3, size_gib: 1000, age: 90d, tags: {Team: data}}]`, 24*time.Hour)
	o.run(exitOK, "undo $I2 --yes")
	o.Until(72 * time.Hour)
	terminated := o.Now()
	if err := o.Terminate(simtest.I1); err != nil {
		t.Fatal(err)
	}
	o.Until(120 * time.Hour)

	o.run(exitOK, "report --month 2026-03", "March 2026", "TAG team", "=web", "(no tag)", "back to t3.large standard", "allow for commitments",
		"(surplus estimated)", "The bill follows the real load")
	o.run(exitOK, "report --month", "April 2026", "deleted the volume, -$80.00 a month", "data")
	o.run(exitOK, "report --month=2026-02", "No change landed", "burstguard itself $0.00")
	o.run(exitBadInput, "report --month 2026-05", "has not begun")
	if byEnv := decoded[monthlyReport](t, o.run(exitOK, "report 2026-03 --tag env --json")); byEnv.Groups[len(byEnv.Groups)-1].Changes != 3 {
		t.Errorf("want two fixes and an undo under prod: %+v", byEnv.Groups)
	}

	april := decoded[monthlyReport](t, o.run(exitOK, "report --json"))
	if len(april.Lines) != 2 {
		t.Fatalf("want the fix that was not undone, and the deletion: %+v", april.Lines)
	}
	fix, deletion := april.Lines[0], april.Lines[1]
	if !fix.SurplusEstimated || deletion.SurplusEstimated {
		t.Errorf("only the switch to unlimited rests on an estimate of surplus: %+v", april.Lines)
	}
	if late := fix.EndedAt.Sub(terminated); late < 0 || late > time.Hour+5*time.Minute {
		t.Errorf("the fix ended %s after its instance", late)
	}
	plan := o.cases("--resource $I1 --state resolved")[0].Plan
	if want := (plan.After.MonthlyUSD - plan.Before.MonthlyUSD) * resource.USD(fix.EndedAt.Sub(april.From).Hours()/730); want <= 0 || !near(fix.SpentUSD, want) {
		t.Errorf("got %+v, want %s spent", fix, want)
	}
	from := april.From
	if deletion.LandedAt.After(from) {
		from = deletion.LandedAt
	}
	if want := resource.USD(80 * april.Until.Sub(from).Hours() / 730); !near(deletion.SavedUSD, want) {
		t.Errorf("the deletion saved %s, want %s", deletion.SavedUSD, want)
	}
	if april.OwnUSD < 0.3 || april.OwnUSD > 0.7 || !near(april.NetUSD, deletion.SavedUSD-fix.SpentUSD-april.OwnUSD) {
		t.Errorf("three days of our own cost are %s, and the net is %s", april.OwnUSD, april.NetUSD)
	}

	rows, err := csv.NewReader(strings.NewReader(o.run(exitOK, "report --csv"))).ReadAll()
	if err != nil || len(rows) != 4 || rows[1][2] != "'=web" {
		t.Fatalf("got %q, %v", rows, err)
	}
	var net float64
	for _, row := range rows[1:] {
		amount, _ := strconv.ParseFloat(row[len(row)-1], 64)
		net += amount
	}
	if resource.USD(net).Cents() != april.NetUSD {
		t.Errorf("the rows sum to %v, want %s", net, april.NetUSD)
	}
}
