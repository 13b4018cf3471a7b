package ec2change

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	callStart      = "start the instance"
	checksPatience = 10 * time.Minute
	// stoppedByPerson is EC2's reason for a stop through its API.
	stoppedByPerson = "Client.UserInitiatedShutdown"
)

// startInstance leaves the instance in the run state that it had.
func startInstance(r *Run, instance resource.Instance) error {
	p := &r.Case.Progress
	if !p.WasRunning {
		return r.GoTo(StepPutBack, runner.SettleDelay) // the outcome is read from the instance
	}
	started := func() error {
		p.StartedAt = r.Now
		return r.GoTo(stepAwaitRunning, runner.Poll)
	}
	return r.Perform(runner.Call{
		Description: callStart,
		Before: func() (bool, error) {
			if r.startedBySomebody(instance) {
				return false, started()
			}
			return true, nil
		},
		Send: func() (awserr.RequestID, error) { return r.EC2.Start(r.Ctx, instance.ID) },
		TookEffect: func(at time.Time) (bool, error) {
			return instance.State != resource.Stopped || !instance.StartedAt.Before(at.Truncate(time.Second)), nil
		},
		OnSuccess: started,
		OnFailure: func(err error) error { return r.startFailed(instance, awserr.Cause(err)) },
	})
}

// startFailed tries the next target, then the original, and then keeps trying and pages.
func (r *Run) startFailed(instance resource.Instance, cause string) error {
	p := &r.Case.Progress
	if !r.goingBack() {
		return r.nextTarget("would not start: " + cause)
	}
	r.pageWillNotStart(instance.Config(), cause)
	p.StoppedAt = r.Now
	return r.GoTo(stepConfigure, min(max(r.Now.Sub(p.DownAt)/10, time.Minute), 10*time.Minute))
}

func (r *Run) pageWillNotStart(as resource.Config, cause string) {
	text := fmt.Sprintf("burstguard stopped this instance and cannot start it as %s: %s", as, cause)
	var tried []string
	for _, target := range r.Case.Plan.Targets() {
		tried = append(tried, target.Config.String())
	}
	// The setback begins with the last target only if the change went through them all.
	if strings.HasPrefix(r.Case.Progress.Setback, tried[len(tried)-1]+" ") {
		text = strings.TrimSuffix(text, ".") + ". It had already given up on " + strings.Join(tried, ", ")
	}
	r.PageOutage(casefile.Trouble{Subject: runner.SubjectWillNotStart, Text: text})
}

// proveKeys notes that a start of ours has got past the keys' policies.
func (r *Run) proveKeys() {
	rehearsal := r.Case.Progress.Rehearsal
	if rehearsal == nil || len(rehearsal.Keys) == 0 || r.Case.Progress.Paged || r.Case.Progress.Blameless {
		return // after a page, it may be a person who started it
	}
	r.UpdateRecords(func(_ *casefile.Record, fleet *casefile.Fleet) {
		fleet.ProvenKeys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(fleet.ProvenKeys, rehearsal.Keys))))
	})
}

// awaitRunning watches for a start that is accepted and then falls back to stopped.
func awaitRunning(r *Run, instance resource.Instance) error {
	switch {
	case instance.State == resource.Running:
		r.proveKeys()
		return r.GoTo(stepChecks, 2*runner.Poll)
	case instance.State == resource.Stopped && r.TimeInStep() > runner.SettleDelay:
		r.Case.Progress.StoppedAt = r.Now
		return r.startFailed(instance, "it fell back to stopped with "+instance.StateReason)
	}
	return r.Wait(r.statePoll())
}

func awaitChecks(r *Run, instance resource.Instance) error {
	p := &r.Case.Progress
	if instance.State != resource.Running && r.TimeInStep() > runner.SettleDelay {
		if instance.StateReason != stoppedByPerson {
			return r.GoTo(stepAwaitRunning, runner.Poll)
		}
		r.Note("somebody else has stopped the instance, so it is left stopped")
		return r.GoTo(StepPutBack, 0)
	}
	health, err := r.EC2.StatusChecks(r.Ctx, instance.ID)
	switch {
	case err != nil && r.TimeInStep() < bootAllowance:
		return r.Wait(2 * runner.Poll)
	case err != nil:
		r.Note("going on without the status checks: %s", awserr.Failed(err))
		p.Unchecked = true
		return r.GoTo(StepPutBack, 0)
	case health == resource.Healthy && instance.State == resource.Running:
		p.Unchecked = false
		p.DowntimeSeconds = int(r.Now.Sub(p.DownAt).Seconds())
		r.Note("the status checks pass")
		return r.GoTo(StepPutBack, 0)
	// A slow boot can be impaired for a minute or two before it passes.
	case r.TimeInStep() < checksPatience && (health != resource.Impaired || r.TimeInStep() < checksPatience/2):
		return r.Wait(runner.Poll)
	}
	return r.unhealthy(instance, fmt.Sprintf("%s failed its status checks", instance.Type))
}
