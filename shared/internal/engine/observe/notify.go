package observe

import (
	"context"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// Notify sends a notice, with the labels of its resource where the caller has set none. A routine one may be held
// for a later message.
func (a *Account) Notify(ctx context.Context, notice casefile.Notice) error {
	notice.Labels = notice.Labels.Or(a.labelsOf(ctx, notice.Resource))
	return a.sendOrHold(ctx, notice)
}

// NotifyOfCase is Notify for a notice in a case's outbox. The case has the labels, so they need no read.
func (a *Account) NotifyOfCase(ctx context.Context, c *casefile.Case, notice casefile.Notice) error {
	if notice.Resource != c.Resource {
		return a.Notify(ctx, notice)
	}
	notice.Labels = notice.Labels.Or(a.labelsOfCase(c))
	// Whoever names the application's metric wants to hear how it did, and not a week later.
	if c.Application != nil && !c.State.Open() && (c.ApplicationSuffers() || !a.Settings.Notices.Digest) {
		return a.send(ctx, notify.WithCost(notice, c))
	}
	return a.sendOrHold(ctx, notify.WithCost(notice, c))
}

func (a *Account) sendOrHold(ctx context.Context, notice casefile.Notice) error {
	wishes := a.Settings.Notices
	switch {
	case !notice.Routine || notice.Urgent || wishes.EveryStep:
		return a.send(ctx, notice)
	case wishes.Digest:
		return a.holdForDigest(ctx, notice)
	case notice.Minor:
		return nil
	case notice.Resource == "":
		return a.send(ctx, notice)
	}
	return a.sendInTurn(ctx, notice)
}

func (a *Account) send(ctx context.Context, notice casefile.Notice) error {
	return a.publish(ctx, notify.Address(notice, a.Stack))
}

func (a *Account) holdForDigest(ctx context.Context, notice casefile.Notice) error {
	now := a.Now()
	held := casefile.HeldNotice{At: now, DueAt: a.Settings.Notices.NextDigest(now), Digest: true, Notice: notice}
	if err := a.Ledger.Update(ctx, func(tx *ledger.Tx) error { return tx.Hold(held) }); err != nil {
		a.Log.WarnContext(ctx, "sending a notice that could not be kept for the digest", "error", err)
		return a.send(ctx, notice)
	}
	return nil
}

// sendInTurn sends a resource's first routine notice of a week, and holds the others until that week is over.
func (a *Account) sendInTurn(ctx context.Context, notice casefile.Notice) error {
	var free bool
	err := a.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		turn, err := tx.RoutineTurn(notice.Resource)
		if err != nil {
			return err
		}
		free = turn.Free(a.Now())
		if free {
			return nil
		}
		turn.Taken = true
		return tx.Hold(casefile.HeldNotice{At: a.Now(), DueAt: turn.NextAt, Notice: notice})
	})
	switch {
	case err != nil:
		a.Log.WarnContext(ctx, "sending a routine notice out of turn", "resource", notice.Resource, "error", err)
	case !free:
		return nil
	}
	if err := a.send(ctx, notice); err != nil {
		return err
	}
	a.setTurn(ctx, notice.Resource, casefile.RoutineSpacing)
	return nil
}

// setTurn lets a resource have its next routine notice after a wait. If that fails, one comes early.
func (a *Account) setTurn(ctx context.Context, id resource.ID, wait time.Duration) {
	err := a.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		turn, err := tx.RoutineTurn(id)
		if err == nil {
			turn.NextAt, turn.Taken = a.Now().Add(wait), false
		}
		return err
	})
	if err != nil {
		a.Log.WarnContext(ctx, "could not record a routine notice", "resource", id, "error", err)
	}
}
