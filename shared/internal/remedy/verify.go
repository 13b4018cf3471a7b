package remedy

import (
	"errors"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/diagnose"
	"github.com/burstguard/burstguard/shared/internal/ledger"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/plan"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

const (
	stepVerify casefile.Step = "verify"

	// firstVerify allows for half an hour of metrics and their lag.
	firstVerify    = 40 * time.Minute
	verifyAgain    = 10 * time.Minute
	verifyPatience = 6 * time.Hour
)

func (r *run) startVerifying(landed string) error {
	if r.c.Reverses() {
		r.finish(casefile.Resolved, fmt.Sprintf("undid case %s: %s", r.c.Follows, landed))
		return nil
	}
	if r.enter(casefile.Verifying, landed); r.c.Event != nil {
		return r.goTo(stepHold, poll)
	}
	return r.goTo(stepVerify, firstVerify)
}

// config reads how the instance is set up now. One that is gone has the zero Config.
func (r *run) config() (resource.Config, error) {
	instance, _, err := r.instance()
	if errors.Is(err, observe.ErrGone) {
		return resource.Config{}, nil
	}
	return instance.Config(), err
}

// verify judges the fix from the metrics reported since it took full effect.
func verify(r *run) error {
	c := r.c
	in, err := r.Examine(r.ctx, c.Resource)
	if errors.Is(err, observe.ErrGone) {
		r.finish(casefile.Expired, "the resource was gone before the change could be verified")
		return nil
	}
	if err != nil {
		return err
	}
	made, now := "changed to "+c.Progress.Set.String(), in.Config(c.Resource)
	if later := in.Record(c.Resource).LastChange(); later.Case != c.ID && later.Case != "" {
		r.finish(casefile.Resolved, fmt.Sprintf("%s; case %s has changed it again since", made, later.Case))
		return nil
	}
	if resizing := c.Resource.Kind() == resource.KindInstance && len(in.Record(c.Resource).Open) > 1; now != c.Progress.Set && (c.Stops() || !resizing) {
		r.finish(casefile.Ineffective, fmt.Sprintf("%s, but it is now %s: somebody else has changed it", made, now))
		return nil
	}
	silent := in.Instance == nil || in.Instance.State == resource.Stopped
	switch effect, seen := diagnose.Verify(in.Observation, c, c.StepAt); {
	case effect == diagnose.Worked:
		r.finish(casefile.Resolved, made+"; "+seen)
	case effect == diagnose.StillBound && c.Action.Lowers() && !c.Stops(): // after a stop, the cure for the limit may be online
		r.takeBack(casefile.Ineffective, made+"; "+seen+", so it is being put back", plan.Undo(c.Plan, c.Progress.Set))
	case effect == diagnose.StillBound:
		return r.stillBound(in, made+"; "+seen)
	case silent && c.Ordered:
		r.finish(casefile.Resolved, made+" as asked; it is not in use, so there are no metrics to check")
	case r.inStep() > verifyPatience:
		r.finish(casefile.Ineffective, fmt.Sprintf("%s, but no metrics came in %s to show that it helped", made, resource.Span(verifyPatience)))
	default:
		return r.wait(max(verifyAgain, r.inStep()/4))
	}
	return nil
}

// stillBound is a failure for a service. A batch job fills any ceiling, so it is judged by its run time.
func (r *run) stillBound(in plan.Input, seen string) error {
	reading, _ := in.Diagnosis.Of(r.c.Resource, r.c.Limit)
	if took, tolerated, batch := plan.RunTime(in, reading); batch && took <= tolerated {
		if reading.Pressed && r.inStep() < tolerated {
			return r.wait(firstVerify)
		}
		r.finish(casefile.Resolved, fmt.Sprintf("%s; a run took %s of the tolerated %s", seen, resource.Span(took), resource.Span(tolerated)))
		return nil
	}
	r.finish(casefile.Ineffective, seen)
	return nil
}

// takeBack ends the case and opens its opposite, which patrol starts. Consent to a change covers the way back.
func (r *run) takeBack(state casefile.State, reason string, p casefile.Plan) {
	c := r.c
	r.finish(state, reason)
	r.also = append(r.also, func(tx *ledger.Tx) error {
		back := c.Opposite(casefile.FromReturn, p, r.Stack.Name, r.now)
		_, err := Open(r.Account, tx, back)
		return err
	})
}
