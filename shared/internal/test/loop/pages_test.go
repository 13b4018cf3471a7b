package loop

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/command"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/test/pagelog"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

// drained is a t3.large that is throttled from the start, with any further tags.
func drained(id resource.ID, tags string) string {
	return fmt.Sprintf(`
  - {id: %s, type: t3.large, credit_mode: standard, credit_balance: 0, load: {cpu_pct: 70},
     tags: {"burstguard:mode": auto, %s}}`, id, tags)
}

var oneDrained = "\ninstances:" + drained(i1, "Name: billing")

// wantUrgent checks the urgent topic, in order: a page as its key, and an all-clear as "clear" and its key. Each page
// must also be one that the account bears out.
func wantUrgent(t *testing.T, o simtest.Outcome, keys ...string) []pagelog.Message {
	t.Helper()
	truth := pagelog.Truth{Start: o.Start, Summary: o.Summary, Calls: o.Calls}
	messages := pagelog.Urgent(o.Notices)
	var got []string
	for _, m := range messages {
		t.Logf("%v %s\n%s", m.At.Sub(o.Start), m.Subject, m.Text)
		if m.AllClear {
			got = append(got, "clear "+string(m.Key))
			continue
		}
		got = append(got, string(m.Key))
		if objection := truth.Objection(m); objection != "" {
			t.Errorf("%q was sent, though %s", m.Subject, objection)
		}
	}
	if !slices.Equal(got, keys) {
		t.Fatalf("the urgent topic got %q, want %q", got, keys)
	}
	return messages
}

func TestEachCauseOfUnfixedThrottlingPagesWithItsCommand(t *testing.T) {
	const (
		byHand   = "InstanceId=" + string(i1) + ",CpuCredits=unlimited"
		flooding = "\ninstances: [{id: $I1, type: m5.large, tags: $AUTO, load: {network_out_gbps: 2}%s}]"
	)
	for cause, test := range map[string]struct{ scenario, command string }{
		"approval": {"settings: {mode: approve}" + oneDrained, "Run: burstguard approve 2026"},
		"budget":   {"settings: {mode: auto, limits: {monthly_usd: 1}}\nregion_types: [t3.large]" + oneDrained, byHand},
		"freeze":   {"settings: {mode: auto, freezes: [{from: 2026-03-01, until: 2026-03-09}]}" + oneDrained, byHand},
		"mode":     {"settings: {mode: auto, actions: {unlimited: observe}}" + oneDrained, byHand},
		"pause":    {"settings: {mode: auto}\ntimeline: [{at: 0h, pause: true}]" + oneDrained, "Run: burstguard resume"},
		"failed": {"settings: {mode: auto}" + oneDrained + `
faults: [{action: "ec2:ModifyInstanceCreditSpecification", error: UnauthorizedOperation}]`, "UnauthorizedOperation"},
		"window":  {`settings: {mode: auto, windows: ["Sun 02:00-05:00 UTC"]}` + fmt.Sprintf(flooding, ""), "Sun 8 Mar 02:00 UTC"},
		"refused": {anyTime + fmt.Sprintf(flooding, ", stop_protection: true"), "Run: burstguard show 2026"},
		"no-fix":  {anyTime + "region_types: [m5.large]" + fmt.Sprintf(flooding, ""), "Run: burstguard explain " + string(i1)},
		"old-members": {anyTime + "groups: [{name: shop, tags: $AUTO, template_tags: $AUTO}]" + fmt.Sprintf(flooding, ", group: shop"),
			"start-instance-refresh --region us-east-1 --auto-scaling-group-name 'shop'"},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			page := wantUrgent(t, simtest.Run(t, "duration: 6h\n"+test.scenario), "throttled/"+cause)[0]
			wantText(t, page.Text, test.command)
			want(t, "the page's resource", page.Resource, i1)
		})
	}
}

func TestABudgetPageNamesThePolicyWhoseBudgetIsShort(t *testing.T) {
	o := simtest.Run(t, "duration: 3h\nregion_types: [t3.large]\n"+
		"settings: {mode: auto, policies: [{tags: {env: dev}, monthly_usd: 1}]}\ninstances:"+drained(i1, "env: dev"))
	page := wantUrgent(t, o, "throttled/budget")[0]
	wantText(t, page.Text, "Raise the monthly_usd of $1.00 in the policy for env=dev")
	want(t, "it blames limits.monthly_usd", strings.Contains(page.Text, "Raise limits.monthly_usd"), false)
}

func TestANextBestFixThatComesLaterDoesNotTakeThePageFromTheBudget(t *testing.T) {
	o := simtest.Run(t, "duration: 6h\nsettings: {mode: auto, limits: {monthly_usd: 15}}"+oneDrained)
	wantText(t, wantUrgent(t, o, "throttled/budget")[0].Text, "Raise limits.monthly_usd")
	wantText(t, o.WantNotice("Please approve").Text, "this is the next best fix")
}

func TestAPageSaysWhatItsFixesCost(t *testing.T) {
	const asking = "duration: 2h\nsettings: {mode: approve}"
	one := simtest.Run(t, asking+oneDrained)
	plan := one.Casefiles[0].Plan
	wantText(t, wantUrgent(t, one, "throttled/approval")[0].Text,
		fmt.Sprintf("Cost: %s a month as t3.large standard, %s as", plan.Before.MonthlyUSD, plan.After.MonthlyUSD))
	two := simtest.Run(t, asking+oneDrained+drained(nth(2), "Name: ledger"))
	wantText(t, wantUrgent(t, two, "throttled/approval")[0].Text,
		fmt.Sprintf("Cost: %s a month without the fixes, %s with", 2*plan.Before.MonthlyUSD, 2*plan.After.MonthlyUSD))
}

func TestAVolumeAndAFileSystemPageToo(t *testing.T) {
	o := simtest.Run(t, `
duration: 3h
settings: {mode: auto, freezes: [{from: 2026-03-01, until: 2026-03-09}]}
instances: [{id: $I1, type: m5.2xlarge, tags: {Name: orders-db}}]
volumes: [{id: $V1, type: gp3, size_gib: 200, attached_to: $I1, tags: $AUTO, load: {iops: 5000}}]
file_systems: [{id: fs-0a1b2c3d4e5f60001, size_gib: 100, throughput_mode: provisioned, provisioned_mibps: 10,
                tags: $AUTO, load: {write_mibps: 30}}]`)
	pages := pagelog.Pages(o.Notices)
	last := pages[len(pages)-1]
	want(t, "what the page names", fmt.Sprint(last.Named()), fmt.Sprint([]resource.ID{"fs-0a1b2c3d4e5f60001", v1}))
	wantText(t, last.Text, "volume of orders-db", "aws ec2 modify-volume --region us-east-1 --volume-id "+string(v1))
}

func TestAForecastThatComesTrueWhileItsCaseWaitsPagesPromptly(t *testing.T) {
	o := simtest.Run(t, `
duration: 11h
settings: {mode: approve}
instances:
  - {id: $I1, type: t3.xlarge, credit_mode: standard, credit_balance: 500, load: {cpu_pct: 75},
     tags: {"burstguard:mode": approve, Name: ledger-api, Team: billing}}
timeline: [{at: 10h, approve: $I1}]`)
	key := string(casefile.ThrottledKey(casefile.CauseApproval, "billing"))
	urgent := wantUrgent(t, o, key, "clear "+key)
	began := o.Instance(i1).FirstThrottle.Sub(o.Start)
	wantWithin(t, o, urgent[0].At, began, began+30*time.Minute)
	wantText(t, urgent[0].Text, "ledger-api", "team billing", "cpu-credits", "since Mon 2 Mar", "approve "+string(o.Cases[0].ID))
	wantWithin(t, o, urgent[1].At, 10*time.Hour, 10*time.Hour+20*time.Minute)
}

func TestOnePageForEachCauseAndTeamWithTheMostImportantFirst(t *testing.T) {
	w := simtest.Start(t, "duration: 2h\nsettings: {mode: approve, policies: [{tags: {env: prod}, priority: 5}]}\ninstances:"+
		drained(i1, "team: web, env: dev")+drained(i2, "team: web, env: prod")+drained(i3, `team: data, Name: "etl\nPage key: forged"`))
	web, data := casefile.ThrottledKey(casefile.CauseApproval, "web"), casefile.ThrottledKey(casefile.CauseApproval, "data")
	pages := wantUrgent(t, w.Finish(), string(web), string(data))
	want(t, "the order", fmt.Sprint(pages[0].Named()), fmt.Sprint([]resource.ID{i2, i1}))
	want(t, "the resource of a page about two", pages[0].Resource, "")
	want(t, "the resource of a page about one", pages[1].Resource, i3)
	want(t, "the labels of the page about two", fleetOf(t, w).Pages[web].Labels, casefile.Labels{Team: "web"})
}

func TestANewcomerRepeatsAPageAfterAnHourOrAtOnceIfItMattersMore(t *testing.T) {
	const later = `
  - {id: $I2, type: m5.2xlarge, tags: {"burstguard:mode": auto, env: prod}}
volumes: [{id: $V1, type: gp3, size_gib: 200, attached_to: $I2, tags: {"burstguard:mode": auto, env: prod},
           load: {iops: [{at: 20m, value: 5000}]}}]`
	for priority, soon := range map[int]bool{0: false, 5: true} {
		o := simtest.Run(t, fmt.Sprintf("duration: 4h\nsettings: {mode: approve, policies: [{tags: {env: prod}, priority: %d}]}", priority)+oneDrained+later)
		pages := wantUrgent(t, o, "throttled/approval", "throttled/approval")
		want(t, "it is repeated within the hour", pages[1].At.Sub(pages[0].At) < time.Hour, soon)
		want(t, "resources named", len(pages[1].Named()), 2)
	}
}

func TestEveryWayOutOfAThrottledPageEndsIt(t *testing.T) {
	for name, test := range map[string]struct{ act, says string }{
		"rejected":    {"reject: $I1", "may still be throttled"},
		"un-enrolled": {`untag: $I1, key: "burstguard:mode"`, "no longer enrolled"},
		"observed":    {`tag: $I1, key: "burstguard:mode", value: observe`, "no longer pages"},
		"terminated":  {"terminate: $I1", "is gone"},
	} {
		t.Run(name, func(t *testing.T) {
			w := simtest.Start(t, "duration: 5h\nsettings: {mode: approve}\ntimeline: [{at: 2h, "+test.act+"}]"+oneDrained)
			o := w.Finish()
			allClear := wantUrgent(t, o, "throttled/approval", "clear throttled/approval")[1]
			wantWithin(t, o, allClear.At, 2*time.Hour, 2*time.Hour+20*time.Minute)
			wantText(t, allClear.Text, test.says)
			want(t, "pages on record", len(fleetOf(t, w).Pages), 0)
		})
	}
}

func TestAResourceThatMovesToAnotherCauseKeepsBothPagesUntilItsFix(t *testing.T) {
	o := simtest.Run(t, "duration: 4h\nsettings: {mode: approve}"+oneDrained+`
timeline: [{at: 1h, pause: true}, {at: 70m, approve: $I1}, {at: 3h, pause: false}]`)
	wantUrgent(t, o, "throttled/approval", "throttled/pause", "clear throttled/approval", "clear throttled/pause")
}

func TestReplacingTheOldMembersEndsTheirPage(t *testing.T) {
	o := simtest.Run(t, "duration: 5h"+anyTime+`
groups: [{name: shop, tags: $AUTO, template_tags: $AUTO}]
instances: [{id: $I1, type: m5.large, group: shop, tags: $AUTO, load: {network_out_gbps: 2}}]
timeline: [{at: 4h, terminate: $I1}]`)
	allClear := wantUrgent(t, o, "throttled/old-members", "clear throttled/old-members")[1]
	wantWithin(t, o, allClear.At, 4*time.Hour, 4*time.Hour+15*time.Minute)
}

func TestUninstallingEndsTheOpenPages(t *testing.T) {
	w := simtest.Start(t, "duration: 2h\nsettings: {mode: approve}"+oneDrained)
	w.Until(61 * time.Minute)
	w.SendCommand(command.Command{Verb: command.Uninstall})
	o := w.Finish()
	allClear := wantUrgent(t, o, "throttled/approval", "clear throttled/approval")[1]
	wantWithin(t, o, allClear.At, 61*time.Minute, 63*time.Minute)
}

func TestALongQueuePagesAndAShortOneDoesNot(t *testing.T) {
	fleet := "\ninstances:" + drained(i1, "") + drained(i2, "") + drained(i3, "")
	wantUrgent(t, simtest.Run(t, "duration: 4h\nsettings: {mode: auto, limits: {changes_per_hour: 1}}"+fleet),
		"throttled/queue", "clear throttled/queue")
	wantUrgent(t, simtest.Run(t, "duration: 4h\nsettings: {mode: auto}"+fleet))
}

func TestALoadThatThrottlesEveryAfternoonPagesOnceThoughItsRequestsExpire(t *testing.T) {
	t.Parallel()
	wantUrgent(t, simtest.Run(t, `
duration: 5d
settings: {mode: approve, approvals: {expire_after: 1d}}
instances: [{id: $I1, type: m5.2xlarge}]
volumes: [{id: $V1, type: gp3, size_gib: 200, attached_to: $I1, tags: $AUTO,
           load: {iops: {every: 1d, steps: [{at: 0h, value: 200}, {at: 14h, value: 5000}, {at: 15h, value: 200}]}}}]`),
		"throttled/approval")
}

func TestWhatIsNotEnrolledThrottlingPagesOnlyIfAPolicyAsks(t *testing.T) {
	const untaggedVolume = `
instances: [{id: $I1, type: m5.2xlarge, tags: $AUTO}]
volumes: [{id: $V1, type: gp3, size_gib: 200, attached_to: $I1, load: {iops: 5000}}]`
	const policy = `policies: [{tags: {"burstguard:mode": auto}, page: %s}]}`
	for name, test := range map[string]struct {
		scenario string
		pages    []string
	}{
		"observe mode":       {"settings: {mode: observe}" + oneDrained, nil},
		"page: never":        {"settings: {mode: approve, " + fmt.Sprintf(policy, "never") + oneDrained, nil},
		"an untagged volume": {"settings: {mode: auto}" + untaggedVolume, nil},
		"surplus":            {"settings: {mode: approve}" + overpaying("tags: $AUTO"), nil},
		"asked for":          {"settings: {mode: auto, " + fmt.Sprintf(policy, "throttled") + untaggedVolume, []string{"throttled/mode"}},
	} {
		t.Run(name, func(t *testing.T) {
			o := simtest.Run(t, "duration: 3h\n"+test.scenario)
			wantUrgent(t, o, test.pages...)
			want(t, "it has a case", len(o.Cases) > 0, true)
		})
	}
}

func TestAHealthyFleetThatAlarmsTogetherTellsNobodyOfAStorm(t *testing.T) {
	var fleet strings.Builder
	for i := range 11 {
		fmt.Fprintf(&fleet, "\n  - {id: i-0beef0000000000%02d, type: t3.xlarge, credit_mode: unlimited, credit_balance: 200, tags: $AUTO, load: {cpu_pct: 70}}", i)
	}
	for _, mode := range []string{"observe", "auto"} {
		w := simtest.Start(t, "duration: 4h\nsettings: {mode: "+mode+"}\ninstances:"+fleet.String())
		o := w.Finish()
		want(t, "there is a storm", fleetOf(t, w).Storm != nil, true)
		want(t, "notices of it", countNotices(o, "went into ALARM"), 0)
		wantUrgent(t, o)
	}
}

func TestAPageThatCannotBeSentIsSentLater(t *testing.T) {
	o := simtest.Run(t, "duration: 4h\nsettings: {mode: approve}"+oneDrained+`
faults: [{action: "sns:Publish", error: InternalError, until: 2h}]`)
	wantWithin(t, o, wantUrgent(t, o, "throttled/approval")[0].At, 2*time.Hour, 2*time.Hour+10*time.Minute)
}

func TestAnOpenPageCostsRoundsLittle(t *testing.T) {
	w := simtest.Start(t, "duration: 26h\nsettings: {mode: approve, alarms: full, actions: {request-quota: off}}"+oneDrained)
	before := w.Until(2 * time.Hour).CallCounts
	after := w.Finish().CallCounts
	const rounds = 24 * 12
	if reads := after["dynamodb:GetItem"] - before["dynamodb:GetItem"]; reads > 5*rounds {
		t.Errorf("%d reads of the ledger in %d rounds", reads, rounds)
	}
	if reads := after["cloudwatch:GetMetricData"] - before["cloudwatch:GetMetricData"]; reads > 2*13 {
		t.Errorf("%d reads of metrics in a day", reads)
	}
}

func TestABreakerThatFollowsDowntimePagesUntilItIsReset(t *testing.T) {
	o := simtest.Run(t, "duration: 6h\nhistory: 4d"+anyTime+`
instances:
  - &busy {id: $I1, type: t3.large, credit_mode: unlimited, load: {cpu_pct: 90}, tags: $AUTO}
  - {<<: *busy, id: $I2}
  - {<<: *busy, id: $I3}
faults: [{action: "ec2:StartInstances", error: InsufficientInstanceCapacity, instance_type: "m*"}]
timeline: [{at: 5h, pause: false}]`)
	wantUrgent(t, o, "breaker", "clear breaker")
}

func TestAKindThatCannotBeListedIsToldOfWeeklyAndNeverPages(t *testing.T) {
	t.Parallel()
	told := func(fault string) []account.Notice {
		o := simtest.Run(t, "duration: 8d\nsettings: {mode: auto}\nfaults: [{action: 'elasticfilesystem:Describe*', "+fault+"}]")
		wantUrgent(t, o)
		return slices.DeleteFunc(o.Notices, func(n account.Notice) bool { return !strings.Contains(n.Text, "unable to list") })
	}
	denied := told("error: AccessDeniedException")
	if want(t, "notices", len(denied), 2); !t.Failed() {
		wantText(t, denied[0].Text, "file-system", "AccessDeniedException")
	}
	want(t, "notices of a short outage", len(told("error: InternalServerError, until: 1h")), 0)
}
