// Package efschange has the steps that change a file system's throughput.
package efschange

import (
	"errors"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/family/efs"
	"github.com/burstguard/burstguard/shared/internal/family/efs/efsapi"
	"github.com/burstguard/burstguard/shared/internal/family/efs/efsread"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	stepAwaitUpdate = runner.StepOptimize
	// Somebody else's lock ends at a time that EFS does not tell, so the change is tried every lockRetry.
	lockRetry    = time.Hour
	lockPatience = efs.LockLasts + 2*lockRetry
	lockedReason = "EFS refuses the change until 24 hours after the last one, so it is tried every hour"
)

type run struct {
	*runner.Run
	EFS *efsread.Reader
}

// Operations are the changes that the file-system function makes.
func Operations() runner.Operations[*run] {
	return runner.Operations[*run]{settings.ModifyFileSystem: {
		casefile.FirstStep: update, stepAwaitUpdate: awaitUpdate, runner.StepVerify: (*run).Verify,
	}}
}

// NewHandler returns the file-system function.
func NewHandler(a *observe.Account) handler.Handler {
	reader := efsread.New(a)
	a.Families = append(a.Families, reader)
	script := rehearsal.Standalone(efsread.New, "EFS", "elasticfilesystem:UpdateFileSystem")
	return rehearsal.Handler(a, script, runner.Runner[*run]{
		Account:    a,
		Operations: Operations(),
		NewChanger: func(r *runner.Run) *run { return &run{r, reader} },
	}.Handle)
}

// ReadFacts implements runner.Changer.
func (r *run) ReadFacts(facts *guard.Facts) error {
	f, err := r.EFS.Read(r.Ctx, r.Case.Resource)
	facts.Tags, facts.Config, facts.Resource = f.Tags(), f.Config(), f
	return err
}

// update lands as soon as EFS accepts it, which is also when the 24 hours begin.
func update(r *run) error {
	id, target := r.Case.Resource, r.Case.Plan.After.Config
	return r.Perform(runner.Call{
		Description: "change the file system to " + target.String(),
		Before:      r.GuardsPass,
		Send:        func() (awserr.RequestID, error) { return r.EFS.Update(r.Ctx, id, target.FileSystem) },
		TookEffect:  r.tookEffect,
		OnSuccess: func() error {
			r.RecordChange(target)
			if r.Case.Origin == casefile.FromBudget {
				r.UpdateRecords(func(record *casefile.Record, _ *casefile.Fleet) {
					record.TakenBackAt, record.TakenBackUSD = r.Now, r.Case.Plan.Before.MonthlyUSD
				})
			}
			r.EnterState(casefile.Verifying, "AWS is changing the file system to "+target.String())
			return r.GoTo(stepAwaitUpdate, runner.SettleDelay)
		},
		OnFailure: r.refused,
	})
}

func (r *run) tookEffect(time.Time) (bool, error) {
	f, exists, err := r.EFS.FileSystem(r.Ctx, r.Case.Resource)
	switch {
	case err != nil || !exists:
		return false, err
	case f.Config() == r.Case.Plan.After.Config:
		return true, nil
	case f.State == efs.Updating:
		return false, errors.New("the file system is updating, and does not yet show whose change that is")
	}
	return false, nil
}

// refused waits out a lock that we did not know of. That is no failure, and does not count towards the breaker.
func (r *run) refused(err error) error {
	if !efsapi.Locked(err) {
		return r.RefusedByAWS(err)
	}
	history := r.Case.History
	first := slices.IndexFunc(history, func(entry casefile.Entry) bool { return entry.Text == lockedReason })
	if first >= 0 && r.Now.Sub(history[first].At) >= lockPatience {
		r.Finish(casefile.Failed, "AWS has refused the change for over a day: "+awserr.Cause(err))
		return nil
	}
	return r.HoldBack(lockedReason, lockRetry)
}

// awaitUpdate also waits for the new values, since a read just after the call may still show the old.
func awaitUpdate(r *run) error {
	f, err := r.EFS.Read(r.Ctx, r.Case.Resource)
	switch {
	case errors.Is(err, observe.ErrGone):
		r.Finish(casefile.Expired, "the file system was deleted before the change could be verified")
		return nil
	case err != nil:
		return err
	case f.State == efs.Updating && r.TimeInStep() < efs.LockLasts:
		return r.Wait(min(max(r.TimeInStep()/4, runner.SettleDelay), runner.LongestWait))
	case f.Config() != r.Case.Progress.Set && r.TimeInStep() < runner.LongestWait:
		return r.Wait(runner.SettleDelay)
	case r.Case.Origin == casefile.FromBudget: // it is not expected to carry the load
		r.Finish(casefile.Resolved, "the file system is back on "+f.Spec.String()+", to keep within the limits")
		return nil
	}
	return r.StartVerifying("the file system now has " + f.Spec.String())
}
