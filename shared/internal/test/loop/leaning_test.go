package loop

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

// fullC5 wants three vCPUs. A c5.xlarge adds $62.05 a month, and an unreserved c5.4xlarge $434.35.
func fullC5(duration string, more ...string) string {
	more = append(more, "history: 2d", "region_types: [c5.large, c5.xlarge, c5.4xlarge, m5.xlarge, r5.xlarge]")
	return loneInstance(duration, "type: c5.large, load: {cpu_pct: 150}", more...)
}

func TestAFixWeighsTheEndOfAReservation(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		account, limits string
		want            resource.TypeName
		held            resource.USD
	}{
		"it lasts":                   {"reservations: [{type: c5.4xlarge, scope: zone, until: 300d}]", "", "c5.4xlarge", -62.05},
		"it ends in twelve days":     {"reservations: [{type: c5.4xlarge, scope: zone, until: 12d}]", "per_change_usd: 500", "c5.xlarge", 62.05},
		"its end is over the limit":  {"reservations: [{type: c5.4xlarge, scope: zone, until: 88d}]", "", "c5.xlarge", 62.05},
		"its end is over the month":  {"reservations: [{type: c5.4xlarge, scope: zone, until: 88d}]", "per_change_usd: 500, monthly_usd: 100", "c5.xlarge", 62.05},
		"its end is within limits":   {"reservations: [{type: c5.4xlarge, scope: zone, until: 88d}]", "per_change_usd: 500", "c5.4xlarge", 434.35},
		"a plan ends in twelve days": {"savings_plans: [{kind: instance, family: r5, hourly_usd: 2, until: 12d}]", "", "c5.xlarge", 62.05},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := simtest.Run(t, fullC5("3h", test.account, "settings: {mode: auto, windows: [always], limits: {"+test.limits+"}}"))
			want(t, "the type", o.Instance(i1).Type, test.want)
			p := o.Casefiles[len(o.Casefiles)-1].Plan
			want(t, "what the budget holds", (p.After.TrueWorstUSD() - p.Before.TrueWorstUSD()).Cents(), test.held)
		})
	}
}

func TestAFixIsPlannedAgainWhenItsReservationEnds(t *testing.T) {
	t.Parallel()
	w := simtest.Start(t, fullC5("23d", "reservations: [{type: m5.xlarge, until: 22d}]"))
	o := w.Finish()
	cases := o.WantCases(i1, "cpu-ceiling resize resolved", "cpu-ceiling step-down resolved")
	want(t, "the first type", cases[0].Progress.Set.Type, "m5.xlarge")
	want(t, "the last type", o.Instance(i1).Type, "c5.xlarge")
	want(t, "notices of the end", countNotices(o, "Unless that is renewed"), 1)
	notice := o.WantNotice("it costs $140.16 a month more from then")
	wantWithin(t, o, notice.At, 8*resource.Day, 8*resource.Day+time.Hour)
	wantWithin(t, o, cases[1].OpenedAt, 22*resource.Day, 22*resource.Day+time.Hour)
	wantText(t, cases[1].Plan.Summary, "the commitment that paid for m5.xlarge has ended")
	want(t, "notices that blame the load", countNotices(o, "has been gone"), 0)
	want(t, "the budget in use", reserved(t, w), 62.05)
}

func TestAGroupIsPlannedAgainWhenItsReservationEnds(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, `duration: 23d
history: 2d
region_types: [c5.large, c5.xlarge, m5.xlarge]
settings: {mode: auto, windows: [always], actions: {refresh-group: auto}, `+launchRights+`}
groups: [{name: web, tags: $AUTO, template_tags: $AUTO, follows: pinned}]
instances:
  - {id: $I1, type: c5.large, group: web, tags: $AUTO, load: {cpu_pct: 150}}
  - {id: $I2, type: c5.large, group: web, tags: $AUTO, load: {cpu_pct: 150}}
reservations: [{type: m5.xlarge, count: 2, until: 22d}]`)
	o.WantNotice("it costs $280.32 a month more from then")
	o.WantNotice("the commitment that paid for m5.xlarge has ended")
}

func TestADatabaseGivesBackTheMemoryOfAReservation(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, `duration: 37d
history: 2d
region_types: [m5.large, m5.xlarge, r5.xlarge]
settings: {mode: auto, windows: [always], actions: {resize-database: auto}, limits: {per_change_usd: 300}}
databases: [{id: orders, engine: mysql, class: db.m5.large, size_gib: 100, tags: $AUTO, load: {cpu_pct: 130}}]
reservations: [{type: db.r5.xlarge, engine: mysql, until: 36d}]`)
	cases := o.WantCases(ordersDB, "cpu-ceiling resize-database resolved", "cpu-ceiling step-down resolved")
	want(t, "the first class", cases[0].Progress.Set.Database.Class, "db.r5.xlarge")
	want(t, "the last class", cases[1].Progress.Set.Database.Class, "db.m5.xlarge")
	o.WantNotice("Unless that is renewed")
}

// The owner of the reservation is away for long enough to lose it, and then comes back.
func TestASizeTakenForAReservationIsNoFloor(t *testing.T) {
	t.Parallel()
	w := simtest.Start(t, `duration: 23d
history: 3d
region_types: [c5.large, r5.2xlarge, r5a.2xlarge]
settings: {mode: auto, windows: [always], step_down_after: 2d, actions: {right-size: auto}, limits: {min_saving_usd: 1}}
instances: [{id: $I1, type: c5.large, tags: $AUTO, load: {cpu_pct: 75}}, {id: $I2, type: r5.2xlarge}]
reservations: [{type: r5.2xlarge, scope: zone}]
timeline: [{at: 1h, stop: $I2}, {at: 15d, start: $I2}]`)
	want(t, "the type after a week's absence", w.Until(8*resource.Day).Instance(i1).Type, "c5.large")
	want(t, "the type after two", w.Until(15*resource.Day).Instance(i1).Type, "r5.2xlarge")
	o := w.Finish()
	o.WantCases(i1, "right-size resolved", "right-size resolved")
	want(t, "the type at the end", o.Instance(i1).Type, "c5.large")
	want(t, "the budget in use", reserved(t, w), 0)
	o.WantNotice("is overpaying: the resize to r5.2xlarge")
}

func TestWhatIsStoppedForTheWeekendKeepsItsReservation(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, `duration: 64h
region_types: [c5.large, c5.xlarge, r5.xlarge]
settings: {mode: auto, windows: [always]}
instances:
  - {id: $I1, type: c5.large, tags: $AUTO, load: {cpu_pct: [{at: 0h, value: 30}, {at: 58h, value: 150}]}}
  - {id: $I2, type: r5.xlarge}
reservations: [{type: r5.xlarge}]
timeline: [{at: 1h, stop: $I2}]`)
	want(t, "the type", o.Instance(i1).Type, "c5.xlarge")
}

func TestDoubtfulCommitmentsLeaveCoverUnknown(t *testing.T) {
	t.Parallel()
	for declared, why := range map[string]string{
		"protected_families: [c5, m5z]":                                 `"m5z" is no family`,
		"reservations: [{type: m5.larg, count: 1}]":                     `"m5.larg" is no type`,
		"reservations: [{type: m5.large, count: 1, zone: use1-az2}]":    "is no zone's name",
		"reservations: [{type: m5.large, count: 1, until: 2024-06-01}]": "has ended",
	} {
		o := simtest.Start(t, committed("windows: [always], commitments: {"+declared+"}",
			oneBusyM5+"reservations: [{type: m5.large, other_account: true}]")).Finish()
		o.WantUntouched()
		text := o.WantNotice("Please make your commitments known").Text
		wantText(t, text, "saving $7.01 a month if nothing covers the present type, or adding $63.07 a month if it is committed")
		want(t, fmt.Sprintf("the times that %q is said", why), strings.Count(text, why), 1)
	}
}

func TestHeldAdviceIsDroppedOnceAChangeReplacesIt(t *testing.T) {
	t.Parallel()
	o := simtest.Run(t, loneInstance("8d", "type: t3.xlarge, credit_mode: standard, load: {cpu_pct: 95}", "history: 4d",
		"region_types: [t3.xlarge, m5.xlarge]", "faults: [{action: 'savingsplans:*', error: InternalServerException, until: 3d}]"))
	o.WantCases(i1, "cpu-credits unlimited resolved", "cpu-surplus advise advised", "cpu-surplus resize resolved")
	want(t, "notices of the old advice", countNotices(o, "has advice"), 0)
}
