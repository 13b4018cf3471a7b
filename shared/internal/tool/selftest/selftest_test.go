package selftest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/sim/account"
)

// lowConcurrency is what a new account has.
const lowConcurrency = "quotas: [{service: lambda, code: L-B99A9384, value: 10, default: 1000}]\n"

func TestTheDefaultRunPassesWithinItsPlan(t *testing.T) {
	b := newSandbox(t, Options{}, "")
	report := b.run(t.Context())
	if err := report.Err(); err != nil {
		t.Fatalf("%v\n%+v", err, report.Steps)
	}
	o := b.sofar()
	plan := NewPlan(Options{})
	t.Logf("took %d minutes and $%.2f, and the stack $%.2f; the plan says at most %d and $%.2f; %d of %d held",
		report.Minutes, o.Cost, o.OwnCost, plan.Minutes, plan.USD, report.Count(Held), len(report.Assumptions))
	if report.Minutes > plan.Minutes || o.Cost > plan.USD || plan.Minutes >= 90 || plan.USD >= 2 {
		t.Error("the run must stay within its plan, and that under 90 minutes and $2")
	}
	// The stack, and not the self-test, must have done the work.
	for _, action := range []string{
		"ec2:ModifyInstanceCreditSpecification", "ec2:StopInstances", "ec2:ModifyInstanceAttribute", "ec2:ModifyVolume",
		"ec2:CreateLaunchTemplateVersion", "ec2:CreateSnapshot", "ec2:CreateImage", "ec2:DeleteVolume",
		"ec2:TerminateInstances",
	} {
		if !slices.ContainsFunc(o.Made(action), func(c account.Call) bool { return c.Function != operator }) {
			t.Errorf("the stack never called %s", action)
		}
	}
	for _, name := range []Name{efsLock, databaseRefusal, quotaDefault} {
		if f := report.finding(name); f.Verdict != NotSettled || !strings.HasPrefix(f.Reason, "opt-in, with --") {
			t.Errorf("got %+v, want it to name its flag", f)
		}
	}
	for _, call := range o.Calls {
		if service, _, _ := strings.Cut(call.Action, ":"); service != "ec2" && service != "autoscaling" {
			t.Errorf("%s was called without being asked for", call.Action)
		}
	}
	b.wantOnly(nil)
}

func TestARunLeavesTheStackAtRestAndCanBeRepeated(t *testing.T) {
	b := newSandbox(t, Options{}, "")
	b.run(t.Context())
	b.wait(time.Hour)
	o := b.sofar()
	for _, c := range o.Casefiles {
		if c.State.Open() {
			t.Errorf("%v", unexpected(c))
		}
	}
	if pages := o.Pages(); len(pages) > 0 || len(o.Failures) > 0 || len(b.Denials()) > 0 {
		t.Errorf("got the pages %v, the failures %v and the denials %v",
			pages, o.Failures, b.Denials())
	}
	if second, _ := b.site.Run(t.Context(), b.ready(), NewRunID()); second.Err() != nil {
		t.Errorf("the second run: %v\n%+v", second.Err(), second.Steps)
	}
}

func TestEveryAssumptionWithAStepHoldsInTheSimulator(t *testing.T) {
	for name, scenario := range map[string]string{"fresh reads": "", "stale reads": "stale_reads: true\n"} {
		t.Run(name, func(t *testing.T) {
			b := newSandbox(t, everything, lowConcurrency+scenario)
			report := b.run(t.Context())
			if err := report.Err(); err != nil {
				t.Errorf("%v\n%+v", err, report.Steps)
			}
			for _, a := range assumptions {
				want := Held
				if a.step == "" || a.name == deletionDryRun { // which a run can only see fail
					want = NotSettled
				}
				if f := report.finding(a.name); f.Verdict != want || f.Reason == "" {
					t.Errorf("got %+v, want %s with a reason", f, want)
				}
			}
			b.wantOnly(nil)
		})
	}
}

func TestANewDeadLetterFailsTheRun(t *testing.T) {
	b := newSandbox(t, Options{}, "")
	b.dropped = 3
	b.After(time.Minute, func() { b.dropped++ })
	report := b.run(t.Context())
	got := report.outcome(stepDeadLetters)
	if report.Err() == nil || !strings.Contains(got.Reason, "gained 1 message") {
		t.Errorf("got %+v", got)
	}
}

func TestAStackThatCannotActFailsItsStepWithinThePlan(t *testing.T) {
	for action, step := range map[string]StepName{
		"ec2:ModifyInstanceCreditSpecification": stepFirstAid,
		"ec2:StartInstances":                    stepRollback,
		"ec2:ModifyVolume":                      stepVolume,
		"ec2:CreateLaunchTemplateVersion":       stepGroup,
		"ec2:CreateImage":                       stepSweep,
		"states:StartExecution":                 stepRollback,
	} {
		t.Run(action, func(t *testing.T) {
			b := newSandbox(t, Options{}, "")
			b.refuse("UnauthorizedOperation", "Not authorized.", func(c account.Call) bool {
				return c.Action == action && c.Function != operator
			})
			report, plan := b.run(t.Context()), NewPlan(Options{})
			if got := report.outcome(step); got.Result != StepFailed || report.Count(Failed) > 0 {
				t.Errorf("want the step to fail and no assumption, and got %+v", report)
			}
			if cost := b.sofar().Cost; report.Minutes > plan.Minutes || cost > plan.USD {
				t.Errorf("it took %d minutes and $%.2f", report.Minutes, cost)
			}
			wantNoIdentifiers(t, report)
			b.wantOnly(nil)
		})
	}
}

func TestTheGuideAgreesWithThePlan(t *testing.T) {
	guide, err := os.ReadFile("../../../../docs/guides/selftest.md")
	if err != nil {
		t.Fatal(err)
	}
	plan := NewPlan(Options{})
	for _, want := range []string{
		plan.Settings, fmt.Sprintf("%d minutes and $%.2f", plan.Minutes, plan.USD), fmt.Sprintf("%d vCPUs", plan.VCPUs),
	} {
		if !strings.Contains(string(guide), want) {
			t.Errorf("the guide does not say %q", want)
		}
	}
}
