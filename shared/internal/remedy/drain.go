package remedy

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/guard"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const targetPatience = 10 * time.Minute

// drain takes the instance out of its target groups, one for each turn, and waits for its connections to end.
func drain(r *run, instance resource.Instance) error {
	p := &r.c.Progress
	settling := r.c.Intent != nil
	if !settling && !r.goingBack() {
		if open, err := r.stillGuarded(); !open {
			return err
		}
		// A stopped instance serves nothing, and could not be registered again.
		p.InService = slices.DeleteFunc(r.facts.Instance.Targets, func(target resource.Target) bool {
			taken := slices.ContainsFunc(p.Drained, func(t resource.Target) bool { return t.Group == target.Group && t.Port == target.Port })
			return taken || instance.State != resource.Running || !settings.Listed(r.Settings.OptIns.TargetGroups, target.Group)
		})
	}
	if len(p.InService) == 0 {
		return r.awaitDrained(instance)
	}
	target := p.InService[0]
	drained := func() error {
		p.InService, p.Drained = p.InService[1:], append(p.Drained, target)
		return r.goTo(stepDrain, 0)
	}
	return r.deregister(target, effect{
		gate: func() (bool, error) {
			if settling {
				return r.stillGuarded()
			}
			return true, nil
		},
		then: drained,
		otherwise: func(err error) error {
			if p.InService = p.InService[1:]; errors.Is(err, errGaveUp) {
				p.Drained = append(p.Drained, target)
			}
			if r.goingBack() {
				return r.goTo(stepDrain, 0)
			}
			p.Setback = "the instance could not be drained: " + cloud.Cause(err)
			return r.withdraw(p.Setback)
		},
	})
}

func (r *run) deregister(target resource.Target, e effect) error {
	e.call = "deregister from " + target.Group
	e.send = func() (cloud.RequestID, error) { return r.Cloud.Deregister(r.ctx, r.c.Resource, target) }
	e.landed = func(time.Time) (bool, error) {
		state, err := r.Cloud.TargetState(r.ctx, r.c.Resource, target)
		return state == "" || state == resource.TargetDraining, err
	}
	return r.perform(e)
}

func (r *run) awaitDrained(instance resource.Instance) error {
	for _, target := range r.c.Progress.Drained {
		state, err := r.Cloud.TargetState(r.ctx, instance.ID, target)
		if err != nil {
			return err
		}
		if left := target.Drain() - r.inStep(); state != "" && left > 0 {
			return r.wait(min(left, settleDelay))
		}
	}
	return r.goTo(stepStop, 0)
}

// putBack registers the instance again, one target group for each turn.
func putBack(r *run, instance resource.Instance) error {
	p := &r.c.Progress
	if r.stoppedLate(instance) {
		return r.goTo(stepAwaitStopped, poll)
	}
	if len(p.Drained) == 0 {
		return r.goTo(stepAwaitHealth, 0)
	}
	target := p.Drained[0]
	return r.perform(effect{
		call: "register with " + target.Group,
		send: func() (cloud.RequestID, error) { return r.Cloud.Register(r.ctx, instance.ID, target) },
		landed: func(time.Time) (bool, error) {
			state, err := r.Cloud.TargetState(r.ctx, instance.ID, target)
			return state != "" && state != resource.TargetDraining, err
		},
		then: func() error {
			p.Drained, p.InService = p.Drained[1:], append(p.InService, target)
			return r.goTo(stepPutBack, 0)
		},
		otherwise: func(err error) error {
			r.page("is out of its load balancer", fmt.Sprintf("burstguard took the instance out of %s (port %d) and cannot put it back: %s",
				target.Group, target.Port, cloud.Cause(err)))
			if cloud.Transient(err) {
				return r.goTo(stepPutBack, longestWait/3)
			}
			p.Drained = p.Drained[1:]
			return r.goTo(stepPutBack, 0)
		},
	})
}

// awaitHealth asks the application, which EC2's status checks know nothing of: its targets must be as healthy as
// they were, and its health alarm quiet.
func awaitHealth(r *run, instance resource.Instance) error {
	p := r.c.Progress
	if p.StartedAt.IsZero() || instance.State != resource.Running || (r.goingBack() && p.Paged) {
		return r.goTo(stepUnmark, 0)
	}
	for _, target := range p.InService {
		state, err := r.Cloud.TargetState(r.ctx, instance.ID, target)
		switch {
		case err != nil:
			return err
		case state == resource.TargetHealthy || target.State != resource.TargetHealthy:
		case r.inStep() < targetPatience:
			return r.wait(2 * poll)
		default:
			return r.unhealthy(instance, fmt.Sprintf("%s did not become healthy in %s", instance.Type, target.Group))
		}
	}
	if instance.Tags[settings.TagHealthAlarm] == "" {
		return r.goTo(stepUnmark, 0)
	}
	if left := guard.HealthWatch - r.inStep(); left > 0 {
		return r.wait(left)
	}
	health, err := r.readHealth(instance.Tags)
	if err != nil {
		return err
	}
	if health.Firing {
		return r.unhealthy(instance, fmt.Sprintf("the health alarm %q is in ALARM on %s", health.Name, instance.Type))
	}
	return r.goTo(stepUnmark, 0)
}
