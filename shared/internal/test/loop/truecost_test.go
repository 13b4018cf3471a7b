package loop

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/tool/savings"
)

const (
	busyM5     = "type: m5.large, tags: $AUTO, load: {cpu_pct: 70}"
	oneBusyM5  = "instances: [{id: $I1, " + busyM5 + "}]\n"
	twoBusyM5s = "instances: [{id: $I1, " + busyM5 + "}, {id: $I2, " + busyM5 + "}]\n"
	reservedM5 = "reservations: [{type: m5.large}]\n"
)

// committed right-sizes among three families. Its settings are added to, and have no window unless they give one.
func committed(settings, rest string) string {
	return `duration: 3h
history: 3d
region_types: [m5.large, m5.xlarge, m6a.large, r5.large]
settings: {mode: auto, step_down_after: 2d, actions: {right-size: auto}, instance_types: {any_cpu_maker: true},
  limits: {min_saving_usd: 1, concurrent_stops: 2}, ` + settings + "}\n" + rest
}

func countTypes(o simtest.Outcome, ids ...resource.ID) map[resource.TypeName]int {
	counts := map[resource.TypeName]int{}
	for _, id := range ids {
		counts[o.Instance(id).Type]++
	}
	return counts
}

func trueChangeOf(c *casefile.Case) resource.USD {
	return casefile.TrueChangeUSD(c.Plan.Before, c.Plan.After).Cents()
}

func TestRightSizingGoesByTheBill(t *testing.T) {
	t.Parallel()
	const othersM5 = "reservations: [{type: m5.large, other_account: true}]\n"
	for name, test := range map[string]struct {
		commitments, account string
		want                 resource.TypeName
	}{
		"nothing is committed":       {"", "", "m6a.large"},
		"it is reserved":             {"", reservedM5, "m5.large"},
		"it is reserved in its zone": {"", "reservations: [{type: m5.large, scope: zone}]", "m5.large"},
		"a dearer type is unused":    {"", "reservations: [{type: r5.large}]", "r5.large"},
		"that is about to end":       {"", "reservations: [{type: r5.large, until: 2d}]", "m6a.large"},
		"a compute plan covers it":   {"", "savings_plans: [{kind: compute, hourly_usd: 0.071, discount_pct: 27}]", "m5.large"},
		"its family has a plan":      {"", "savings_plans: [{kind: instance, family: m5, hourly_usd: 0.07}]", "m5.large"},
		"the discount eats the gain": {"discount_pct: 90", "", "m5.large"},
		"a member, saying nothing":   {"", "organization: true", "m5.large"},
		"a member that shares none":  {"none_shared: true", "organization: true", "m6a.large"},
		"a declared reservation":     {"reservations: [{type: m5.large, count: 1}]", othersM5, "m5.large"},
		"a declared plan":            {"savings_plans: [{kind: compute, hourly_usd: 0.08, discount_pct: 27}]", othersM5, "m5.large"},
		"a protected family":         {"protected_families: [m5]", othersM5, "m5.large"},
		"another is protected":       {"protected_families: [c5]", "organization: true", "m6a.large"},
		"Cost Explorer sees cover":   {"cost_explorer: true", othersM5, "m5.large"},
		"Cost Explorer sees none":    {"cost_explorer: true", "organization: true", "m6a.large"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := simtest.Run(t, committed("windows: [always], commitments: {"+test.commitments+"}", oneBusyM5+test.account))
			want(t, "the type", o.Instance(i1).Type, test.want)
		})
	}
}

func TestTwoCasesDoNotCountOnTheSameCommitment(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		account string
		want    map[resource.TypeName]int
		saves   resource.USD
	}{
		"an unused reservation":  {"reservations: [{type: r5.large}]", map[resource.TypeName]int{"r5.large": 1, "m6a.large": 1}, 77.09},
		"an uncovered neighbour": {reservedM5, map[resource.TypeName]int{"m5.large": 1, "m6a.large": 1}, 7.01},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := simtest.Run(t, committed("windows: [always]", twoBusyM5s+test.account))
			want(t, "the types", fmt.Sprint(countTypes(o, i1, i2)), fmt.Sprint(test.want))
			var reported resource.USD
			for _, fix := range savings.Fixes(o.Casefiles, nil) {
				reported -= fix.TrueUSD
			}
			want(t, "the monthly saving reported", reported.Cents(), test.saves)
		})
	}
}

func TestACaseWhoseSavingHasGoneLapses(t *testing.T) {
	t.Parallel()
	// The neighbour that would have inherited the reservation is stopped a minute before the approval.
	o := simtest.Run(t, committed("", "instances: [{id: $I1, "+busyM5+"}, {id: $I2, type: m5.large}]\n"+reservedM5+
		"timeline: [{at: 2h, stop: $I2}, {at: 121m, approve: $I1}]"))
	wantText(t, o.WantCases(i1, "right-size expired")[0].Reason, "saving has gone")
	want(t, "stops", o.Instance(i1).Stops, 0)
}

func TestAPlanShowsBothPricesAndTheEnd(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, "start: 2026-03-02T00:00:00Z\n"+committed("windows: [always]",
		"instances: [{id: $I1, type: m5.large, tags: $AUTO}]\nreservations: [{type: m5.large, until: 30d}]\n"+
			"timeline: ["+remediate("1m", "resource: $I1, target: m6a.large")+"]"))
	c := o.Casefiles[0]
	want(t, "the list price's change", (c.Plan.After.MonthlyUSD - c.Plan.Before.MonthlyUSD).Cents(), -7.01)
	want(t, "what the budget holds", c.Plan.AddedUSD().Cents(), 63.07)
	wantText(t, c.Plan.Summary, "adding $63.07 a month (saving $7.01 at list prices)")
	wantText(t, o.WantNotice("2026-04-01").Text, "(list $70.08)")

	from := c.Plan.Cover.EndsAt.Add(-365 * time.Hour)
	month := savings.Tally(savings.Fixes([]*casefile.Case{c}, nil), savings.Period{From: from, Until: from.Add(730 * time.Hour)}, "", 0)
	want(t, "half a month on each side of the end", month.TrueNetUSD, -28.03)
	want(t, "the month at list prices", month.NetUSD, 7.01)
}

func TestUnreadCommitmentsStopNothingForMoney(t *testing.T) {
	t.Parallel()
	for _, action := range []string{"ec2:DescribeReservedInstances", "savingsplans:DescribeSavingsPlans", "organizations:DescribeOrganization"} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			o := simtest.Run(t, committed("windows: [always]", oneBusyM5+"faults: [{action: '"+action+"', error: AccessDeniedException}]"))
			advice := o.WantCases(i1, "right-size advised")[0]
			wantText(t, strings.Join(advice.Plan.Notes, " "), "no saving is claimed")
			want(t, "the saving claimed", trueChangeOf(advice), 0)
			o.WantUntouched()
		})
	}
}

func TestSurplusIsNoReasonToLeaveACommitment(t *testing.T) {
	t.Parallel()
	for account, stops := range map[string]int{"": 1, "reservations: [{type: t3.large}]": 0, "organization: true": 0} {
		o := simtest.Run(t, loneInstance("2h", "type: t3.large, load: {cpu_pct: 90}", "history: 3d", account))
		want(t, "stops with "+account, o.Instance(i1).Stops, stops)
	}
}

func TestAFixGoesAheadAtTheWorstCaseWhereCoverIsUnknown(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, loneInstance("3h", "type: m5.large, load: {cpu_pct: 150}", "history: 2d",
		"region_types: [m5.large, m5.xlarge]", "organization: true"))
	want(t, "the type", o.Instance(i1).Type, "m5.xlarge")
	want(t, "what the budget holds", o.Casefiles[0].Plan.AddedUSD().Cents(), 140.16)
}

func TestAnUnusedReservationPaysForAFix(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, loneInstance("3h", "type: m5.large, load: {cpu_pct: 150}", "history: 2d",
		"region_types: [m5.large, m5.xlarge, r5.xlarge]", "reservations: [{type: r5.xlarge}]",
		"settings: {mode: auto, windows: [always], limits: {monthly_usd: 0}}"))
	want(t, "the type", o.Instance(i1).Type, "r5.xlarge")
}

func TestABudgetAlertLeavesAReservedInstanceRunning(t *testing.T) {
	t.Parallel()
	probe := simtest.Start(t, "duration: 1m\n"+devAndProd).Finish()
	o := simtest.Run(t, "duration: 1h\n"+budgeting+devAndProd+"timeline: [{at: 10m, budget_alert: actual}]\n"+
		fmt.Sprintf("reservations: [{type: %s, count: 2}]", probe.Instance(i2).Type))
	o.WantCases(i2, "budget-stop advised")
	want(t, "the instance", o.Instance(i2).State, resource.Running)
}

func TestAGroupIsPricedForAllItsMembers(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, `duration: 30m
settings: {mode: auto, windows: [always]}
groups: [{name: web, tags: $AUTO}]
instances: [{id: $I1, type: m5.large, group: web}, {id: $I2, type: m5.large, group: web}]
reservations: [{type: m5.xlarge, scope: zone}]
timeline: [`+remediate("1m", "resource: asg/web, target: m5.xlarge")+`]`)
	want(t, "the change, with one member reserved", trueChangeOf(o.Casefiles[0]), 0)
}

func TestADatabaseIsPricedUnderItsReservations(t *testing.T) {
	t.Parallel()
	for fields, adds := range map[string]resource.USD{"": 0, ", multi_az: true": 249.66} {
		o := simtest.Run(t, "duration: 2h\nreservations: [{type: db.m6i.large, multi_az: true}]"+databaseSettings()+
			withDatabase(idleDB+fields)+timeline(orderFor("10m", "db.m6i.xlarge")))
		want(t, "the change with "+fields, trueChangeOf(o.WantCases(ordersDB, "resize-database resolved")[0]), adds)
	}
}

func TestALicenceIsPricedAndOnesOwnNeedsApproval(t *testing.T) {
	t.Parallel()
	const noPriceList = "faults: [{action: 'pricing:GetProducts', error: AccessDeniedException}]"
	for _, test := range []struct {
		platform, more string
		hourly         float64
		state          string
	}{
		{"Windows", "", 0.376, "resolved"},
		{"Windows", noPriceList, 0.376, "resolved"},
		{"Windows with SQL Server Standard", "", 0.856, "resolved"},
		{"Windows with SQL Server Standard", noPriceList, 0.856, "resolved"},
		{"Red Hat BYOL Linux", "", 0.192, "awaiting-approval"},
		{"Windows BYOL", "", 0.192, "awaiting-approval"},
	} {
		o := simtest.Run(t, loneInstance("1h", "type: m5.large, platform: "+test.platform, askForXLarge, test.more,
			"settings: {mode: auto, windows: [always], limits: {per_change_usd: 500}}"))
		p := o.WantCases(i1, "resize "+test.state)[0].Plan
		want(t, test.platform+"'s cents a month", math.Round(float64(p.After.MonthlyUSD)*100), math.Round(test.hourly*73000))
		want(t, "the estimate is disclosed", strings.Contains(strings.Join(p.Notes, " "), "estimate of the licence"), test.more != "")
	}
}

func TestTheLastGoodReadingOfCommitmentsLastsTwoDays(t *testing.T) {
	t.Parallel()
	w := simtest.Start(t, loneInstance("4d", "type: m5.large", reservedM5, "settings: {mode: observe}", timeline(
		remediate("1m", "resource: $I1, target: m6a.large"), remediate("1d", "resource: $I1, target: m6a.large"),
		remediate("3d", "resource: $I1, target: m6a.large"))))
	w.Until(time.Hour)
	w.AddFault(scenario.Fault{Action: "ec2:DescribeReservedInstances", Error: "ServiceUnavailable"})
	cases := w.Finish().WantCases(i1, "resize advised", "resize advised", "resize advised")
	want(t, "the change after a day", trueChangeOf(cases[1]), 63.07)
	want(t, "cover is unknown after three", cases[2].Plan.Cover.Unknown != "", true)
}
