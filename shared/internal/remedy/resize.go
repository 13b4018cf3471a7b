package remedy

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// The steps of a resize, in order. A start that fails goes back to stepConfigure with the next target, and failed
// checks go back to stepDrain with the original.
const (
	stepAwaitVeto    casefile.Step = "await-veto"
	stepMark         casefile.Step = "mark"
	stepDrain        casefile.Step = "drain"
	stepStop         casefile.Step = "stop"
	stepAwaitStopped casefile.Step = "await-stopped"
	stepConfigure    casefile.Step = "configure"
	stepStart        casefile.Step = "start"
	stepAwaitRunning casefile.Step = "await-running"
	stepChecks       casefile.Step = "await-checks"
	stepPutBack      casefile.Step = "put-back"
	stepAwaitHealth  casefile.Step = "await-health"
	stepUnmark       casefile.Step = "unmark"
)

func resizeSteps() steps {
	return steps{
		casefile.FirstStep: afterVeto(mark),
		stepAwaitVeto:      awaitVeto,
		stepMark:           mark,
		stepDrain:          withInstance(drain),
		stepStop:           withInstance(stop),
		stepAwaitStopped:   withInstance(awaitStopped),
		stepConfigure:      withInstance(configure),
		stepStart:          withInstance(startInstance),
		stepAwaitRunning:   withInstance(awaitRunning),
		stepChecks:         withInstance(awaitChecks),
		stepPutBack:        withInstance(putBack),
		stepAwaitHealth:    withInstance(awaitHealth),
		stepUnmark:         withInstance(unmark),
		stepVerify:         verify,
	}
}

// withInstance gives a step a fresh read.
func withInstance(step func(*run, resource.Instance) error) func(*run) error {
	return func(r *run) error {
		instance, _, err := r.instance()
		switch {
		case errors.Is(err, observe.ErrGone):
			r.finish(casefile.Failed, "the instance was terminated during the change")
			return nil
		case err != nil:
			return err
		}
		return step(r, instance)
	}
}

// mark writes the tag that the rights to start the instance and restore its type follow, whatever happens next.
func mark(r *run) error {
	return r.perform(r.marking(effect{
		gate: r.guarded,
		then: func() error {
			r.announce()
			// IAM sees a new tag a little after EC2 does.
			return r.goTo(stepDrain, poll)
		},
		otherwise: r.refusedByAWS,
	}))
}

const callMark = "tag the instance " + settings.TagRecovering

func (r *run) marking(e effect) effect {
	c := r.c
	e.call = callMark
	e.send = func() (cloud.RequestID, error) {
		running := c.Progress.WasRunning || (r.facts.Instance != nil && r.facts.Instance.State == resource.Running)
		return r.Cloud.Tag(r.ctx, c.Resource, settings.TagRecovering, recovering{r.Stack.Name, c.ID, c.Plan.Before.Config.Type, running}.String())
	}
	e.landed = func(time.Time) (bool, error) {
		instance, _, err := r.instance()
		if errors.Is(err, observe.ErrGone) {
			return false, nil
		}
		return recoveringOf(instance).Case == c.ID, err
	}
	return e
}

// target is the configuration being tried: the plan's, then each fallback, then the original.
func (r *run) target() resource.Config {
	if r.goingBack() {
		return r.c.Plan.Before.Config
	}
	return r.c.Plan.Targets()[r.c.Progress.Target].Config
}

func (r *run) goingBack() bool { return r.c.Progress.Target >= len(r.c.Plan.Targets()) }

// goBack gives the change up. From here on the case is recovery, and skips the guards.
func (r *run) goBack(setback string) {
	if !r.goingBack() {
		r.c.Progress.Target, r.c.Progress.Setback = len(r.c.Plan.Targets()), setback
		r.enter(casefile.Recovering, fmt.Sprintf("going back to %s: %s", r.c.Plan.Before.Config, setback))
	}
}

// nextTarget moves on from a target that cannot be had.
func (r *run) nextTarget(setback string) error {
	setback = fmt.Sprintf("%s %s", r.target(), setback)
	if r.c.Progress.Target+1 < len(r.c.Plan.Targets()) {
		r.c.Progress.Target++
		r.note("%s; trying %s", setback, r.target())
	} else {
		r.goBack(setback)
	}
	return r.goTo(stepConfigure, 0)
}

// stop guards the change once more, since time has passed, unless it is the stop of a rollback.
func stop(r *run, instance resource.Instance) error {
	p := &r.c.Progress
	stopped := func() error {
		if p.StoppedAt = r.now; p.DownAt.IsZero() {
			p.DownAt = r.now
			r.book(func(record *casefile.Record, _ *casefile.Fleet) { record.RememberStop(r.now) })
		}
		return r.goTo(stepAwaitStopped, poll)
	}
	return r.perform(effect{
		call: "stop the instance",
		gate: func() (bool, error) {
			// Down after a try of ours is our doing, however late the read shows it.
			if (p.WasRunning || r.goingBack()) && instance.State != resource.Running && instance.State != resource.Pending {
				return false, stopped()
			}
			if r.goingBack() {
				p.WasRunning = true // one that we found stopped has since been started by somebody who wants it running
				return true, nil
			}
			if open, err := r.stillGuarded(); !open {
				return false, err
			}
			if r.unprepared() {
				return false, r.withdraw("it has been started, or put in a target group, since the stop was prepared")
			}
			if p.WasRunning = p.WasRunning || r.facts.Instance.State == resource.Running; !p.WasRunning {
				return false, r.goTo(stepConfigure, 0)
			}
			return true, nil
		},
		send: func() (cloud.RequestID, error) { return r.Cloud.Stop(r.ctx, instance.ID) },
		landed: func(at time.Time) (bool, error) {
			return instance.State != resource.Running || instance.StartedAt.After(at), nil
		},
		then: stopped,
		otherwise: func(err error) error {
			if r.goingBack() {
				r.page("is unhealthy and cannot be rolled back", fmt.Sprintf("%s, and it could not be stopped to go back to %s: %s",
					p.Setback, r.c.Plan.Before.Config, cloud.Cause(err)))
				return r.goTo(stepPutBack, 0)
			}
			if !errors.Is(err, errGaveUp) && r.c.Tries == 0 {
				p.WasRunning = false // it is certain that we did not stop it, so we owe it no start
			}
			p.Setback = "the instance could not be stopped: " + cloud.Cause(err)
			return r.withdraw(p.Setback)
		},
	})
}

// stillGuarded is the gate of the calls between the mark and the stop. A rollback skips it.
func (r *run) stillGuarded() (bool, error) {
	if r.goingBack() {
		return true, nil
	}
	verdict, err := r.judge()
	if err != nil || verdict.Ruling == casefile.Pass {
		return err == nil, err
	}
	return false, r.withdraw(verdict.Reason)
}

// unprepared reports whether the instance runs and has missed the veto or the drain, as a stopped one does.
func (r *run) unprepared() bool {
	instance := r.facts.Instance
	unasked := r.facts.Terms().VetoDocument != "" && r.c.Progress.Token == ""
	return instance.State == resource.Running && (unasked || slices.ContainsFunc(instance.Targets, func(target resource.Target) bool {
		return settings.Listed(r.Settings.OptIns.TargetGroups, target.Group)
	}))
}

// withdraw takes back the preparations for a stop that is not going to happen now.
func (r *run) withdraw(reason string) error {
	r.note("not stopping the instance: %s", reason)
	return r.goTo(stepPutBack, 0)
}

// startedBySomebody tells another person's start from a stale read.
func (r *run) startedBySomebody(instance resource.Instance) bool {
	up := instance.State == resource.Running || instance.State == resource.Pending
	return up && (instance.StartedAt.After(r.c.Progress.StoppedAt) || r.inStep() > 3*settleDelay)
}

func awaitStopped(r *run, instance resource.Instance) error {
	if instance.State == resource.Stopped || r.startedBySomebody(instance) {
		return r.goTo(stepConfigure, 0)
	}
	return r.wait(max(poll, min(r.inStep()/10, 5*time.Minute)))
}

// stoppedLate turns to recovery if a stop that was given up as lost turns out to have taken effect.
func (r *run) stoppedLate(instance resource.Instance) bool {
	p := &r.c.Progress
	late := p.WasRunning && p.DownAt.IsZero() && r.c.Intent == nil && instance.State != resource.Running
	if late {
		p.DownAt, p.StoppedAt = r.now, r.now
		r.goBack("a stop that had seemed lost took effect after all")
	}
	return late
}

// unmark ends the resize, whichever way it went.
func unmark(r *run, instance resource.Instance) error {
	if r.stoppedLate(instance) {
		return r.goTo(stepAwaitStopped, poll)
	}
	return r.perform(effect{
		call: "remove the tag " + settings.TagRecovering,
		send: func() (cloud.RequestID, error) { return r.Cloud.Untag(r.ctx, instance.ID, settings.TagRecovering) },
		landed: func(time.Time) (bool, error) {
			_, marked := instance.Tags[settings.TagRecovering]
			return !marked, nil
		},
		then: func() error { return r.conclude(instance) },
		// Patrol clears a tag that no case accounts for.
		otherwise: func(error) error { return r.conclude(instance) },
	})
}

func (r *run) conclude(instance resource.Instance) error {
	p, plan, now := r.c.Progress, r.c.Plan, instance.Config()
	untouched := p.DownAt.IsZero() && p.Set == plan.Before.Config
	switch {
	case untouched && p.Setback == "":
		r.standDown()
		r.c.Move(r.now, casefile.Waiting, "the stop was called off")
		return r.goTo(casefile.FirstStep, poll)
	case untouched:
		r.finish(casefile.Failed, p.Setback)
	case now == plan.Before.Config && !p.Paged:
		r.finish(casefile.RolledBack, fmt.Sprintf("back on %s: %s", now, p.Setback))
	case now == plan.Before.Config:
		r.finish(casefile.RolledBack, fmt.Sprintf("back on %s after a page: %s", now, p.Setback))
	case r.goingBack() || now != r.target():
		r.land(now)
		r.finish(casefile.Failed, fmt.Sprintf("left as %s: %s", now, p.Setback))
	default:
		r.land(now)
		return r.startVerifying("the instance is now " + now.String())
	}
	return nil
}
