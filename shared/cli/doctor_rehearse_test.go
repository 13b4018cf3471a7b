package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/tool/doctor"
	"github.com/burstguard/burstguard/shared/settings"
)

const everyOptIn = `
  rights:
    target_groups: ["arn:aws:elasticloadbalancing:*:*:targetgroup/*"]
    kms_keys: ["arn:aws:kms:*:*:key/*"]
    launch_templates: ["arn:aws:ec2:*:*:launch-template/*"]
    pass_roles: ["arn:aws:iam::*:role/*"]`

// oneOfEach has a resource for every right that any settings grant. $ACTIONS turns every action on.
const oneOfEach = `
duration: 1d
region_types: [t3.large, m5.large]
settings:
  mode: auto
  actions: {$ACTIONS}
  policies: [{tags: {env: dev}, placement_group: near, veto_document: check}]
  sweep: {mode: auto, delete: [volume, snapshot, image, address, interface, nat-gateway, instance]}
  budget: {non_production: {env: [dev]}}
  spot: {checkpoint_document: check}` + everyOptIn + `
documents: [{name: check}]
placement_groups: [{name: near}]
target_groups: [{name: web, targets: [$I1, $I3]}]
groups: [{name: web, tags: $AUTO, template_tags: $AUTO, follows: pinned, role: till}]
instances:
  - {id: $I1, type: t3.large, tags: {"burstguard:mode": auto, env: dev}, load: {cpu_pct: 20}}
  - {id: $I2, type: m5.large, state: stopped}
  - {id: $I3, type: m5.large, spot: true, group: web, tags: $AUTO, load: {cpu_pct: 20}}
volumes:
  - {id: $V1, type: gp2, size_gib: 100, attached_to: $I1, kms_key: data, tags: $AUTO}
  - {id: $V2, type: gp3, size_gib: 100}
databases: [{id: orders, engine: mysql, class: db.m6i.large, storage_type: gp3, size_gib: 50, tags: $AUTO}]
file_systems: [{id: fs-0a1b2c3d, size_gib: 100, tags: $AUTO}]
snapshots: [{id: snap-0a1b2c3d, volume: $V2, size_gib: 100}]
images: [{id: ami-0a1b2c3d, snapshots: [snap-0a1b2c3d]}]
addresses: [{id: eipalloc-0a1b2c3d}]
interfaces: [{id: eni-0a1b2c3d}]
nat_gateways: [{id: nat-0a1b2c3d}]
`

func newRehearser(t *testing.T, text string) *operator {
	t.Helper()
	var actions []string
	for _, action := range settings.Actions() {
		if action != settings.Delete {
			actions = append(actions, string(action)+": auto")
		}
	}
	o := newOperator(t, strings.Replace(text, "$ACTIONS", strings.Join(actions, ", "), 1), 10*time.Minute)
	o.aws.own = settings.RehearseRights(account.Stack)
	return o
}

// withMarks has oneOfEach with the tags that unlock a stop and a deletion.
func withMarks(t *testing.T) *operator {
	t.Helper()
	o := newRehearser(t, oneOfEach)
	err := o.Tag(simtest.I1, settings.TagRecovering, "a case")
	for _, id := range []resource.ID{
		simtest.I2, simtest.V2, "snap-0a1b2c3d", "ami-0a1b2c3d", "eipalloc-0a1b2c3d", "eni-0a1b2c3d", "nat-0a1b2c3d",
	} {
		err = errors.Join(err, o.Tag(id, settings.TagDeleteAfter, "2026-04-01T00:00:00Z"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func (o *operator) rehearsed(code int, args string) rehearsalResult {
	o.t.Helper()
	return decoded[rehearsalResult](o.t, o.run(code, "doctor --rehearse --json "+args))
}

func (r rehearsalResult) about(outcome rehearsal.Outcome, function settings.Function, call string) []doctor.Finding {
	return filter(r.with(outcome), func(f doctor.Finding) bool {
		return (f.Function == function || f.Function == "") && slices.Contains(f.Calls, call)
	})
}

var readingCall = regexp.MustCompile(`:(Describe|Get|List|Query)`)

func TestARehearsalChangesNothing(t *testing.T) {
	o := withMarks(t)
	before, dryRuns := o.Until(10*time.Minute), 0
	o.Hooks.Before = func(call account.Call) error {
		if call.DryRun {
			dryRuns++
		} else if !readingCall.MatchString(call.Action) || strings.HasPrefix(call.Action, "dynamodb:") {
			t.Errorf("%s called %s", call.Function, call.Action)
		}
		return nil
	}
	o.run(exitOK, "doctor --rehearse", "changed nothing", "No call that it tried would be denied", "RDS has no dry run")
	o.Hooks.Before = nil
	after := o.Until(10 * time.Minute)
	if dryRuns == 0 || len(after.Calls) != len(before.Calls) || len(after.Notices) != len(before.Notices) ||
		len(after.Casefiles) != len(before.Casefiles) || len(after.Failures) > 0 {
		t.Errorf("after %d dry runs: %s", dryRuns, after.Story())
	}
}

// The simulator denies whatever the rights leave out, so these are also all the changes that it can see.
func TestEveryChangingRightIsRehearsedOrSaidToBeUnproved(t *testing.T) {
	o := withMarks(t)
	result, deployed := o.rehearsed(exitOK, ""), o.Deps(settings.PatrolFunction).Settings
	for _, function := range settings.Functions() {
		for _, right := range deployed.Rights(function, account.Stack) {
			for _, call := range right.Actions {
				if right.Deny || readingCall.MatchString(call) {
					continue
				}
				explained := slices.ContainsFunc(result.about(rehearsal.Unproved, function, call), func(f doctor.Finding) bool {
					return f.Why != doctor.NotNeeded && !strings.Contains(f.Why, "was answered with")
				})
				if !explained && len(result.about(rehearsal.Allowed, function, call)) == 0 {
					t.Errorf("%s may call %s, which its script leaves out", function, call)
				}
			}
		}
	}
}

func TestEachCallThatPassesIsDeniedOnceTheRoleLosesIt(t *testing.T) {
	o := withMarks(t)
	deployed := o.Deps(settings.PatrolFunction).Settings
	for _, passed := range o.rehearsed(exitOK, "").with(rehearsal.Allowed) {
		for _, call := range passed.Calls {
			denial := settings.Statement{Deny: true, Actions: []string{call}, Resources: []string{"*"}}
			o.SetPolicy(passed.Function, append(deployed.Rights(passed.Function, account.Stack), denial))
			denied := o.rehearsed(exitFailure, "").with(rehearsal.Denied)
			if len(denied) == 0 || denied[0].Function != passed.Function || denied[0].Fix == "" {
				t.Errorf("%s without %s: %+v", passed.Function, call, denied)
			}
		}
		o.Grant(deployed)
	}
}

func TestADenialNamesTheSettingThatFixesIt(t *testing.T) {
	for key, call := range map[string]string{
		"target_groups": "elasticloadbalancing:DeregisterTargets", "kms_keys": "kms:CreateGrant",
		"launch_templates": "ec2:RunInstances", "pass_roles": "iam:PassRole",
	} {
		o := newRehearser(t, regexp.MustCompile(`\n +`+key+`: \["arn.*`).ReplaceAllString(oneOfEach, ""))
		o.run(exitFailure, "doctor --rehearse", "Would be denied", call, "Fix add it to rights."+key)
		for _, denied := range o.rehearsed(exitFailure, "").with(rehearsal.Denied) {
			if !strings.HasSuffix(denied.Fix, key) {
				t.Errorf("without %s, also: %+v", key, denied)
			}
		}
	}
	o := newRehearser(t, strings.Replace(oneOfEach, "template_tags: $AUTO", "template_tags: {team: web}", 1))
	o.run(exitFailure, "doctor --rehearse asg/web", "the launch template is not enrolled", "tag the template")
}

func TestWhatNoDryRunCanTryIsPutToIAMsSimulator(t *testing.T) {
	o := newRehearser(t, quiet)
	o.run(exitOK, "doctor --rehearse", "only once burstguard has set the tag burstguard:recovering; IAM's simulator allows it")
	o.aws.outsideBoundary = "ec2:StartInstances"
	o.run(exitFailure, "doctor --rehearse", "ec2:StartInstances on $I1", "denied by its permissions boundary")
	o.aws.failing = map[string]string{"iam:SimulatePrincipalPolicy": "AccessDenied"}
	o.run(exitOK, "doctor --rehearse", "IAM's simulator could not be asked")
}

func TestAStackThatOnlyObservesHasNothingToTry(t *testing.T) {
	o := newRehearser(t, strings.Replace(quiet, "mode: auto}", "mode: observe}", 1))
	o.run(exitOK, "doctor --rehearse", "No call could be tried", "the settings have mode: observe")
}

func TestHundredsOfResourcesGoInBatchesAndComeBackGrouped(t *testing.T) {
	const count = 300
	var text strings.Builder
	text.WriteString("duration: 1h\nregion_types: [t3.large]\nsettings: {mode: auto}\ninstances:\n")
	for i := range count {
		fmt.Fprintf(&text, "  - {id: i-%017x, type: t3.large, tags: $AUTO}\n", i+1)
	}
	o := newRehearser(t, text.String())
	o.AddFault(scenario.Fault{
		Action: "ec2:ModifyInstanceCreditSpecification", Resource: "i-000000000000000ff", Error: "UnauthorizedOperation",
	})
	// Calls so slow that a function has to hand back part of each batch.
	o.Hooks.After = func(call account.Call) error {
		if call.DryRun {
			o.Account.AdvanceTo(o.Now().Add(time.Second))
		}
		return nil
	}
	o.aws.invoke = func(f settings.Function, payload []byte) ([]byte, error) {
		began := o.Now()
		reply, err := o.Invoke(t.Context(), f, payload)
		if took := o.Now().Sub(began); took.Seconds() > float64(f.TimeoutSeconds())*3/4 || len(reply) > 1<<20 {
			t.Errorf("%s took %v over a reply of %d bytes", f, took, len(reply))
		}
		return reply, err
	}
	result := o.rehearsed(exitFailure, "")
	const call = "ec2:ModifyInstanceCreditSpecification"
	denied, allowed := result.with(rehearsal.Denied), result.about(rehearsal.Allowed, settings.InstanceFunction, call)
	if result.Healthy || len(denied) != 1 || len(denied[0].Resources) != 1 || len(allowed[0].Resources) != count-1 {
		t.Errorf("want one denied and the rest allowed: %+v", denied)
	}
	if printed := o.run(exitFailure, "doctor --rehearse", "Rehearsed 300 of 300"); strings.Count(printed, "\n") > 60 {
		t.Error("the result does not fit a screen or two")
	}
}

func TestATryThatFailsIsNotAPass(t *testing.T) {
	o := newRehearser(t, oneOfEach)
	o.run(exitFailure, "doctor --rehearse vol-0a1b2c3d4e5f69999", "no such resource")
	o.AddFault(scenario.Fault{Action: "ec2:ModifyVolume", Error: "RequestLimitExceeded"})
	o.run(exitFailure, "doctor --rehearse $V1", "Could not be tried", "RequestLimitExceeded", "run it again")
	o.ClearFaults()
	o.SetPolicy(settings.DatabaseFunction, nil)
	o.run(exitFailure, "doctor --rehearse db/orders", "Would be denied", "rds:DescribeDBInstances")
	o.aws.invoke = func(f settings.Function, payload []byte) ([]byte, error) {
		if f == settings.VolumeFunction {
			return nil, errors.New("Task timed out")
		}
		return o.Invoke(t.Context(), f, payload)
	}
	o.run(exitFailure, "doctor --rehearse $V1 $I1", "Task timed out", "Allowed in a dry run")
}

func TestAnOlderStackIsNotSentARehearsal(t *testing.T) {
	o, invoked := newRehearser(t, quiet), 0
	o.aws.invoke = func(settings.Function, []byte) ([]byte, error) {
		invoked++
		return nil, errors.New("the input is not a turn of the state machine: json: cannot unmarshal string")
	}
	o.run(exitFailure, "doctor --rehearse", "do not know this rehearsal") // rolled back since patrol's note
	err := ledger.New(o.Ledger()).Update(t.Context(), func(tx *ledger.Tx) error {
		noted, err := tx.Deployment()
		if err == nil {
			noted.Rehearsal = ""
		}
		return err
	})
	o.run(exitFailure, "doctor --rehearse", "do not know this rehearsal", "deploy this version")
	if err != nil || invoked != 1 {
		t.Errorf("%d invocations failed, want only the first: %v", invoked, err)
	}
}

func TestALaterRehearsalFailsNoFunction(t *testing.T) {
	o := newRehearser(t, oneOfEach)
	for _, function := range settings.StepFunctions() {
		answer, err := o.Invoke(t.Context(), function, []byte(`{"format": "rehearsal-99", "resources": {}}`))
		var reply rehearsal.Reply
		if err != nil || json.Unmarshal(answer, &reply) != nil || reply.Error == "" {
			t.Errorf("%s answered %s, %v", function, answer, err)
		}
	}
}

func TestRehearsingNeedsItsOwnRightAndSaysWhich(t *testing.T) {
	o := newOperator(t, quiet, 10*time.Minute)
	o.run(exitFailure, "doctor --rehearse", "may not invoke burstguard-instance", "Rehearser policy")
	for _, s := range decoded[iamPolicy](t, o.run(exitOK, "doctor --rehearse --json --policy")).Statement {
		o.aws.own = append(o.aws.own, settings.Statement{Actions: s.Action, Resources: []string{s.Resource}})
	}
	o.run(exitOK, "doctor --rehearse")
}

func TestRehearseRefusesBadInput(t *testing.T) {
	o := newRehearser(t, quiet)
	for line, says := range map[string]string{
		"doctor $I1":                              "$I1",
		"doctor --policy":                         "only with --rehearse",
		"doctor --rehearse web":                   "not a resource id",
		"doctor --rehearse cache/sessions":        "never changes",
		"doctor --rehearse --send-event":          "does not go with",
		"doctor --rehearse $I1 --regions all":     "leave out --regions",
		"doctor --rehearse --policy --stack a:*b": "not a stack name",
	} {
		o.run(exitBadInput, line, says)
	}
}
