package patrol

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/workflow/triage"
)

// maxFailureRunes keeps the errors of a whole slice from filling the cursor.
const maxFailureRunes = 300

// worker is one invocation's work on a duty. The state machine calls it again until the pass ends. The cursor in the
// ledger is the truth, so a worker that is lost is replaced by the next round, and one that is doubled stops.
type worker struct {
	Patrol
	cursor *casefile.Cursor
	// firing has the alarms in ALARM by resource. It is nil until it is needed.
	firing map[resource.ID][]resource.Alarm
	// restarted keeps an API that refuses every token from being asked for ever.
	restarted bool
	// firstRoster means that it has just finished the roster that other duties wait for.
	firstRoster bool
}

// stage is a part of a pass.
type stage struct {
	name casefile.Stage
	// slice does the work that follows a position, and returns the next position, which is empty at the end. Beside an
	// error, a position means that the slice can be skipped.
	slice func(ctx context.Context, after string) (next string, err error)
}

func (w *worker) stages() []stage {
	switch w.cursor.Duty {
	case casefile.DutyListing:
		return w.listingStages()
	case casefile.DutyAlarms:
		return w.walkRoster(w.keepSliceAlarms)
	case casefile.DutyChecks:
		return w.walkRoster(w.checkSlice)
	case casefile.DutyForecasts:
		return w.walkRoster(w.forecastSlice)
	default:
		return w.tidyingStages()
	}
}

// work takes one turn of a worker. It never fails the execution, which would page as a failed case does: the next
// round reports the failure and starts another.
func (p Patrol) work(ctx context.Context, turn casefile.StepInput) casefile.StepInput {
	p.Paces.KeepTo(pace.PartOf(turn.Duty))
	goesOn, err := p.takeTurn(ctx, turn)
	if err != nil && !errors.Is(err, ledger.ErrConflict) {
		p.Log.ErrorContext(ctx, "leaving a duty to the next round", "duty", turn.Duty, "error", err)
	}
	turn.Done, turn.WaitSeconds = !goesOn || err != nil, 0
	return turn
}

func (p Patrol) takeTurn(ctx context.Context, turn casefile.StepInput) (goesOn bool, err error) {
	if !slices.Contains(casefile.Duties(), turn.Duty) {
		return false, fmt.Errorf("this version has no duty %q", turn.Duty)
	}
	cursor, err := p.Ledger.Cursor(ctx, turn.Duty)
	if err != nil || cursor.Resting(p.Now()) || (cursor.Leased(p.Now()) && cursor.Worker != turn.Worker) {
		return false, err
	}
	cursor.Worker, cursor.LeaseUntil = turn.Worker, p.Now().Add(casefile.WorkerLease)
	if err := p.Ledger.SaveCursor(ctx, cursor); err != nil {
		return false, err
	}
	w := &worker{Patrol: p, cursor: cursor}
	for done := 0; !pace.OutOfTime(ctx) && (p.sizes.SlicesPerStep == 0 || done < p.sizes.SlicesPerStep); done++ {
		if goesOn := w.nextSlice(ctx); !goesOn {
			return false, w.release(ctx)
		}
		if err := p.Ledger.SaveCursor(ctx, cursor); err != nil {
			return false, err
		}
	}
	return true, nil
}

// release gives the duty up. The listing then starts those that waited for its roster, which saves them a round.
func (w *worker) release(ctx context.Context) error {
	w.cursor.Worker, w.cursor.LeaseUntil = "", time.Time{}
	if err := w.Ledger.SaveCursor(ctx, w.cursor); err != nil {
		return err
	}
	if w.firstRoster {
		return w.startWorkers(ctx, w.cursor, rosterDuties()...)
	}
	return nil
}

// nextSlice moves the cursor over one slice, and reports whether the worker is to go on.
func (w *worker) nextSlice(ctx context.Context) bool {
	state, err := w.Ledger.Fleet(ctx)
	if err != nil {
		w.note(ctx, err)
		return false
	}
	if state.Uninstall != nil || state.Rounds.FannedOutAt.IsZero() {
		w.cursor.Pass = casefile.Walk{}
		return false
	}
	stages, pass := w.stages(), &w.cursor.Pass
	at := slices.IndexFunc(stages, func(s stage) bool { return s.name == pass.Stage })
	if at < 0 { // between passes, or damaged
		at, *pass = 0, casefile.Walk{BeganAt: w.Now(), Stage: stages[0].name}
	}
	next, err := stages[at].slice(ctx, pass.After)
	if next != "" && (next == pass.After || pass.Slices >= maxSlices) {
		next, err = "", fmt.Errorf("the %s: %w", pass.Stage, paging.ErrEndless)
	}
	switch {
	case errors.Is(err, triage.ErrOutOfTime): // the next turn finds what is left of the slice
		return true
	case isBadToken(err) && !w.restarted:
		w.restarted, *pass = true, casefile.Walk{}
		return true
	case err != nil:
		w.failSlice(ctx, next, err)
		return false
	}
	pass.After, pass.Stuck = next, false
	pass.Slices++
	switch {
	case next != "":
	case at+1 < len(stages):
		pass.Stage = stages[at+1].name
	default:
		w.finishPass()
		return false
	}
	return true
}

// maxSlices ends a pass whose pages do not.
const maxSlices = 10 * paging.MaxPages

func isBadToken(err error) bool {
	return awserr.HasCode(err, "InvalidPaginationToken", "InvalidNextToken", "ExpiredNextToken", "NextTokenExpired")
}

// failSlice leaves a slice for the next round to try again. After a second failure it is skipped, or if it cannot be,
// the pass starts afresh, so that no slice holds up the rest.
func (w *worker) failSlice(ctx context.Context, next string, err error) {
	w.note(ctx, err)
	switch pass := &w.cursor.Pass; {
	case !pass.Stuck:
		pass.Stuck = true
	case next != "":
		pass.After, pass.Stuck = next, false
	default:
		*pass = casefile.Walk{}
	}
}

// note records a failure, if there is one.
func (w *worker) note(ctx context.Context, err error) {
	if err == nil {
		return
	}
	w.Log.ErrorContext(ctx, "a slice failed", "duty", w.cursor.Duty, "error", err)
	w.cursor.Pass.Failed = true
	w.cursor.Failure, w.cursor.FailedAt = notify.Clip(err.Error(), maxFailureRunes), w.Now()
}

// finishPass lets the duty rest, unless something failed: the next round then tries again.
func (w *worker) finishPass() {
	c := w.cursor
	if !c.Pass.Failed {
		c.NextAt = c.Pass.BeganAt.Add(c.Duty.Every() - roundSlack)
		c.Failure, c.FailedAt = "", time.Time{}
	}
	if c.Duty == casefile.DutyListing {
		w.firstRoster, c.Listed = c.Listed.ID == "", c.Pass.Roster
		c.Listed.Subjects = c.Pass.Done
	}
	c.FinishedAt, c.Pass = w.Now(), casefile.Walk{}
}
