package runner

import (
	"errors"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// StepOptimize waits for a volume's modification to finish.
	StepOptimize casefile.Step = "await-optimized"
	// StepVerify judges a change from its metrics.
	StepVerify casefile.Step = "verify"

	// FirstVerify allows for half an hour of metrics and their lag.
	FirstVerify = 40 * time.Minute
	// Metric reads cost money, so the wait between two grows from verifyAgain to verifyAtLeastEvery.
	verifyAgain        = 10 * time.Minute
	verifyAtLeastEvery = 6 * time.Hour
	// verifyPatience lets a weekly load come round once.
	verifyPatience = 8 * resource.Day
	// MetricsPatience is how long a resource that is in use may report nothing.
	MetricsPatience = 6 * time.Hour
	// nextCasePatience is how long a case for the next limit gets to open, since a stop needs an hour of trouble.
	nextCasePatience = 2 * time.Hour
	// stoppedPoll is how often a stopped instance is asked whether it runs again, which reads no metrics.
	stoppedPoll = time.Hour
)

// StartVerifying moves on from a change that has taken effect, to verifying it or to holding a pre-warm.
func (r *Run) StartVerifying(landed string) error {
	if r.Case.Reverses() {
		r.Finish(casefile.Resolved, fmt.Sprintf("undid case %s: %s", r.Case.Follows, landed))
		return nil
	}
	r.EnterState(casefile.Verifying, landed)
	if r.Case.Event != nil {
		return r.GoTo(StepHold, Poll)
	}
	// Its volumes may have been waiting for the room.
	if r.Case.Stops() && diagnose.Chained(r.Case.Limit, settings.VolumeIOPS) {
		r.lookAgain(verifyAgain)
	}
	return r.GoTo(StepVerify, FirstVerify)
}

// Verify judges the change from the metrics reported since it took full effect.
func (r *Run) Verify() error {
	c := r.Case
	o, err := r.Locate(r.Ctx, c.Resource)
	if errors.Is(err, observe.ErrGone) {
		r.Finish(casefile.Expired, "the resource was gone before the change could be verified")
		return nil
	}
	if err != nil {
		return err
	}
	if inPlace, err := r.stillInPlace(o.Config(c.Resource)); !inPlace || err != nil {
		return err
	}
	off, whileOff := !o.InUse(), min(r.verifyBackoff(), stoppedPoll)
	switch {
	case beingChanged(o.Instance):
		return r.keepVerifying("another case has taken the instance out of service", whileOff)
	case off && c.Ordered:
		r.Finish(casefile.Resolved, r.Made()+" as asked; it is not in use, so there are no metrics to check")
		return nil
	case off:
		return r.keepVerifying("it is not in use", whileOff)
	case o.StartedAt().After(c.StepAt) && r.Now.Sub(o.StartedAt()) < FirstVerify:
		return r.keepVerifying("it has only just been started", FirstVerify)
	}
	in, err := r.Diagnose(r.Ctx, o)
	if err != nil {
		return err
	}
	effect, seen := in.Family.Verify(in.Observation, c, c.StepAt)
	r.NoteApplication(o.Application(r.Settings, c.Resource), effect, c.StepAt)
	switch effect {
	case diagnose.Worked:
		r.Finish(casefile.Resolved, r.Made()+"; "+seen)
		return nil
	case diagnose.StillBound, diagnose.BoundElsewhere:
		return r.stillBound(in.Input, seen)
	case diagnose.Unproven:
		return r.keepVerifying(seen, r.verifyBackoff())
	}
	due := min(r.TimeInStep(), r.Now.Sub(o.StartedAt())) > MetricsPatience
	if due && in.Use(c.Resource).Since(r.Now.Add(-MetricsPatience)).Covered() == 0 {
		r.Finish(casefile.Ineffective, fmt.Sprintf("%s, but no metrics came in %s to show that it helped",
			r.Made(), resource.Span(MetricsPatience)))
		return nil
	}
	return r.keepVerifying("there are too few metrics", r.verifyBackoff())
}

// beingChanged reports whether a case has marked the instance for a stop. It is false where there is no instance.
func beingChanged(instance *resource.Instance) bool {
	return instance != nil && instance.Tags[settings.TagRecovering] != ""
}

// Made describes the change that the case has made.
func (r *Run) Made() string { return "changed to " + r.Case.Progress.Set.String() }

func (r *Run) verifyBackoff() time.Duration {
	return min(max(r.TimeInStep()/4, verifyAgain), verifyAtLeastEvery)
}

// stillInPlace reports whether the resource is as the case left it. If not, it has ended the case or made it wait.
func (r *Run) stillInPlace(now resource.Config) (bool, error) {
	c := r.Case
	// The fleet is read first, so that a change which lands meanwhile shows either in its lock or in the record.
	fleet, err := r.Ledger.Fleet(r.Ctx)
	if err != nil {
		return false, err
	}
	record, err := r.Ledger.Record(r.Ctx, c.Resource)
	if err != nil {
		return false, err
	}
	later := record.LastChange()
	replaced := later.Case != c.ID && later.Case != ""
	_, changing := fleet.Locks[c.Subject]
	switch {
	case replaced && FellShort(c, later):
		reason := fmt.Sprintf("%s, but case %s has since had to change it again, for %s",
			r.Made(), later.Case, later.Limit)
		r.FinishWanting(casefile.Ineffective, reason, casefile.WantNothing)
	case replaced:
		r.Finish(casefile.Expired, fmt.Sprintf("%s, but case %s changed it again before that could be verified",
			r.Made(), later.Case))
	case now.Keeps(c.Progress.Set):
		return true, nil
	case changing:
		return false, r.keepVerifying("another case is changing it", verifyAgain)
	default:
		r.Finish(casefile.Ineffective, fmt.Sprintf("%s, but it is now %s: somebody else has changed it", r.Made(), now))
	}
	return false, nil
}

// FellShort reports whether a later change answers trouble that the case should have ended, or brought on.
func FellShort(c *casefile.Case, later casefile.Change) bool {
	if later.Undo || later.Action.Lowers() || later.Limit == "" || later.Limit == settings.CPUSurplus {
		return false
	}
	return c.Action.Lowers() || diagnose.Chained(c.Limit, later.Limit)
}

// stillBound handles a load that a limit still holds back. That is a failure for a service, unless the limit is another
// resource's and is being seen to. A batch job fills any ceiling, so it is judged by its run time.
func (r *Run) stillBound(in plan.Input, seen string) error {
	c := r.Case
	if c.Action.Lowers() && !c.Stops() { // after a stop, the cure for the limit may be online
		reason := r.Made() + "; " + seen + ", so it is being put back"
		r.TakeBack(casefile.Ineffective, reason, plan.Undo(c.Plan, c.Progress.Set))
		return nil
	}
	if in.Standalone != nil { // no other resource carries its load
		r.Finish(casefile.Ineffective, r.Made()+"; "+seen)
		return nil
	}
	holder := diagnose.Holder(in.Observation, c, c.StepAt)
	runs, batch := plan.RunsSince(in, holder, c.StepAt)
	inTime := batch && runs.Longest <= runs.Tolerated
	next := in.Record(holder.Resource)
	beingFixed := len(next.Open) > 0 || min(r.TimeInStep(), r.Now.Sub(next.LastChange().At)) < nextCasePatience
	switch {
	case inTime && runs.Whole:
		r.Finish(casefile.Resolved, fmt.Sprintf("%s; %s; a run took %s of the tolerated %s",
			r.Made(), seen, resource.Span(runs.Longest), resource.Span(runs.Tolerated)))
	case inTime:
		return r.keepVerifying("no whole run of the job has been seen", r.verifyBackoff())
	case holder.Resource != c.Resource && beingFixed && r.TimeInStep() < verifyPatience:
		lacking := fmt.Sprintf("the %s limit on %s now holds the load back", holder.Limit, holder.Resource)
		return r.keepVerifying(lacking, r.verifyBackoff())
	default:
		r.Finish(casefile.Ineffective, r.Made()+"; "+seen)
	}
	return nil
}

// keepVerifying waits for evidence, and ends the case without a verdict if none has come in time.
func (r *Run) keepVerifying(lacking string, wait time.Duration) error {
	c := r.Case
	if r.TimeInStep() >= verifyPatience {
		r.Finish(casefile.Expired, fmt.Sprintf("%s, and it stays so, but %s have not shown whether that helps: %s",
			r.Made(), resource.Span(verifyPatience), lacking))
		return nil
	}
	c.Move(r.Now, casefile.Verifying, r.Made()+"; not verified yet, because "+lacking)
	r.freeAction()
	return r.Wait(min(wait, max(verifyPatience-r.TimeInStep(), verifyAgain)))
}

// freeAction lets another case for the same action open, since verifying may take days.
func (r *Run) freeAction() {
	c := r.Case
	r.OnSave = append(r.OnSave, func(tx *ledger.Tx) error {
		record, err := tx.Record(c.Resource)
		if err != nil || record.Open[c.Action] != c.ID {
			return err
		}
		record.RemoveOpen(c)
		watch, err := tx.Watch(c.Subject)
		if err != nil {
			return err
		}
		watch.LookBy(r.Now) // for the next limit
		if !c.Action.Lowers() {
			watch.ReviewAt = time.Time{} // the weekly review may be further off than step_down_after
		}
		return nil
	})
}

// lookAgain has patrol look at the case's instance and volumes soon.
func (r *Run) lookAgain(after time.Duration) {
	r.OnSave = append(r.OnSave, func(tx *ledger.Tx) error {
		watch, err := tx.Watch(r.Case.Subject)
		if err == nil {
			watch.LookBy(r.Now.Add(after))
		}
		return err
	})
}

// TakeBack ends the case and opens its opposite, which patrol starts. Consent to a change covers the way back.
func (r *Run) TakeBack(state casefile.State, reason string, p casefile.Plan) {
	c := r.Case
	r.FinishWanting(state, reason, casefile.WantNothing)
	r.OnSave = append(r.OnSave, func(tx *ledger.Tx) error {
		back := c.Opposite(casefile.FromReturn, p, r.Stack.Name, r.Now)
		_, err := Open(r.Account, tx, back)
		return err
	})
}
