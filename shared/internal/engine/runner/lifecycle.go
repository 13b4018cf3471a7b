package runner

import (
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// quiet is how long a conclusion stands before the same topic may open another case.
var quiet = map[casefile.State]time.Duration{
	casefile.Advised:    7 * resource.Day,
	casefile.Rejected:   7 * resource.Day,
	casefile.Refused:    7 * resource.Day,
	casefile.RolledBack: resource.Day,
	casefile.Failed:     resource.Day,
	casefile.Expired:    15 * time.Minute,
}

const (
	// retryOnline is sooner, since a failed change that stopped nothing did no harm.
	retryOnline = time.Hour
	// remindOfSaving is later, since nothing is suffering.
	remindOfSaving = 30 * resource.Day
)

// Open adds a case to the ledger, unless one for the same action is open or its topic was concluded lately.
// It returns what stood in the way. Start the case once the transaction is committed.
func Open(a *observe.Account, tx *ledger.Tx, c *casefile.Case) (obstacle string, err error) {
	now := a.Now()
	record, err := tx.Record(c.Resource)
	if err != nil {
		return "", err
	}
	changes := !c.DryRun && c.Operation() != casefile.Advise
	if open, busy := record.Open[c.Action]; busy && changes {
		return fmt.Sprintf("case %s is already open for %s", open, c.Action), nil
	}
	if now.Before(record.SuppressedUntil[c.Topic]) {
		return "the same conclusion was reached lately", nil
	}
	record.Cases++
	a.Label(c, record)
	c.Format, c.ID, c.OpenedAt = casefile.Format, casefile.NewID(c.Resource, record.Cases, now), now
	c.Settings, c.Build = a.SettingsHash(), a.Version
	c.Step, c.StepAt, c.Attempt, c.DueAt = casefile.FirstStep, now, 1, now.Add(wakeMargin)
	c.State, c.History, c.Revision = "", nil, 0
	c.Move(now, casefile.Waiting, "opened: "+c.Plan.Summary)
	if changes {
		record.AddOpen(c)
	} else {
		record.Suppress(c.Topic, now, quiet[casefile.Advised])
	}
	if changes && c.Claims() && c.ModeUnder(a.Settings.TermsFor(c.Tags)).Changes() {
		fleet, err := tx.Fleet()
		if err != nil {
			return "", err
		}
		fleet.PlanMove(c)
	}
	record.NoteLatest(c)
	tx.Create(c)
	return "", nil
}

func quietAfter(c *casefile.Case, now time.Time) time.Duration {
	span := quiet[c.State]
	settled := span == quiet[casefile.Advised]
	switch {
	case (c.State == casefile.Failed || c.State == casefile.RolledBack) && c.Progress.DownAt.IsZero() && !c.Stops():
		return retryOnline
	case c.Action == settings.BudgetStop && c.State != casefile.Expired: // whoever starts it again wants it running
		return casefile.MonthEnd(now).Sub(now)
	case settled && c.Action.Lowers():
		return remindOfSaving
	case settled && c.Event != nil:
		return max(span, c.Event.Until.Sub(now))
	}
	return span
}

// Close does the bookkeeping for a case that has reached a final state.
func Close(tx *ledger.Tx, c *casefile.Case, now time.Time) error {
	err := updateRecords(tx, c, func(record *casefile.Record, fleet *casefile.Fleet) {
		fleet.Unlock(c)
		fleet.DropMove(c)
		fleet.EndAwaitStart(c)
		if record.Open[c.Action] == c.ID {
			fleet.Claims = fleet.Claims.Without(c.Resource, c.Action)
		}
		record.RemoveOpen(c)
		if c.Progress.LandedAt.IsZero() {
			fleet.Reserve(record, c.ID, 0)
		}
		if c.Action == settings.PreWarm && leftInPlace(c) {
			settlePrewarm(c, record, fleet)
		}
		record.Suppress(c.Topic, now, quietAfter(c, now))
		countOutcome(c, record, fleet, now)
	})
	if err != nil || c.DryRun || c.State == casefile.Advised {
		return err
	}
	// Look for the next limit, or try again, as soon as that can lead anywhere.
	watch, err := tx.Watch(c.Subject)
	if err != nil {
		return err
	}
	record, err := tx.Record(c.Resource)
	if err != nil {
		return err
	}
	// The weekly review may be further off than step_down_after.
	if !c.Progress.LandedAt.IsZero() && !c.Action.Lowers() {
		watch.ReviewAt = time.Time{}
	}
	next := now
	if until := record.SuppressedUntil[c.Topic]; until.After(now) {
		next = until
	}
	if next.Before(watch.LookAt) {
		watch.LookAt = next
	}
	return nil
}

// countOutcome sets aside a change that keeps failing on one resource, and trips the breaker if several fail.
func countOutcome(c *casefile.Case, record *casefile.Record, fleet *casefile.Fleet, now time.Time) {
	p := c.Progress
	if c.State == casefile.Resolved || c.State == casefile.Ineffective {
		record.CountSuccess(c)
	}
	// A failed deletion harms nothing, and one full quota can fail every deletion of a sweep, so they are not counted.
	if (c.State != casefile.Failed && c.State != casefile.RolledBack) || c.Action == settings.Delete {
		return
	}
	if !p.Blameless {
		record.CountFailure(c, now)
	}
	if c.Stops() && p.OutAt.IsZero() && p.DownAt.IsZero() { // a stop given up with no downtime harmed nothing
		return
	}
	failures := fleet.CountFailure(c.Subject, now, guard.BreakerSpan)
	if failures >= guard.BreakerFailures && fleet.Tripped == nil {
		fleet.Tripped = &casefile.Halt{At: now, Reason: fmt.Sprintf(
			"changes to %d resources (%s) failed or were rolled back within %s, the last to %s in case %s: %s",
			failures, fleet.FailingNames(), resource.Span(guard.BreakerSpan), c.Resource, c.ID, c.Reason)}
	}
}

// NextAttempt gives a case a new attempt, which supersedes any execution that it still has. Start it afterwards.
func NextAttempt(c *casefile.Case, now time.Time) {
	c.Attempt++
	c.DueAt = now.Add(wakeMargin)
}

// NotBegun reports whether a case is waiting for its guards to let it begin.
func NotBegun(c *casefile.Case) bool {
	return c.State == casefile.Waiting || c.State == casefile.AwaitingApproval
}
