package patrol

import (
	"context"
	"errors"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// round goes on past a part that fails, since the others may be what an instance needs in order to start again.
// Every round tries to list the fleet, and fans out as soon as any listing proves too large.
func (p Patrol) round(ctx context.Context) error {
	errs := []error{p.wake(ctx)}
	pages := p.EC2.ListInstancePages(ctx, p.sizes.Page)
	instances, next, err := pages("")
	if err == nil && next == "" { // one call has listed them all
		errs = append(errs, p.keepSafe(ctx, instances))
	} else {
		errs = append(errs, p.keepSafeUnlisted(ctx))
	}
	if next != "" {
		var more []resource.Instance
		more, err = listAtMost(p.sizes.SmallFleet-len(instances), next, pages)
		instances = slices.Concat(instances, more)
	}
	var s survey
	if err == nil {
		byID := living(instances)
		s.subjects, s.unlisted, err = p.listSmallFleet(ctx, instances)
		if !errors.Is(err, ledger.ErrTooMany) {
			errs = append(errs, p.useFreeStops(ctx, byID))
		}
	}
	small := !errors.Is(err, ledger.ErrTooMany)
	if small && err != nil {
		return errors.Join(append(errs, err)...)
	}
	p.RememberTags(s.subjects...)
	leaving, rounds, err := p.standing(ctx)
	errs = append(errs, err, p.recordDeployment(ctx, small))
	if leaving {
		return errors.Join(append(errs, p.windDown(ctx))...)
	}
	for _, event := range p.Settings.Prewarm {
		errs = append(errs, p.Prewarm(ctx, event))
	}
	if small {
		err := p.smallRound(ctx, s)
		small = !errors.Is(err, ledger.ErrTooMany)
		if small {
			errs = append(errs, err)
		}
	}
	if !small {
		errs = append(errs, p.setRounds(ctx, &rounds, true, !rounds.BehindSince.IsZero()), p.largeRound(ctx))
	}
	return errors.Join(append(errs, p.setRounds(ctx, &rounds, !small, pace.OutOfTime(ctx)))...)
}

// smallRound does all of a round's work on a whole listing of the fleet. If there are too many alarms or watches it
// fails with ledger.ErrTooMany, and has done nothing.
func (p Patrol) smallRound(ctx context.Context, s survey) error {
	own, err := listAtMost(p.sizes.mostAlarms(), "", p.ownAlarmPages(ctx))
	if err != nil {
		return err
	}
	own, unlistedErr := s.unlisted.spare(own)
	watches, err := p.Ledger.WatchesUpTo(ctx, p.sizes.mostWatches())
	if errors.Is(err, ledger.ErrTooMany) {
		return err
	}
	urgentFirst := p.mostUrgentFirst(s.subjects)
	if err != nil {
		return errors.Join(unlistedErr, err, p.auditQuotas(ctx), p.keepAlarms(ctx, urgentFirst, own, nil, ""))
	}
	var checkErr error
	s.own, s.watches, checkErr = p.checkLimits(ctx, urgentFirst, own, watches)
	s.size = len(s.subjects)
	due := &looks{Patrol: p}
	if s.firing, err = p.Alarms.Firing(ctx); err == nil {
		due, err = p.planLooks(ctx, s)
	}
	// What a deadline cuts short is taken up by the next round. Alarms come before forecasts, so that a fleet is
	// guarded before it has all been looked at.
	return errors.Join(unlistedErr, checkErr, err,
		due.atFiring(ctx),
		p.auditQuotas(ctx),
		p.keepAlarms(ctx, urgentFirst, s.own, s.watches, ""),
		due.atRemaining(ctx))
}

// windDown ends what waits, and deletes the stack's alarms, as many at a time as a small fleet has.
func (p Patrol) windDown(ctx context.Context) error {
	errs := []error{p.Cases.ExpireWaiting(ctx), p.EndPagesToUninstall(ctx)}
	own, _, err := paging.UpTo(p.sizes.mostAlarms(), "", p.ownAlarmPages(ctx))
	return errors.Join(append(errs, err, p.setAlarms(ctx, nil, own))...)
}
