package remedy

import (
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

const (
	checksPatience = 10 * time.Minute
	// stoppedByPerson is EC2's reason for a stop through its API.
	stoppedByPerson = "Client.UserInitiatedShutdown"
)

// startInstance leaves the instance in the run state that it had.
func startInstance(r *run, instance resource.Instance) error {
	p := &r.c.Progress
	if !p.WasRunning {
		return r.goTo(stepPutBack, settleDelay) // the outcome is read from the instance
	}
	started := func() error {
		p.StartedAt = r.now
		return r.goTo(stepAwaitRunning, poll)
	}
	return r.perform(effect{
		call: "start the instance",
		gate: func() (bool, error) {
			if r.startedBySomebody(instance) {
				return false, started()
			}
			return true, nil
		},
		send: func() (cloud.RequestID, error) { return r.Cloud.Start(r.ctx, instance.ID) },
		landed: func(at time.Time) (bool, error) {
			return instance.State != resource.Stopped || !instance.StartedAt.Before(at.Truncate(time.Second)), nil
		},
		then:      started,
		otherwise: func(err error) error { return r.startFailed(instance, cloud.Cause(err)) },
	})
}

// startFailed tries the next target, then the original, and then keeps trying and pages.
func (r *run) startFailed(instance resource.Instance, cause string) error {
	p := &r.c.Progress
	if !r.goingBack() {
		return r.nextTarget("would not start: " + cause)
	}
	r.page("is stopped and will not start", fmt.Sprintf("burstguard stopped this instance and cannot start it as %s: %s. It keeps trying.", instance.Config(), cause))
	p.StoppedAt = r.now
	return r.goTo(stepConfigure, min(max(r.now.Sub(p.DownAt)/10, time.Minute), 10*time.Minute))
}

// awaitRunning watches for a start that is accepted and then falls back to stopped.
func awaitRunning(r *run, instance resource.Instance) error {
	switch {
	case instance.State == resource.Running:
		return r.goTo(stepChecks, 2*poll)
	case instance.State == resource.Stopped && r.inStep() > settleDelay:
		r.c.Progress.StoppedAt = r.now
		return r.startFailed(instance, "it fell back to stopped with "+instance.StateReason)
	}
	return r.wait(max(poll, min(r.inStep()/10, 5*time.Minute)))
}

func awaitChecks(r *run, instance resource.Instance) error {
	p := &r.c.Progress
	if instance.State != resource.Running && r.inStep() > settleDelay {
		if instance.StateReason != stoppedByPerson {
			return r.goTo(stepAwaitRunning, poll)
		}
		r.note("somebody else has stopped the instance, so it is left stopped")
		return r.goTo(stepPutBack, 0)
	}
	health, err := r.Cloud.StatusChecks(r.ctx, instance.ID)
	switch {
	case err != nil:
		return err
	case health == cloud.Healthy && instance.State == resource.Running:
		p.DowntimeSeconds = int(r.now.Sub(p.DownAt).Seconds())
		r.note("the status checks pass")
		return r.goTo(stepPutBack, 0)
	// A slow boot can be impaired for a minute or two before it passes.
	case r.inStep() < checksPatience && (health != cloud.Impaired || r.inStep() < checksPatience/2):
		return r.wait(poll)
	}
	return r.unhealthy(instance, fmt.Sprintf("%s failed its status checks", instance.Type))
}

// unhealthy rolls the change back, and remembers not to try that family again.
func (r *run) unhealthy(instance resource.Instance, setback string) error {
	if r.goingBack() {
		r.page("is unhealthy", fmt.Sprintf("the instance is running as %s after a resize was given up, and %s", instance.Config(), setback))
		return r.goTo(stepPutBack, 0)
	}
	if family := instance.Type.Family(); family != r.c.Plan.Before.Config.Type.Family() {
		r.book(func(record *casefile.Record, _ *casefile.Fleet) {
			if !slices.Contains(record.Unfit, family) {
				record.Unfit = append(record.Unfit, family)
			}
		})
	}
	r.goBack(setback)
	return r.goTo(stepDrain, 0)
}
