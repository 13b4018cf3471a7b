package ec2change

import (
	"errors"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// drainReadPatience is how long after an unanswered deregistration a rollback keeps trying to read what came of it.
// After that it sends the call again, since a reply confirms the drain as well as a read does.
const drainReadPatience = 4 * time.Minute

// errDrainUnread is a failure of that read within drainReadPatience.
var errDrainUnread = errors.New("the target could not be read")

// drain takes the instance out of its target groups, one for each turn, and waits for its connections to end.
func drain(r *Run, instance resource.Instance) error {
	p := &r.Case.Progress
	settling := r.Case.Intent != nil
	if !settling && !r.goingBack() {
		if open, err := r.stillGuarded(); !open {
			return err
		}
		p.InService = slices.DeleteFunc(r.drainable(), func(t resource.Target) bool {
			return slices.ContainsFunc(p.Drained, t.Same)
		})
		if slices.ContainsFunc(p.InService, r.unrehearsed) {
			p.InService = nil
			return r.withdraw("it has been put in a target group since the stop was prepared")
		}
	}
	if len(p.InService) == 0 {
		return r.awaitDrained(instance)
	}
	target := p.InService[0]
	drained := func() error {
		p.InService, p.Drained = p.InService[1:], append(p.Drained, target)
		return r.GoTo(StepDrain, 0)
	}
	return r.Deregister(target, runner.Call{
		Before: func() (bool, error) {
			if settling {
				if open, err := r.stillGuarded(); !open {
					return false, err
				}
			}
			r.LeaveService()
			return true, nil
		},
		OnSuccess: drained,
		OnFailure: func(err error) error {
			p.InService = p.InService[1:]
			// An earlier try of a rollback may have taken effect unseen.
			if errors.Is(err, runner.ErrGaveUp) || (r.goingBack() && (settling || r.Case.Tries > 0)) {
				p.Drained = append(p.Drained, target)
			} else if r.goingBack() {
				p.Undrained = append(p.Undrained, target)
			}
			if r.goingBack() {
				return r.GoTo(StepDrain, 0)
			}
			p.Setback = "the instance could not be drained: " + awserr.Cause(err)
			return r.withdraw(p.Setback)
		},
	})
}

// Deregister fills in the call that takes the instance out of a target group, and performs it.
func (r *Run) Deregister(target resource.Target, call runner.Call) error {
	call.Description = "deregister from " + target.Group
	call.Send = func() (awserr.RequestID, error) { return r.ELB.Deregister(r.Ctx, r.Case.Resource, target) }
	call.TookEffect = func(at time.Time) (bool, error) {
		now, err := r.ELB.Target(r.Ctx, r.Case.Resource, target)
		if err == nil || r.Case.Operation() != settings.Resize {
			return !now.Registered(), err
		}
		if !r.goingBack() {
			return true, nil // so that it is registered again, which is harmless if it never left
		}
		// The stop of a rollback skips the guards, so nothing later would notice that it is still registered.
		if r.Case.Tries == 0 && r.Now.Sub(at) < drainReadPatience {
			return false, errDrainUnread
		}
		return false, nil
	}
	err := r.Perform(call)
	if errors.Is(err, errDrainUnread) {
		return r.Wait(runner.Poll)
	}
	return err
}

// drainable are the instance's places in the target groups that burstguard may change, as last guarded. A stopped
// instance has none: it serves nothing, and could not be registered again.
func (r *Run) drainable() []resource.Target {
	instance := r.guarded()
	return slices.DeleteFunc(slices.Clone(r.Facts.Targets), func(target resource.Target) bool {
		return instance.State != resource.Running || !settings.Listed(r.Settings.OptIns.TargetGroups, target.Group)
	})
}

// unrehearsed is false for a case that an earlier release began, which had no rehearsal.
func (r *Run) unrehearsed(target resource.Target) bool {
	rehearsal := r.Case.Progress.Rehearsal
	return rehearsal != nil && !slices.ContainsFunc(rehearsal.Targets, target.Same)
}

// awaitDrained goes by the clock where it cannot read a target.
func (r *Run) awaitDrained(instance resource.Instance) error {
	var longest time.Duration
	for _, target := range r.Case.Progress.Drained {
		now, err := r.ELB.Target(r.Ctx, instance.ID, target)
		if err == nil && target.State == resource.TargetHealthy && now.HealthyOthers == 0 && !r.mayEmptyTargetGroup() {
			return r.withdraw(target.GroupName() + " has lost its other healthy targets")
		}
		if err != nil || now.State != "" {
			longest = max(longest, target.Drain()-r.TimeInStep())
		}
	}
	if longest > 0 {
		return r.Wait(min(longest, runner.SettleDelay))
	}
	return r.GoTo(stepStop, 0)
}

// mayEmptyTargetGroup is also true of a case that an earlier release began, since its drain is already made.
func (r *Run) mayEmptyTargetGroup() bool {
	approval := r.Case.Approval
	return r.goingBack() || (approval != nil && approval.LastTarget) || r.Case.Progress.Rehearsal == nil
}
