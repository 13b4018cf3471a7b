package ec2change

import (
	"errors"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// recoverable gives a step of a resize a fresh read. If EC2 will not describe the instance, recovery goes on without.
func recoverable(step func(*Run, resource.Instance) error) func(*Run) error {
	return func(r *Run) error {
		instance, err := r.ListedInstance()
		switch {
		case errors.Is(err, observe.ErrGone):
			r.Finish(casefile.Failed, "the instance was terminated during the change")
			return nil
		case err != nil:
			return r.retryRead(err, r.recoverUnseen)
		}
		return step(r, instance)
	}
}

// retryRead has the step run again after a failed read, and calls giveUp once reads have failed for too long.
func (r *Run) retryRead(err error, giveUp func(error) error) error {
	retry := r.KeepRetrying(err)
	if retry {
		return r.Wait(2 * runner.Poll)
	}
	return giveUp(err)
}

// ListedInstance needs only DescribeInstances. If the other reads fail, the credit mode is the one last set.
func (r *Run) ListedInstance() (resource.Instance, error) {
	instance, _, err := r.ReadInstance()
	if err == nil || errors.Is(err, observe.ErrGone) {
		return instance, err
	}
	found, listErr := r.EC2.Instances(r.Ctx, r.Case.Resource)
	if listErr != nil || len(found) == 0 || found[0].State.Gone() {
		return instance, err
	}
	instance = found[0]
	if set := r.Case.Progress.Set; instance.Type == set.Type {
		instance.CreditMode = set.CreditMode
	}
	return instance, nil
}

// recoverUnseen makes only the calls that are harmless whatever state the instance is in: a start, a registration,
// and the settings of a rollback, which EC2 refuses unless the instance is stopped.
func (r *Run) recoverUnseen(cause error) error {
	c, p := r.Case, &r.Case.Progress
	switch c.Step {
	case stepRehearse, StepDrain, stepStop:
		return r.withdrawUnseen(cause)
	case stepAwaitStopped, stepConfigure:
		if r.undoesFailedStart() {
			return r.restoreUnseen()
		}
		if c.Intent != nil || p.Set != r.target() {
			r.goBack(awserr.Failed(cause))
		}
		c.Intent = nil
		return r.GoTo(stepStart, 0)
	case stepStart:
		if p.WasRunning {
			return r.startUnseen()
		}
	case stepAwaitRunning, stepChecks:
		p.Unchecked = true
		return r.GoTo(StepPutBack, 0)
	case StepPutBack:
		return r.RegisterNext()
	}
	if c.OutSince().IsZero() {
		return cause // the instance is in service, so the ordinary deadline applies
	}
	r.PageOutage(casefile.Trouble{
		Subject: runner.SubjectStuck,
		Text:    "burstguard cannot see whether the instance is back in service, because " + awserr.Failed(cause),
	})
	return r.Wait(r.retryDelay())
}

// withdrawUnseen assumes that a call with no known result took effect, since undoing it is harmless if it did not.
func (r *Run) withdrawUnseen(cause error) error {
	c, p := r.Case, &r.Case.Progress
	pending := c.Intent != nil
	c.Intent = nil
	switch {
	case pending && c.Step == stepStop:
		return r.stopped()
	case pending && len(p.InService) > 0:
		p.InService, p.Drained = p.InService[1:], append(p.Drained, p.InService[0])
	}
	if r.goingBack() { // it is unhealthy, and the rollback starts again once it can be seen
		p.Unchecked = true
		return r.GoTo(StepPutBack, 0)
	}
	return r.withdrawUnread(cause)
}

// restoreUnseen sends a setting again if its reply was lost, which is harmless.
func (r *Run) restoreUnseen() error {
	if r.Case.Step != stepConfigure {
		return r.GoTo(stepConfigure, 0)
	}
	return r.applyNextSetting(resource.Instance{ID: r.Case.Resource}, func(setting) bool { return false })
}

func (r *Run) startUnseen() error {
	return r.Perform(runner.Call{
		Description: callStart,
		Send:        func() (awserr.RequestID, error) { return r.EC2.Start(r.Ctx, r.Case.Resource) },
		TookEffect:  func(time.Time) (bool, error) { return false, nil },
		OnSuccess: func() error {
			r.Case.Progress.StartedAt = r.Now
			return r.GoTo(stepAwaitRunning, bootAllowance)
		},
		OnFailure: func(err error) error {
			if awserr.Classify(err) != awserr.WrongState { // that one is an instance that is still stopping
				r.pageWillNotStart(r.Case.Progress.Set, awserr.Cause(err))
			}
			r.Case.Tries = 0
			return r.Wait(r.retryDelay())
		},
	})
}

// bootAllowance stands in for the status checks where they cannot be read.
const bootAllowance = 5 * time.Minute

// statePoll is how often an instance is read while it stops or starts.
func (r *Run) statePoll() time.Duration {
	return max(runner.Poll, min(r.TimeInStep()/10, 5*time.Minute))
}

// retryDelay grows with the outage, from half a minute to ten.
func (r *Run) retryDelay() time.Duration {
	return min(max(r.Now.Sub(r.Case.OutSince())/10, 2*runner.Poll), 10*time.Minute)
}
