package patrol

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/diagnose"
	"github.com/burstguard/burstguard/shared/internal/ledger"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/remedy"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/internal/triage"
)

// visitDue is a subject that is due a look.
type visitDue struct {
	diagnose.Observation
	firing, termsChanged bool
	watch                casefile.Watch
}

// lookAround looks at each subject that is due, those in ALARM first, and retires the ones that have left the fleet.
func (p Patrol) lookAround(ctx context.Context, subjects fleet, own []resource.Alarm) error {
	firing, err := p.Cloud.FiringAlarms(ctx)
	if err != nil {
		return err
	}
	listed, err := p.Ledger.Watches(ctx)
	if err != nil {
		return err
	}
	watches := make(map[resource.ID]*casefile.Watch, len(listed))
	for _, watch := range listed {
		watches[watch.Subject] = watch
	}
	alarmed, looker := byResource(firing), triage.Triage{Account: p.Account}
	var due []visitDue
	var errs []error
	inAlarm := 0
	for _, o := range subjects {
		v := visitDue{Observation: o, watch: *cmp.Or(watches[o.Subject], &casefile.Watch{})}
		delete(watches, o.Subject)
		v.firing = slices.ContainsFunc(o.Resources(), func(id resource.ID) bool { return len(alarmed[id]) > 0 })
		v.termsChanged = v.watch.Terms != looker.Terms(o)
		if v.firing && p.alarmedLately(v) {
			inAlarm++
		}
		if v.termsChanged || !p.Now().Before(v.watch.LookAt) || (v.firing && !p.Now().Before(v.watch.AlarmLookAt)) {
			due = append(due, v)
		}
	}
	errs = append(errs, p.keepHalts(ctx, inAlarm, len(subjects)), p.checkSurplus(ctx, listed))
	slices.SortStableFunc(due, func(a, b visitDue) int {
		if a.firing != b.firing && a.firing {
			return -1
		} else if a.firing != b.firing {
			return 1
		}
		return a.watch.LookedAt.Compare(b.watch.LookedAt)
	})
	mutes := muting{Patrol: p, alarms: byResource(slices.Concat(own, firing))}
	for _, v := range due {
		if outOfTime(ctx) {
			break
		}
		errs = append(errs, p.look(ctx, v, &mutes))
	}
	for _, id := range slices.Sorted(maps.Keys(watches)) {
		errs = append(errs, p.retire(ctx, watches[id]))
	}
	return errors.Join(errs...)
}

// alarmedLately leaves out subjects whose alarm is old news, such as an unlimited instance with no credits.
func (p Patrol) alarmedLately(v visitDue) bool { return p.Now().Sub(v.watch.AlarmedAt) < stormSpan }

func byResource(alarms []resource.Alarm) map[resource.ID][]resource.Alarm {
	grouped := map[resource.ID][]resource.Alarm{}
	for _, alarm := range alarms {
		for _, id := range alarm.Resources {
			grouped[id] = append(grouped[id], alarm)
		}
	}
	return grouped
}

func (p Patrol) look(ctx context.Context, v visitDue, mutes *muting) error {
	muted, err := mutes.among(ctx, v.Resources())
	if err != nil || len(muted) == len(v.Resources()) {
		return err
	}
	o, err := p.Locate(ctx, v.Subject)
	if errors.Is(err, observe.ErrGone) {
		return nil
	}
	if err != nil {
		return err
	}
	if v.termsChanged && v.watch.Terms != "" {
		if err := p.wakeParked(ctx, o); err != nil {
			return err
		}
	}
	return triage.Triage{Account: p.Account}.Look(ctx, o, casefile.FromPatrol, muted)
}

// wakeParked has a subject's waiting cases guarded again, since a new mode or new settings may decide them.
func (p Patrol) wakeParked(ctx context.Context, o diagnose.Observation) error {
	for _, id := range o.Resources() {
		record, err := p.Ledger.Record(ctx, id)
		if err != nil {
			return err
		}
		for _, open := range slices.Sorted(maps.Values(record.Open)) {
			if err := remedy.Wake(ctx, p.Account, open, remedy.Parked); err != nil {
				return err
			}
		}
	}
	return nil
}

// retire frees the budget of resources that no longer exist. One that is only un-enrolled keeps its fixes, so it
// keeps its share and is checked again each day.
func (p Patrol) retire(ctx context.Context, watch *casefile.Watch) error {
	if watch.Retired || (watch.Terms == "" && p.Now().Before(watch.LookAt)) {
		return nil
	}
	ids := append([]resource.ID{watch.Subject}, watch.Volumes...)
	gone := map[resource.ID]bool{}
	for _, id := range ids {
		_, err := p.Locate(ctx, id)
		if gone[id] = errors.Is(err, observe.ErrGone); err != nil && !gone[id] {
			return err
		}
	}
	return p.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		stored, err := tx.Watch(watch.Subject)
		if err != nil {
			return err
		}
		fleet, err := tx.Fleet()
		if err != nil {
			return err
		}
		stored.Retired, stored.Terms, stored.LookedAt, stored.LookAt = true, "", p.Now(), p.Now().Add(resource.Day)
		for _, id := range ids {
			record, err := tx.Record(id)
			if err != nil {
				return err
			}
			if gone[id] {
				fleet.Release(record)
			}
			stored.Retired = stored.Retired && record.ReservedUSD() == 0
		}
		return nil
	})
}
