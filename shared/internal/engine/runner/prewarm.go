package runner

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// StepHold keeps a pre-warm in place.
	StepHold casefile.Step = "hold"

	// tailPatience is how long an event's load may outlast it before the pre-warm becomes an ordinary fix.
	tailPatience = resource.Day
)

// Hold keeps a pre-warm in place until its event and that event's load are both over.
func (r *Run) Hold() error {
	if err := r.Prolong(); err != nil {
		return err
	}
	c := r.Case
	if left := c.Event.Until.Sub(r.Now); left > 0 {
		return r.Wait(min(left, ReviewEvery))
	}
	in, err := r.Examine(r.Ctx, c.Resource)
	switch {
	case errors.Is(err, observe.ErrGone):
		r.Finish(casefile.Expired, "the resource was gone before it could be put back")
	case err != nil:
		return err
	case beingChanged(in.Instance) && r.Now.Sub(c.Event.Until) < tailPatience:
		c.Move(r.Now, casefile.Verifying, "the event is over, but another case has taken the instance out of service")
		return r.Wait(verifyAgain)
		// A later fix builds on it. If a person made the change, the next look at the resource frees its budget.
	case in.Config(c.Resource) != c.Progress.Set:
		r.keepAsFix()
		r.Finish(casefile.Resolved, fmt.Sprintf("the event is over; it has since become %s, which is left as it is",
			in.Config(c.Resource)))
	case plan.LoadFits(in.Input, c.Resource, c.Plan.Before.Config):
		reason := "the event is over, so it goes back to " + c.Plan.Before.Config.String()
		r.TakeBack(casefile.Resolved, reason, plan.Undo(c.Plan, c.Progress.Set))
	case r.Now.Sub(c.Event.Until) < tailPatience:
		c.Move(r.Now, casefile.Verifying,
			"the event is over, but the load is still too much for "+c.Plan.Before.Config.String())
		return r.Wait(FirstVerify)
	default:
		monthly := r.keepAsFix()
		r.Finish(casefile.Resolved, fmt.Sprintf(
			"the load has outlasted the event by %s, so %s stays as a fix, "+
				"at up to %s a month, until it can be stepped down",
			resource.Span(tailPatience), c.Progress.Set, monthly.Cents()))
	}
	return nil
}

// EventTopic is the topic of an event that the settings name.
func EventTopic(s *settings.Settings, event settings.Event) string {
	return fmt.Sprintf("%s of %s in %s", settings.PreWarm, event, s.Mode)
}

// Prolong carries a pre-warm on into an event that continues its own, since putting it back and making it again would
// be a dip in the middle of the peak. One that the budget has no room for is left to a case of its own to refuse.
func (r *Run) Prolong() error {
	c := r.Case
	i := slices.IndexFunc(r.Settings.Prewarm, func(next settings.Event) bool { return plan.Continues(*c.Event, next) })
	if i < 0 || r.Now.Before(c.Event.Until) || !c.ModeUnder(r.Settings.TermsFor(c.Tags)).Changes() {
		return nil
	}
	fleet, err := r.Ledger.Fleet(r.Ctx)
	if err != nil {
		return err
	}
	record, err := r.Ledger.Record(r.Ctx, c.Resource)
	if err != nil {
		return err
	}
	next, longer, limits := r.Settings.Prewarm[i], *c.Event, r.Settings.Limits
	longer.Until = next.Until
	cost := plan.EventUSD(c.Plan, longer)
	hold, _ := fleet.BudgetHold(r.Now)
	left := fleet.LeftUSD(r.Settings, record.Funding, r.Now)
	if hold != nil || cost > resource.USD(limits.PerChangeUSD) || cost-c.Plan.EventUSD > left {
		return nil
	}
	c.Event, c.Plan.EventUSD = &longer, cost
	c.Move(r.Now, casefile.Verifying, fmt.Sprintf(
		"the settings carry the event on until %s, which comes to at most %s",
		next.Until.UTC().Format(time.RFC3339), cost))
	r.NotifyState()
	r.UpdateRecords(func(record *casefile.Record, fleet *casefile.Fleet) {
		fleet.Reserve(record, c.ID, cost)
		record.Suppress(EventTopic(r.Settings, next), r.Now, next.Until.Sub(r.Now))
	})
	return nil
}

// keepAsFix reserves a month of the pre-warm's cost in the budget, in place of the event's cost.
func (r *Run) keepAsFix() resource.USD {
	monthly := r.Case.Plan.After.TrueWorstUSD() - r.Case.Plan.Before.TrueWorstUSD()
	r.UpdateRecords(func(record *casefile.Record, fleet *casefile.Fleet) { fleet.Reserve(record, r.Case.ID, monthly) })
	return monthly
}

// leftInPlace reports whether a case that has ended was to put a change back, and has not.
func leftInPlace(c *casefile.Case) bool {
	return c.Origin == casefile.FromReturn && c.Progress.LandedAt.IsZero()
}

// settlePrewarm makes an ordinary fix of a pre-warm that was not put back. Nothing would ever step down a group's
// minimum or free its share, so that becomes its owner's.
func settlePrewarm(back *casefile.Case, record *casefile.Record, fleet *casefile.Fleet) {
	var monthly resource.USD
	if back.Operation() != casefile.SetMinimum {
		monthly = -back.Plan.AddedUSD()
	}
	if _, held := record.Reserved[back.Follows]; held {
		fleet.Reserve(record, back.Follows, monthly)
	}
}
