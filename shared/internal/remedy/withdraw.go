package remedy

import (
	"context"
	"errors"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/ledger"
	"github.com/burstguard/burstguard/shared/internal/notify"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Withdraw ends the cases that have not begun, so that a later installation does not carry out this one's orders.
func Withdraw(ctx context.Context, a *observe.Account) error {
	open, err := a.Ledger.DueCases(ctx, a.Now().Add(365*resource.Day))
	for _, id := range open {
		if failed := Expire(ctx, a, id, "burstguard is being uninstalled"); !errors.Is(failed, ledger.ErrFormat) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

// Expire ends a case, unless it has begun.
func Expire(ctx context.Context, a *observe.Account, id casefile.ID, reason string) error {
	var ended *casefile.Case
	err := a.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		ended = nil
		c, err := tx.Case(id)
		// A deletion waits between its calls, where any other case that has begun has something to finish.
		if err != nil || !Parked(c) || c.Intent != nil || a.Now().Before(c.LeaseUntil) || (!c.Progress.BegunAt.IsZero() && c.Action != settings.Delete) {
			return err
		}
		c.Move(a.Now(), casefile.Expired, reason)
		c.Step, c.Outbox, ended = "", append(c.Outbox, notify.OfCase(c)), c
		Summon(c, a.Now())
		return Close(tx, c, a.Now())
	})
	if err != nil || ended == nil {
		return err
	}
	return Start(ctx, a, ended)
}
