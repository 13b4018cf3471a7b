package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// Run is one turn of one case, under its lease. A step reads, makes at most one change, and says what comes next.
type Run struct {
	*observe.Account
	Ctx  context.Context
	Case *casefile.Case
	Now  time.Time
	// Input is what the execution carried into this turn.
	Input casefile.StepInput

	// Facts are what the guards last read in this turn.
	Facts guard.Facts
	// guardsPassed means that every guard has passed in this turn.
	guardsPassed bool
	// failing means that a read failed in this turn, and the step carried on without it.
	failing bool
	// OnSave is committed with the case's next write.
	OnSave  []func(*ledger.Tx) error
	changer Changer
	delay   time.Duration
	// leftToPatrol ends the execution. Patrol starts another when the case is due.
	leftToPatrol bool
}

func (r *Run) save() error {
	err := r.Ledger.Save(r.Ctx, r.Case, func(tx *ledger.Tx) error {
		for _, change := range r.OnSave {
			if err := change(tx); err != nil {
				return err
			}
		}
		return nil
	})
	r.OnSave = nil
	return err
}

// UpdateRecords changes the resource's record and the fleet's along with the case.
func (r *Run) UpdateRecords(change func(*casefile.Record, *casefile.Fleet)) {
	r.OnSave = append(r.OnSave, func(tx *ledger.Tx) error { return updateRecords(tx, r.Case, change) })
}

func updateRecords(tx *ledger.Tx, c *casefile.Case, change func(*casefile.Record, *casefile.Fleet)) error {
	record, err := tx.Record(c.Resource)
	if err != nil {
		return err
	}
	fleet, err := tx.Fleet()
	if err == nil {
		change(record, fleet)
	}
	return err
}

// Wait runs the same step again later.
func (r *Run) Wait(d time.Duration) error {
	r.delay = d
	return nil
}

// GoTo moves on to another step.
func (r *Run) GoTo(step casefile.Step, after time.Duration) error {
	r.Case.Step, r.Case.StepAt, r.Case.Tries = step, r.Now, 0
	return r.Wait(after)
}

// TimeInStep is how long the case has been at its step.
func (r *Run) TimeInStep() time.Duration { return r.Now.Sub(r.Case.StepAt) }

// Note adds a line to the case's history.
func (r *Run) Note(format string, args ...any) { r.Case.Note(r.Now, fmt.Sprintf(format, args...), "") }

// EnterState changes the case's state and tells people if it is a new one.
func (r *Run) EnterState(state casefile.State, reason string) { r.EnterStateWanting(state, reason, "") }

// EnterStateWanting is EnterState where the state alone does not tell what is wanted of a person.
func (r *Run) EnterStateWanting(state casefile.State, reason string, wanted casefile.Wanted) {
	moved := r.Case.Move(r.Now, state, reason)
	if moved {
		r.NotifyWanting(wanted)
	}
}

// NotifyWanting is NotifyState where the state alone does not tell what is wanted of a person.
func (r *Run) NotifyWanting(wanted casefile.Wanted) {
	r.Case.Wanted = wanted
	r.NotifyState()
}

// NotifyState queues a notice of the case's present state.
func (r *Run) NotifyState() {
	r.Case.Outbox = append(r.Case.Outbox, notify.OfCase(r.Case))
	r.Log.InfoContext(r.Ctx, "case moved",
		"case", r.Case.ID, "resource", r.Case.Resource, "action", r.Case.Action,
		"state", r.Case.State, "reason", r.Case.Reason)
}

// RecordChange records that the resource now has a new configuration. That ends the lock and settles the budget.
func (r *Run) RecordChange(config resource.Config) {
	c := r.Case
	c.Progress.LandedAt, c.Progress.Set = r.Now, config
	var added resource.USD
	for _, target := range c.Plan.Targets() {
		if target.Config == config {
			added = target.TrueWorstUSD() - c.Plan.Before.TrueWorstUSD()
		}
	}
	if c.Action == settings.BudgetStop { // anybody may start the instance again, so its saving pays for no fix
		added = 0
	}
	undo := c.Reverses()
	r.UpdateRecords(func(record *casefile.Record, fleet *casefile.Fleet) {
		fleet.Unlock(c)
		fleet.Settle(record, c, config, r.Now)
		if c.Event != nil { // once is enough, even if somebody undoes it
			added = c.Plan.EventUSD
			record.Suppress(c.Topic, r.Now, c.Event.Until.Sub(r.Now))
		}
		if undo {
			fleet.Reserve(record, c.ID, 0)
			fleet.Revert(record, c.Follows, r.Now)
		} else {
			fleet.Reserve(record, c.ID, added)
		}
		record.Remember(casefile.Change{
			Case: c.ID, At: r.Now, Action: c.Action, Limit: c.Limit,
			Before: c.Plan.Before.Config, After: config, Undo: undo, Leaning: c.Plan.LeaningOn(config, added.Cents()),
		})
	})
}

// ReleaseLock gives back the lock and the budget of a change that was begun and not made.
func (r *Run) ReleaseLock() {
	if c := r.Case; !c.Progress.BegunAt.IsZero() && c.Progress.LandedAt.IsZero() {
		c.Progress, c.Step = casefile.Progress{}, casefile.FirstStep
		r.UpdateRecords(func(record *casefile.Record, fleet *casefile.Fleet) {
			fleet.Unlock(c)
			fleet.Reserve(record, c.ID, 0)
		})
	}
}

// UncountChange keeps a change that was called off before it touched anything from using up limits.changes_per_hour.
func (r *Run) UncountChange() {
	if p := r.Case.Progress; !p.BegunAt.IsZero() && p.OutAt.IsZero() && !p.Reconfigured {
		r.UpdateRecords(func(_ *casefile.Record, fleet *casefile.Fleet) { fleet.Uncount(p.BegunAt) })
	}
}

// HoldBack lets the lock go and tries again later. People hear of each reason once.
func (r *Run) HoldBack(reason string, retry time.Duration) error {
	told := slices.ContainsFunc(r.Case.History, func(entry casefile.Entry) bool { return entry.Text == reason })
	r.UncountChange()
	r.ReleaseLock()
	r.Case.Move(r.Now, casefile.Waiting, reason)
	if !told {
		r.NotifyState()
	}
	return r.GoTo(casefile.FirstStep, retry)
}

// Finish ends the case.
func (r *Run) Finish(state casefile.State, reason string) { r.FinishWanting(state, reason, "") }

// FinishWanting is Finish where the state alone does not tell what is wanted of a person.
func (r *Run) FinishWanting(state casefile.State, reason string, wanted casefile.Wanted) {
	if r.Case.DryRun {
		reason = "dry run: " + reason
	}
	notUndone := leftInPlace(r.Case) && state != casefile.Expired
	if notUndone {
		reason += fmt.Sprintf("; it stays as %s, and `burstguard undo %s` tries again",
			r.Case.Plan.Before.Config, r.Case.Follows)
		wanted = casefile.WantCheck
	}
	r.EnterStateWanting(state, reason, wanted)
	// A reduction that stays keeps the resource throttled. A pre-warm that stays only costs money.
	if notUndone && r.Case.Action.Lowers() {
		r.Page(casefile.PageNotPutBack, "could not be put back", reason)
	}
	r.Case.Step, r.Case.Intent = "", nil
	r.OnSave = append(r.OnSave, func(tx *ledger.Tx) error { return Close(tx, r.Case, r.Now) })
}
