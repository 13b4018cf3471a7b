package patrol

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// useFreeStops wakes the resize that waits on an instance which somebody else has stopped, since that needs no window.
// It does so once for each stop, in the second round that sees it, so as not to catch a person in mid-restart.
func (p Patrol) useFreeStops(ctx context.Context, listed map[resource.ID]resource.Instance) error {
	rounds := p.memory.roundsStopped
	maps.DeleteFunc(rounds, func(id resource.ID, _ int) bool { return listed[id].State != resource.Stopped })
	for id, instance := range listed {
		if instance.State == resource.Stopped && p.Settings.TermsFor(instance.Tags).Mode.Changes() {
			rounds[id]++
		}
	}
	var err error
	for _, id := range slices.Sorted(maps.Keys(rounds)) {
		if rounds[id] == 2 && !pace.OutOfTime(ctx) {
			err = errors.Join(err, p.useFreeStop(ctx, listed[id]))
		}
	}
	return err
}

// useFreeStop also has an instance reviewed that could go back to a burstable type, since the bar is now lower.
func (p Patrol) useFreeStop(ctx context.Context, instance resource.Instance) error {
	record, err := p.Ledger.Record(ctx, instance.ID)
	if err != nil {
		return err
	}
	if _, left := record.LeftBurstable(instance.Config()); left && len(record.Open) == 0 {
		return p.Ledger.Update(ctx, func(tx *ledger.Tx) error {
			watch, err := tx.Watch(instance.ID)
			if err == nil {
				watch.LookBy(p.Now())
				watch.ReviewAt = time.Time{}
			}
			return err
		})
	}
	waitsToStop := func(c *casefile.Case) bool { return runner.NotBegun(c) && c.Stops() }
	for _, open := range slices.Sorted(maps.Values(record.Open)) {
		p.Paces.Calls.Wait(ctx, 1)
		err = errors.Join(err, p.Cases.Wake(ctx, open, waitsToStop))
	}
	return err
}
