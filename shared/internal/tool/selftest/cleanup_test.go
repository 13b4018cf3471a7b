package selftest

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// bystanders are all that a sandbox may hold. Some have tags that look like a run's.
const bystanders = `
volumes:
  - {id: $V1, type: gp2, size_gib: 5, age: 300d, tags: {"burstguard:keep": "yes", "selftest:run": nightly}}
  - {id: $V2, type: gp2, size_gib: 5, tags: {"burstguard:mode": "off", Name: burstguard-selftest-test2345-sweep}}
snapshots:
  - {id: snap-0a1b2c3d4e5f60001, volume: vol-0a1b2c3d4e5f69999, size_gib: 5, age: 300d, tags: {"selftest:step": sweep}}
  - {id: snap-0a1b2c3d4e5f60002, volume: vol-0a1b2c3d4e5f69999, size_gib: 5, age: 300d}
images: [{id: ami-0a1b2c3d4e5f60001, snapshots: [snap-0a1b2c3d4e5f60002], age: 300d}]
addresses: [{id: eipalloc-0a1b2c3d4e5f60001}]
databases: [{id: orders, engine: postgres, class: db.m6i.large, storage_type: gp2, size_gib: 100}]
file_systems: [{id: fs-0a1b2c3d4e5f60001, size_gib: 100}]
`

func (b *sandbox) wantBystandersUntouched() {
	b.t.Helper()
	for _, call := range b.Changes() {
		if strings.Contains(string(call.Resource), "0a1b2c3d4e5f6") || call.Resource == "db/orders" {
			b.t.Errorf("%s tried %s on %s", call.Function, call.Action, call.Resource)
		}
	}
}

func TestBystandersAreUntouched(t *testing.T) {
	b := newSandbox(t, everything, lowConcurrency+bystanders)
	before := b.holdings()
	if report := b.run(t.Context()); report.Err() != nil {
		t.Errorf("%v\n%+v", report.Err(), report.Steps)
	}
	b.wantOnly(before)
	b.wantBystandersUntouched()
}

func TestNoSweepIsOrderedOnceABystanderComesInReach(t *testing.T) {
	b := newSandbox(t, Options{}, bystanders+`timeline: [{at: 7m, tag: $V2, key: "burstguard:mode", value: observe}]`)
	got := b.run(t.Context()).outcome(stepSweep)
	if got.Result != StepFailed || !strings.Contains(got.Reason, "did not make") {
		t.Errorf("got %+v", got)
	}
	b.wantBystandersUntouched()
}

// moments counts where a run can be cut: at each line of progress, and just after each call that changes something.
// Once it has counted to the nth, it calls cut.
func (b *sandbox) moments(nth int, cut func()) *int {
	count := 0
	next := func() {
		if count++; count == nth {
			cut()
		}
	}
	b.onTell = func(string) { next() }
	b.Hooks.After = func(c account.Call) error {
		_, verb, _ := strings.Cut(c.Action, ":")
		reads := slices.ContainsFunc([]string{"Describe", "Get", "List"}, func(s string) bool {
			return strings.HasPrefix(verb, s)
		})
		// The stack's backups are the only things that are made behind the run's back.
		if (c.Function == operator && !reads && !strings.HasPrefix(c.Action, "dynamodb")) ||
			verb == "CreateSnapshot" || verb == "CreateImage" {
			next()
		}
		return nil
	}
	return &count
}

func TestAnInterruptAtAnyMomentLeavesNothing(t *testing.T) {
	whole := newSandbox(t, everything, lowConcurrency+bystanders)
	total := whole.moments(0, nil)
	whole.run(t.Context())
	t.Logf("%d moments", *total)
	for nth := 1; nth <= *total; nth++ {
		t.Run(fmt.Sprint(nth), func(t *testing.T) {
			t.Parallel()
			b := newSandbox(t, everything, lowConcurrency+bystanders)
			before := b.holdings()
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			b.moments(nth, interrupt)
			report := b.run(ctx)
			if ctx.Err() == nil || report.Left > 0 || report.CleanupError != "" || report.Count(Failed) > 0 {
				t.Errorf("got %+v, after the interrupt %v", report, ctx.Err())
			}
			if i := slices.IndexFunc(report.Steps, func(o Outcome) bool { return o.Result == StepFailed }); i >= 0 {
				t.Errorf("an interrupt is reported as %+v", report.Steps[i])
			}
			b.wantOnly(before)
			b.wantBystandersUntouched()
			if fleet, err := b.site.Ledger.Fleet(t.Context()); err != nil || fleet.Tripped != nil {
				t.Errorf("the breaker is %+v, %v", fleet.Tripped, err)
			}
		})
	}
}

// kill ends a run at a line of progress as a power cut would: none of its later calls arrive.
func (b *sandbox) kill(at string) {
	ctx, cut := context.WithCancel(b.t.Context())
	defer cut()
	b.onTell = func(line string) {
		if strings.Contains(line, at) {
			b.refuse("AuthFailure", "The process is gone.", func(c account.Call) bool { return c.Function == operator })
			cut()
		}
	}
	if report := b.run(ctx); ctx.Err() == nil || report.CleanupError == "" {
		b.t.Fatalf("the run was not killed at %q: %+v", at, report)
	}
	b.Hooks.Before = nil
}

func TestCleanupFinishesAKilledRunFromTheTagsAlone(t *testing.T) {
	for at, kinds := range map[string][]string{
		"file-system: waiting":                     {"i-", "vol-", "lt-", "asg/", "db/", "fs-"},
		"sweep: waiting for the backup":            {"i-", "vol-", "snap-"},
		"sweep: waiting for the restored instance": {"i-", "vol-", "snap-", "ami-"},
	} {
		t.Run(at, func(t *testing.T) {
			b := newSandbox(t, everything, lowConcurrency+bystanders)
			before := b.holdings()
			b.kill(at)
			b.wait(10 * time.Minute)
			b.wantRefusal("use --cleanup")
			// It has no run id, no ledger and no stack.
			site := Site{AWS: b.site.AWS, Now: b.site.Now, Sleep: b.site.Sleep}
			found, _, err := site.Leftovers(t.Context())
			for _, kind := range kinds {
				if !slices.ContainsFunc(found, func(l Leftover) bool { return strings.HasPrefix(string(l.ID), kind) }) {
					t.Errorf("no %s is among %v, %v", kind, found, err)
				}
			}
			if left, err := site.Cleanup(t.Context(), ""); len(left) > 0 || err != nil {
				t.Errorf("left %v, %v", left, err)
			}
			b.wantOnly(before)
			b.wantBystandersUntouched()
		})
	}
}

func TestInstancesEndByThemselvesIfNobodyCleansUp(t *testing.T) {
	b := newSandbox(t, Options{}, "")
	b.kill("readings: waiting")
	if len(b.Summary().Instances) == 0 {
		t.Fatal("nothing was running")
	}
	b.wait(backstop + 10*time.Minute)
	for _, in := range b.Summary().Instances {
		if in.State == resource.Running {
			t.Errorf("%s of the step %s still runs", in.ID, in.Tags[TagStep])
		}
	}
}

func TestAFailureOfAnyChangeIsReportedAndLeavesNothing(t *testing.T) {
	whole := newSandbox(t, everything, lowConcurrency)
	whole.run(t.Context())
	seen := map[string]bool{}
	for _, call := range whole.Changes() {
		_, verb, _ := strings.Cut(call.Action, ":")
		removes := strings.HasPrefix(verb, "De") || verb == "TerminateInstances"
		if call.Function != operator || removes || call.Error != "" || seen[call.Action] {
			continue
		}
		seen[call.Action] = true
		t.Run(call.Action, func(t *testing.T) {
			b := newSandbox(t, everything, lowConcurrency)
			// The call takes effect and its reply is lost, so the run never learns what it made.
			b.Hooks.After = func(c account.Call) error {
				if c.Action == call.Action && c.Function == operator {
					return refusal("InternalError", "Lost the reply about "+string(c.Resource))
				}
				return nil
			}
			report := b.run(t.Context())
			if report.Err() == nil || report.Count(Failed) > 0 {
				t.Errorf("want a failed step and no failed assumption, and got %+v", report)
			}
			wantNoIdentifiers(t, report)
			b.wantOnly(nil)
		})
	}
}

func TestWhatCannotBeRemovedIsNamedAndTheRestStillGoes(t *testing.T) {
	b := newSandbox(t, Options{}, "")
	b.AddFault(scenario.Fault{Action: "ec2:DeleteLaunchTemplate", Error: "UnauthorizedOperation"})
	report, left := b.site.Run(t.Context(), b.ready(), testRun)
	if report.Left != 3 || len(b.holdings()) != 3 || !strings.Contains(fmt.Sprint(report.Err()), "--cleanup") {
		t.Fatalf("got %v with %v left, want the three templates", report.Err(), b.holdings())
	}
	if !strings.Contains(left[0].Reason, "ec2:DeleteLaunchTemplate") {
		t.Errorf("the reason is %q", left[0].Reason)
	}
	b.ClearFaults()
	// Another run's cleanup leaves them.
	before := b.holdings()
	if _, err := b.site.Cleanup(t.Context(), NewRunID()); err != nil || !reflect.DeepEqual(b.holdings(), before) {
		t.Errorf("another run left %v, %v", b.holdings(), err)
	}
	if left, err := b.site.Cleanup(t.Context(), ""); len(left) > 0 || err != nil {
		t.Errorf("left %v, %v", left, err)
	}
	b.wantOnly(nil)
}
