package evacuate

import (
	"context"
	"errors"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/family/ec2/ec2change"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/settings"
)

// putBackWithoutCase follows a turn that failed. It keeps the execution alive, and once the instance has waited long
// enough to be taken, registers it again. If that fails too it pages, since patrol may know nothing of the drain.
func (r Runner) putBackWithoutCase(
	ctx context.Context, turn casefile.StepInput, cause error,
) (casefile.StepInput, error) {
	r.Log.ErrorContext(ctx, "a step failed while its instance is drained", "case", turn.Case, "error", cause)
	drained, now := *turn.Drained, r.Now()
	c, err := r.Ledger.Case(ctx, turn.Case)
	caseRuns := err == nil && !runner.Stalled(c, now)
	if caseRuns || now.Sub(drained.Since) < drainedPatience {
		return runner.After(turn, runner.SettleDelay), nil
	}
	if found, err := r.EC2.Instances(ctx, drained.Instance); err == nil && (len(found) == 0 || found[0].State.Gone()) {
		return r.endDrain(ctx, turn, "EC2 has taken the instance", cause)
	}
	var failed error
	byHand := runner.WayBack{Region: r.Stack.Region}
	for _, target := range drained.Targets {
		if now, err := r.ELB.Target(ctx, drained.Instance, target); err == nil && now.Registered() {
			continue
		}
		if _, err := r.ELB.Register(ctx, drained.Instance, target); err != nil {
			failed, byHand.Drained = errors.Join(failed, err), append(byHand.Drained, target)
		}
	}
	if failed == nil {
		return r.endDrain(ctx, turn, "it is back in its target groups", cause)
	}
	if now.Sub(drained.PagedAt) >= casefile.RepeatPage {
		trouble := casefile.Trouble{
			Subject: ec2change.SubjectDrained,
			Text:    "burstguard drained it on a rebalance notice, and cannot put it back: " + awserr.Cause(failed),
		}
		page := runner.OutagePage(drained.Instance, turn.Case, trouble, now.Sub(drained.Since), byHand)
		if err := r.Notify(ctx, page); err == nil {
			drained.PagedAt = now
		}
	}
	turn.Drained = &drained
	return runner.After(turn, runner.LongestWait/3), nil
}

// endDrain leaves the case to patrol, which wakes it once the ledger works again.
func (r Runner) endDrain(
	ctx context.Context, turn casefile.StepInput, how string, cause error,
) (casefile.StepInput, error) {
	r.Log.WarnContext(ctx, "ended a drain without its case", "case", turn.Case, "how", how, "error", cause)
	if turn.Drained.PagedAt.IsZero() {
		return runner.Done(turn), nil
	}
	id := turn.Drained.Instance
	return runner.Done(turn), r.Notify(ctx, notify.AllClear(casefile.OutageKey(id), id, "", how))
}

// StepFailed turns a rebalance whose reads keep failing to putting its instance back, which needs none.
func (r *run) StepFailed(cause error) bool {
	c := r.Case
	overdue := !c.OutSince().IsZero() && r.Now.Sub(c.OutSince()) >= drainedPatience
	if c.Action != settings.Evacuate || c.Step == ec2change.StepPutBack || !overdue {
		return false
	}
	return r.callOff(awserr.Failed(cause)) == nil
}

// callOff gives a rebalance up. Once a drain has been tried, the instance is registered with all its target groups,
// which is harmless where it never left.
func (r *run) callOff(because string) error {
	c, p := r.Case, &r.Case.Progress
	setback := "the rest was called off, because " + because
	if c.OutSince().IsZero() {
		return r.skip(setback, stepAwaitFate)
	}
	c.Intent, p.Drained, p.InService = nil, slices.Concat(p.Drained, p.InService), nil
	return r.skip(setback, ec2change.StepPutBack)
}
