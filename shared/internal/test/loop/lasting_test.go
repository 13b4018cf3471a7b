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
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/settings"
)

// pool is three members of one target group, of which $I1 is ordered to another type after ten minutes. It is
// drained from 10m15s, stopped from about 12m and started at about 13m.
func pool(duration, limits, faults string, timeline ...string) string {
	timeline = append([]string{remediate("10m", "resource: $I1, target: m5.large")}, timeline...)
	return fmt.Sprintf(`
duration: %s
settings: {mode: auto, windows: [always], limits: {%s}, %s}
instances:
  - {id: $I1, type: t3.large, credit_mode: standard, tags: $AUTO, load: {cpu_pct: 10}}
  - {id: $I2, type: t3.large, credit_mode: standard, tags: $AUTO, load: {cpu_pct: 10}}
  - {id: $I3, type: t3.large, credit_mode: standard, tags: $AUTO, load: {cpu_pct: 10}}
target_groups: [{name: shop, drain: 2m, targets: [$I1, $I2, $I3]}]
faults: [%s]
timeline: [%s]`, duration, limits, mayDrain, faults, strings.Join(timeline, ", "))
}

func fault(action, code, span string) string {
	return fmt.Sprintf(`{action: %q, error: %s, %s}`, action, code, span)
}

func isAllClear(n account.Notice) bool {
	return strings.Contains(n.Text, "all clear") || strings.Contains(n.Text, "page closed")
}

func pagesAbout(o simtest.Outcome, id resource.ID) []account.Notice {
	return slices.DeleteFunc(o.Pages(), func(n account.Notice) bool { return n.Resource != id || isAllClear(n) })
}

func inService(o simtest.Outcome, id resource.ID) bool {
	instance := o.Instance(id)
	return instance.State == resource.Running && len(instance.TargetGroups) > 0
}

// wantPagedUntilAllClear checks for a first page within an hour, one an hour after that, and one all-clear at the end.
func wantPagedUntilAllClear(t *testing.T, o simtest.Outcome, from, until time.Duration) {
	t.Helper()
	urgent := slices.DeleteFunc(o.Pages(), func(n account.Notice) bool { return n.Resource != i1 })
	if len(urgent) < 2 {
		t.Fatalf("the urgent notices are %v, want pages and an all-clear", urgent)
	}
	pages, last := urgent[:len(urgent)-1], urgent[len(urgent)-1]
	wantWithin(t, o, pages[0].At, from, from+time.Hour)
	for i := 1; i < len(pages); i++ {
		if gap := pages[i].At.Sub(pages[i-1].At); gap < 55*time.Minute || gap > 65*time.Minute {
			t.Errorf("page %d came %v after the one before", i+1, gap)
		}
	}
	want(t, "an all-clear among the pages", slices.ContainsFunc(pages, isAllClear), false)
	want(t, "the last is the all-clear", isAllClear(last), true)
	wantWithin(t, o, pages[len(pages)-1].At, until-65*time.Minute, until+40*time.Minute)
	wantWithin(t, o, last.At, until, until+40*time.Minute)
}

func TestADenialCostsNoDowntimeAndNamesTheRight(t *testing.T) {
	for _, action := range []string{
		"ec2:StopInstances", "ec2:StartInstances", "ec2:ModifyInstanceAttribute", "ec2:ModifyInstanceCreditSpecification",
		"ec2:DeleteTags", "ec2:CreateTags", "ec2:DescribeInstanceStatus", register, deregister,
	} {
		t.Run(action, func(t *testing.T) {
			o := simtest.Run(t, pool("30m", "", fault(action, "UnauthorizedOperation", "from: 0m")))
			wantText(t, o.WantCases(i1, "resize failed")[0].Reason, action)
			want(t, "drains", len(o.Made(deregister)), 0)
			want(t, "stops", o.Instance(i1).Stops, 0)
			wantRunningAs(t, o, "t3.large")
		})
	}
}

func TestADryRunDoesNotUseUpAFaultOfCapacity(t *testing.T) {
	o := simtest.Run(t, pool("40m", "", fault("ec2:StartInstances", "InsufficientInstanceCapacity", "times: 1")))
	o.WantCases(i1, "resize rolled-back")
	i := slices.IndexFunc(o.DryRuns, func(c account.Call) bool { return c.Action == "ec2:StartInstances" })
	want(t, "the dry run's answer", o.DryRuns[i].Error, "DryRunOperation")
}

func TestNoStopBeginsWhileTheStartIsDown(t *testing.T) {
	o := simtest.Run(t, pool("4h", "", fault("ec2:StartInstances", "ServiceUnavailable", "until: 2h")))
	wantWithin(t, o, o.Made(deregister)[0].At, 2*time.Hour, 3*time.Hour)
	want(t, "notices of the wait", countNotices(o, "ec2:StartInstances fails"), 1)
	wantRunningAs(t, o, "m5.large")
}

func TestRecoveryDoesWithoutWhatItCan(t *testing.T) {
	for _, action := range []string{
		"ec2:DescribeInstanceCreditSpecifications", "ec2:DescribeInstanceStatus", "ec2:DescribeInstances", "ec2:Describe*",
		"elasticloadbalancing:Describe*", "ec2:DescribeVolumes", "ec2:ModifyInstanceAttribute", "ec2:StopInstances",
		"dynamodb:*", "dynamodb:PutItem", "states:StartExecution", "sns:Publish", "logs:*", "cloudwatch:*",
	} {
		for _, from := range []string{"11m", "750s", "14m"} {
			t.Run(action+" from "+from, func(t *testing.T) {
				w := simtest.Start(t, pool("4h", "", fault(action, "InternalError", "until: 3h, from: "+from)))
				want(t, "in service within the hour", inService(w.Until(70*time.Minute), i1), true)
				o := w.Finish()
				want(t, "in service at the end", inService(o, i1), true)
				want(t, "the recovering tag", o.Instance(i1).Tags[settings.TagRecovering], "")
				if pages := o.Pages(); len(pages) > 0 {
					want(t, "the last urgent notice is an all-clear", isAllClear(pages[len(pages)-1]), true)
				}
				want(t, "locks", len(fleetOf(t, w).Locks), 0)
				want(t, "outages", len(fleetOf(t, w).Outages), 0)
			})
		}
	}
}

func TestWhatCannotBeBroughtBackIsPagedUntilItIs(t *testing.T) {
	const span = "from: 750s, until: 5h"
	noStart := fault("ec2:StartInstances", "InsufficientInstanceCapacity", span)
	for name, faults := range map[string]string{
		"no capacity":             noStart,
		"the start is denied":     fault("ec2:StartInstances", "UnauthorizedOperation", span),
		"the start is down":       fault("ec2:StartInstances", "InternalError", span),
		"registering is denied":   fault(register, "AccessDenied", span),
		"registering is down":     fault(register, "ServiceUnavailable", span),
		"all of EC2":              fault("ec2:*", "InternalError", span),
		"with no ledger":          noStart + ", " + fault("dynamodb:*", "InternalError", span),
		"with no writes":          noStart + ", " + fault("dynamodb:PutItem", "AccessDeniedException", span),
		"with no ledger or steps": fault("dynamodb:*", "InternalError", span) + ", " + fault("states:*", "InternalError", span),
	} {
		t.Run(name, func(t *testing.T) {
			o := simtest.Run(t, pool("7h", "", faults))
			wantPagedUntilAllClear(t, o, 10*time.Minute, 5*time.Hour)
			want(t, "in service", inService(o, i1), true)
		})
	}
}

func TestOneInstanceLeftOutHaltsEveryDrain(t *testing.T) {
	onlyI1 := fault(register, "AccessDenied", "from: 11m, until: 3h, resource: $I1")
	w := simtest.Start(t, pool("4h", "concurrent_stops: 3", onlyI1, remediate("30m", "resource: $I2, target: m5.large")))
	o := w.Until(170 * time.Minute)
	want(t, "the case that is stuck", o.Cases[0].State.Open(), true)
	wantText(t, o.WantCases(i2, "resize waiting")[0].Reason, "until "+string(i1)+" is back in service")
	want(t, "drains", len(o.Made(deregister)), 1)
	want(t, "the second, once the first is back", w.Finish().Instance(i2).Type, "m5.large")
}

func TestAPersonCanTakeOverAStuckCase(t *testing.T) {
	w := simtest.Start(t, pool("4h", "", fault(register, "AccessDenied", "from: 11m, resource: $I1")))
	stuck := w.Until(30 * time.Minute).Cases[0]
	wantText(t, w.Until(31 * time.Minute).Pages()[0].Text, "burstguard reject "+string(stuck.ID), "--target-group-arn "+account.TargetGroupARN("shop"))
	w.SendCommand(command.Command{Verb: command.Reject, Case: stuck.ID})
	o := w.Finish()
	wantText(t, o.WantCases(i1, "resize failed")[0].Reason, "taken over")
	want(t, "pages", len(pagesAbout(o, i1)), 1)
	o.WantNotice("page closed: it may still be out of service")
	want(t, "all-clears", countNotices(o, "all clear"), 0)
	want(t, "locks", len(fleetOf(t, w).Locks), 0)
	wantRunningAs(t, o, "m5.large")
}

func TestAnInstanceThatAPersonRestartsInMidDrainIsRegisteredOnceItRuns(t *testing.T) {
	o := simtest.Run(t, pool("1h", "", "", "{at: 11m, set_type: $I1, to: r5.large}"))
	want(t, "in service", inService(o, i1), true)
	want(t, "pages", len(o.Pages()), 0)
}

func TestAnInstanceThatCannotBeCheckedIsPagedAndFreesTheStopSlot(t *testing.T) {
	o := simtest.Run(t, `
duration: 4h`+anyTime+`
instances: [{id: $I1, type: m5.large, tags: $AUTO}, {id: $I2, type: m5.large, tags: $AUTO}]
faults: [`+fault("ec2:DescribeInstanceStatus", "InternalError", "from: 2m, until: 3h, resource: $I1")+`]
timeline: [`+remediate("1m", "resource: $I1, target: m5.xlarge")+", "+remediate("5m", "resource: $I2, target: m5.xlarge")+`]`)
	wantPagedUntilAllClear(t, o, time.Minute, 3*time.Hour)
	wantText(t, o.Pages()[0].Text, "ec2:DescribeInstanceStatus")
	wantWithin(t, o, o.Made("ec2:StopInstances")[1].At, 15*time.Minute, time.Hour)
}

func TestAStepThatKeepsFailingIsToldOnceAndThenGivenUp(t *testing.T) {
	o := simtest.Run(t, pool("26h", "", fault("ec2:DescribeInstanceAttribute", "UnauthorizedOperation", "from: 0m")))
	wantText(t, o.WantCases(i1, "resize expired")[0].Reason, "nothing was changed", "ec2:DescribeInstanceAttribute")
	wantWithin(t, o, o.WantNotice("cannot go on").At, 10*time.Minute, 70*time.Minute)
	want(t, "notices", countNotices(o, "cannot go on"), 1)
	want(t, "pages", len(o.Pages()), 0)
	want(t, "state", o.Cases[0].State, casefile.Expired)
}
