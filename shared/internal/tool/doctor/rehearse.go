package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/settings"
)

// ErrOldStack means that the functions do not take this command line's rehearsals.
var ErrOldStack = errors.New("the deployed functions do not know this rehearsal: deploy this version, " +
	"and give patrol 5 minutes to report on it")

// Progress is told how many of a function's resources have been rehearsed.
type Progress func(function settings.Function, done, total int)

// rehearsing is one run of Rehearse.
type rehearsing struct {
	*Doctor
	// named are the resources that were asked for. With none, it is all that are enrolled.
	named   []resource.ID
	parts   map[settings.Function][]resource.ID
	results []attempt
}

// attempt is a result, and the function that it is about.
type attempt struct {
	function settings.Function
	rehearsal.Result
}

// Rehearse has each function try its calls on the resources, or on all that are enrolled if none is named.
func (d *Doctor) Rehearse(ctx context.Context, named []resource.ID, progress Progress) ([]Finding, error) {
	if check := d.deployment(ctx); d.deployed == nil {
		return nil, fmt.Errorf("the deployed settings are not known: %s; %s", check.Summary, check.Next)
	}
	// An older function would fail the invocation, and enough of those set off the stack's alarm on it.
	if d.rehearsalFormat != rehearsal.Format {
		return nil, ErrOldStack
	}
	d.Account.Settings = d.deployed
	r := &rehearsing{Doctor: d, named: named, parts: map[settings.Function][]resource.ID{}}
	// This finds a missing right, or a rollback that patrol has yet to note, before anything is listed.
	if _, err := r.invoke(ctx, settings.InstanceFunction, nil); err != nil {
		return nil, err
	}
	r.cast(ctx)
	for _, function := range settings.StepFunctions() {
		r.perform(ctx, function, progress)
	}
	if len(named) == 0 {
		r.addUntried()
	}
	r.simulate(ctx)
	return group(r.results), ctx.Err()
}

func (r *rehearsing) invoke(
	ctx context.Context, function settings.Function, ids []resource.ID,
) (reply rehearsal.Reply, err error) {
	payload, err := json.Marshal(rehearsal.Request{Format: rehearsal.Format, Resources: ids})
	if err != nil {
		return reply, err
	}
	name := r.name(string(function))
	answer, err := r.Admin.Invoke(ctx, name, payload)
	failure, _ := errors.AsType[admin.FunctionError](err)
	switch {
	case strings.Contains(failure.Message, "is not a turn of the state machine"):
		return reply, ErrOldStack
	case awserr.Classify(err) == awserr.Denied:
		const remedy = "use the stack's Rehearser policy, which doctor --rehearse --policy prints"
		return reply, fmt.Errorf("you may not invoke %s (%s): %s", name, awserr.Cause(err), remedy)
	case err != nil:
		return reply, fmt.Errorf("invoking %s: %w", name, err)
	case json.Unmarshal(answer, &reply) != nil || reply.Format != rehearsal.Format || reply.Error != "":
		return reply, ErrOldStack
	case reply.Done > len(ids) || reply.Done < min(len(ids), 1):
		return reply, fmt.Errorf("%s answered for %d of %d resources", name, reply.Done, len(ids))
	}
	return reply, nil
}

// perform sends one batch at a time, so that the function's own pace is that of the whole rehearsal.
func (r *rehearsing) perform(ctx context.Context, function settings.Function, progress Progress) {
	ids := r.parts[function]
	for done := 0; done < len(ids); {
		reply, err := r.invoke(ctx, function, ids[done:min(done+rehearsal.Batch, len(ids))])
		if err != nil {
			const fix = "run doctor to check the function, and rehearse again"
			for _, id := range ids[done:] {
				failed := rehearsal.Result{Resource: id, Outcome: rehearsal.Unknown, Why: awserr.Cause(err), Fix: fix}
				r.results = append(r.results, attempt{function, failed})
			}
			return
		}
		for _, result := range reply.Results {
			if result.Outcome == rehearsal.Gone {
				if len(r.named) == 0 { // it went after it was listed
					continue
				}
				result.Outcome = rehearsal.Unknown
				result.Why, result.Fix = "no such resource", "check the id and --region"
			}
			r.results = append(r.results, attempt{function, result})
		}
		done += reply.Done
		progress(function, done, len(ids))
	}
}

// changes reports whether an IAM action is more than a read.
func changes(action string) bool {
	_, verb, _ := strings.Cut(action, ":")
	reads := func(prefix string) bool { return strings.HasPrefix(verb, prefix) }
	return !slices.ContainsFunc([]string{"Describe", "Get", "List", "Query", "Decrypt"}, reads)
}

// ownServices hold the stack's own ledger, topics, queues, log, alarms and state machine.
var ownServices = []string{"dynamodb", "sns", "sqs", "logs", "cloudwatch", "states", "events"}

// NotNeeded is why a right that the settings grant was not tried.
const NotNeeded = "no resource calls for it now"

// addUntried names each changing right that no function has spoken of.
func (r *rehearsing) addUntried() {
	type right struct {
		function settings.Function
		call     string
	}
	spoken, cutShort := map[right]bool{}, map[settings.Function]bool{}
	for _, a := range r.results {
		spoken[right{a.function, a.Call}] = true
		failed := a.Outcome == rehearsal.Unknown || a.Outcome == rehearsal.Denied
		cutShort[a.function] = cutShort[a.function] || failed
	}
	for _, function := range r.deployed.Functions() {
		for _, statement := range r.deployed.Rights(function, r.Account.Stack) {
			for _, call := range statement.Actions {
				if statement.Deny || !changes(call) || spoken[right{function, call}] {
					continue
				}
				untried := attempt{function, rehearsal.Result{Call: call, Outcome: rehearsal.Unproved, Why: NotNeeded}}
				service, _, _ := strings.Cut(call, ":")
				switch {
				case slices.Contains(ownServices, service):
					untried.function = ""
					untried.Why = "these write to the stack itself; doctor and its --send-event check them"
				case cutShort[function]:
					untried.Why = "the rehearsal did not get as far as a resource that calls for it"
				case call == "iam:PassRole" && spoken[right{function, "ec2:RunInstances"}]:
					untried.Why = "it is tried only as part of a launch from a template that has a role"
				}
				r.results = append(r.results, untried)
			}
		}
	}
}

// simulate asks IAM's simulator about each right that a resource needs and no dry run could try. A denial there is a
// denial. Its consent proves less than a dry run, since it sees no key or resource policy.
func (r *rehearsing) simulate(ctx context.Context) {
	verdicts := map[[2]string]rehearsal.Result{}
	for i := range r.results {
		a := &r.results[i]
		if a.Outcome != rehearsal.Unproved || a.Resource == "" {
			continue
		}
		key := [2]string{string(a.function), a.Call}
		verdict, asked := verdicts[key]
		if !asked {
			verdict = r.simulateCall(ctx, a.function, a.Call)
			verdicts[key] = verdict
		}
		a.Outcome, a.Why, a.Fix = verdict.Outcome, a.Why+"; "+verdict.Why, verdict.Fix
	}
}

func (r *rehearsing) simulateCall(ctx context.Context, function settings.Function, call string) rehearsal.Result {
	unproved := func(why string) rehearsal.Result { return rehearsal.Result{Outcome: rehearsal.Unproved, Why: why} }
	deployed, err := r.Admin.Function(ctx, r.name(string(function)))
	if err != nil {
		return unproved("its role could not be found for IAM's simulator")
	}
	stack, verdict := r.Account.Stack, unproved("IAM's simulator allows it")
	for _, statement := range r.deployed.Rights(function, stack) {
		if statement.Deny || !slices.Contains(statement.Actions, call) {
			continue
		}
		statement.Actions = []string{call}
		denials, err := r.Admin.Denials(ctx, deployed.Role, stack.Region, statement)
		switch {
		case err != nil:
			return unproved("IAM's simulator could not be asked")
		case len(denials) == 0:
		case denials[0].Unsure:
			verdict = unproved("IAM's simulator says that it may be denied by " + denials[0].By)
		default:
			why := "IAM's simulator says that it is denied by " + denials[0].By
			return rehearsal.Result{Outcome: rehearsal.Denied, Why: why, Fix: rehearsal.Outside}
		}
	}
	return verdict
}
