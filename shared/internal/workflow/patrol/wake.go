package patrol

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/workflow/triage"
)

// wakeShare is the most of a round that goes to waking cases.
const wakeShare = 90 * time.Second

// wake starts the cases that are due, at the pace that EC2's rate limits allow: first those in the middle of a
// change, and then those that have been due longest. Priority is left to the guards, which hold each case to the
// claims of those above it. The same read finds the held notices and unsent events that are due.
func (p Patrol) wake(ctx context.Context) error {
	began := p.Now()
	all, err := p.Ledger.Due(ctx, began)
	due := all.Cases
	if len(due) > 1 {
		if fleet, err := p.Ledger.Fleet(ctx); err == nil { // any order is better than none
			due = changingFirst(fleet, due)
			if !fleet.Rounds.FannedOutAt.IsZero() {
				p.Paces.KeepTo(pace.RoundsPart())
			}
		}
	}
	for _, id := range due {
		if p.Now().Sub(began) >= wakeShare {
			break
		}
		calls := 0
		failed := p.Cases.Wake(ctx, id, func(c *casefile.Case) bool {
			calls = triage.Calls(c)
			return !c.DueAt.After(p.Now())
		})
		p.Paces.Calls.Wait(ctx, calls)
		if errors.Is(failed, ledger.ErrFormat) {
			p.Log.WarnContext(ctx, "leaving a case of a later version", "case", id)
		} else {
			err = errors.Join(err, failed)
		}
	}
	p.SendHeld(ctx, all.Batches)
	return errors.Join(err, p.ResendEvents(ctx, all.Events))
}

func changingFirst(fleet *casefile.Fleet, due []casefile.ID) []casefile.ID {
	changing := map[casefile.ID]bool{}
	for _, lock := range fleet.Locks {
		changing[lock.Case] = true
	}
	first := slices.DeleteFunc(slices.Clone(due), func(id casefile.ID) bool { return !changing[id] })
	return append(first, slices.DeleteFunc(due, func(id casefile.ID) bool { return changing[id] })...)
}
