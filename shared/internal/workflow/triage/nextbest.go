package triage

import (
	"context"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// roomAfterRefusal says what the budget has room for, if it has refused a case's fix and still would. Otherwise it
// returns nil, as it does while room is being made for that fix, and while the next best waits for room to ask.
func (t Triage) roomAfterRefusal(ctx context.Context, best *casefile.Case) (fits plan.Fits, err error) {
	if best.Operation() == casefile.Advise {
		return nil, nil
	}
	facts := guard.Facts{Now: t.Now(), Settings: t.Settings}
	var refused bool
	err = t.Ledger.View(ctx, func(tx *ledger.Tx) error {
		watch, err := tx.Watch(best.Subject)
		if err != nil {
			return err
		}
		refusal := watch.Refusal(best.Resource, best.Topic)
		refused = refusal != nil && refusal.Quota == "" && refusal.RetryAt.IsZero() && !refusal.NextBest.Asks()
		if !refused {
			return nil
		}
		if facts.Record, err = tx.Record(best.Resource); err != nil {
			return err
		}
		facts.Fleet, err = tx.Fleet()
		return err
	})
	if err != nil || !refused {
		return nil, err
	}
	affordable := facts.Affords()
	claimed := t.Now().Before(facts.Fleet.Claims.Of(best.Resource, best.Action).Until)
	if claimed || affordable(best) {
		return nil, nil
	}
	members := resource.USD(max(best.Plan.Members, 1))
	trial := &casefile.Case{Resource: best.Resource} // reused, since a case is large and every type is tried
	return plan.Ascending(func(before, after casefile.Option) bool {
		trial.Plan.Before, trial.Plan.After = before.Times(members), after.Times(members)
		return affordable(trial)
	}), nil
}

// openNextBest opens the case for a cheaper fix than one that the budget has refused. That one still waits for room.
// It returns when to look again, if a cheaper fix fits and it is not yet time for it.
func (t Triage) openNextBest(
	ctx context.Context, in observe.Examined, reading diagnose.Reading, best *casefile.Case,
) (again time.Duration, err error) {
	member := in.Instance != nil && in.Instance.Group() != ""
	if member && best.Resource == in.Subject { // only a stop would do, so its group gets the cheaper fix
		return 0, nil
	}
	if in.Fits, err = t.roomAfterRefusal(ctx, best); in.Fits == nil || err != nil {
		return 0, err
	}
	if err := in.LoadPricing(ctx); err != nil { // a new type may need more to be read than first aid did
		return 0, err
	}
	result := in.Plan(reading)
	p, found := plan.NextBest(result, in.Fits, best.Plan)
	if !found {
		return result.Again, nil
	}
	c := newCase(in, reading.Resource, reading.Finding, p, best.Origin)
	return 0, t.open(ctx, c, in.Tags(c.Resource))
}

// openNextBestOfGroup is openNextBest for a group's template.
func (t Triage) openNextBestOfGroup(
	ctx context.Context, in observe.Examined, reading diagnose.Reading, best *casefile.Case, group resource.Group,
) error {
	fits, err := t.roomAfterRefusal(ctx, best)
	if fits == nil || err != nil {
		return err
	}
	if !plan.NeedsStop(reading) && reading.Resource == in.Subject { // a new type has to carry every member's load
		if due, err := t.watchGroup(ctx, group.ID, reading, true); !due || err != nil {
			return err
		}
		if err := t.asGroup(ctx, &in, group, diagnose.HistorySpan); err != nil {
			return err
		}
	}
	in.Fits = fits
	p, found := plan.NextBest(in.Plan(reading), fits, best.Plan)
	if !found {
		return nil
	}
	c, differs := t.groupCase(in, newCase(in, reading.Resource, reading.Finding, p, best.Origin), group)
	if !differs || c.Operation() == casefile.Advise {
		return nil
	}
	return t.openOnGroup(ctx, c, group)
}
