package ec2change

import (
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// SubjectDrained is the subject of a page about an instance that is not registered again.
	SubjectDrained = "is out of its load balancer"
	// registerPatience is how long a refusal that may pass is tried again before somebody is paged.
	registerPatience = 5 * time.Minute
)

// PutBack registers the instance again, one target group for each turn. It does not give up.
func PutBack(r *Run, instance resource.Instance) error {
	p := &r.Case.Progress
	switch {
	case r.stoppedLate(instance):
		return r.recoverFromLateStop()
	case len(p.Drained) == 0 || instance.State == resource.Running || r.Case.Intent != nil:
		return r.RegisterNext()
	case r.fellOver(instance):
		return r.GoTo(stepAwaitRunning, runner.Poll)
	case r.TimeInStep() > runner.SettleDelay: // only a running instance can be registered
		r.NoteOutage(casefile.Trouble{Subject: SubjectDrained, Text: fmt.Sprintf(
			"burstguard took the instance out of %s, and somebody else has stopped it. "+
				"It will be registered again once it runs.",
			p.Drained[0].GroupName())})
		return r.Wait(r.retryDelay())
	}
	return r.Wait(runner.Poll)
}

// fellOver reports whether an instance that we started has stopped, and not because a person told it to.
func (r *Run) fellOver(instance resource.Instance) bool {
	ours := r.Case.Operation() == settings.Resize && !r.Case.Progress.StartedAt.IsZero()
	stopped := instance.State == resource.Stopped && instance.StateReason != stoppedByPerson
	return ours && stopped && r.TimeInStep() > runner.SettleDelay
}

// RegisterNext registers the instance with the next target group that it was drained from, or moves on if none is left.
func (r *Run) RegisterNext() error {
	id, p := r.Case.Resource, &r.Case.Progress
	if len(p.Drained) == 0 {
		return r.GoTo(StepAwaitHealth, 0)
	}
	target := p.Drained[0]
	return r.Perform(runner.Call{
		Description: "register with " + target.Group,
		Send:        func() (awserr.RequestID, error) { return r.ELB.Register(r.Ctx, id, target) },
		TookEffect: func(time.Time) (bool, error) {
			now, err := r.ELB.Target(r.Ctx, id, target)
			return err == nil && now.Registered(), nil // unread, it is sent again, which is harmless
		},
		OnSuccess: func() error {
			p.Drained, p.InService = p.Drained[1:], append(p.InService, target)
			return r.GoTo(StepPutBack, 0)
		},
		OnFailure: func(err error) error { return r.notRegistered(target, err) },
	})
}

func (r *Run) notRegistered(target resource.Target, err error) error {
	p := &r.Case.Progress
	if awserr.Classify(err) == awserr.Gone {
		r.Note("the target group %s has been deleted", target.GroupName())
		p.Drained = p.Drained[1:]
		return r.GoTo(StepPutBack, 0)
	}
	trouble := casefile.Trouble{Subject: SubjectDrained, Text: fmt.Sprintf(
		"burstguard took the instance out of %s and cannot put it back: %s. By hand: %s",
		target.GroupName(), awserr.Cause(err), runner.RegisterCommand(r.Stack.Region, r.Case.Resource, target))}
	if now, readErr := r.ELB.Target(r.Ctx, r.Case.Resource, target); readErr == nil && now.Registered() {
		r.Note("somebody else has registered the instance with %s", target.GroupName())
		p.Drained, p.InService = p.Drained[1:], append(p.InService, target)
		return r.GoTo(StepPutBack, 0)
	}
	if awserr.Classify(err) == awserr.Denied || r.TimeInStep() >= registerPatience {
		r.PageOutage(trouble)
	} else {
		r.NoteOutage(trouble)
	}
	// One group that refuses must not keep the instance out of the others.
	p.Drained, r.Case.Tries = append(p.Drained[1:], target), 0
	return r.Wait(r.retryDelay())
}
