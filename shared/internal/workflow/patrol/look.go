package patrol

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/workflow/triage"
)

const (
	// firingShare is the most of a round that goes to subjects in ALARM before the alarms have been kept.
	firingShare = time.Minute
	// lookBatch subjects are read from EC2 together.
	lookBatch = 10
)

// visitDue is a subject that is due a look.
type visitDue struct {
	diagnose.Observation
	firing, termsChanged bool
	priority             int
	watch                casefile.Watch
}

// looks are what a round has yet to look at.
type looks struct {
	Patrol
	// due has those in ALARM first, then the highest priorities, and then those that have waited longest.
	due   []visitDue
	left  []*casefile.Watch
	mutes muting
	// alarmsRead has the subjects whose own alarms the mutes know of. It is nil if they know of all.
	alarmsRead map[resource.ID]bool
}

// survey is what a round has read. Every watch whose subject is not among the subjects has left the fleet, unless its
// kind is unlisted.
type survey struct {
	subjects    fleet
	watches     []*casefile.Watch
	own, firing []resource.Alarm
	unlisted    unlistedKinds
	// partial means that it has only the subjects that are urgent, and none of the stack's own alarms.
	partial bool
	// size is the number of subjects in the whole fleet. In a partial survey, zero means that it is not known yet.
	size int
}

// planLooks finds the subjects that are due a look and the ones that have left the fleet. It returns what it could
// plan beside any error.
func (p Patrol) planLooks(ctx context.Context, s survey) (*looks, error) {
	l := &looks{Patrol: p}
	if s.partial {
		l.alarmsRead = map[resource.ID]bool{}
	}
	subjects, listed, unlisted := s.subjects, s.watches, s.unlisted
	watches := indexWatches(listed)
	recountErr := errors.Join(p.extendCover(ctx, listed), p.countMembers(ctx, subjects, listed))
	lost, lostErr := p.lostFirstAid(ctx, listed)
	recountErr = errors.Join(recountErr, lostErr)
	state, fleetErr := p.Ledger.Fleet(ctx)
	alarmed := byResource(s.firing)
	var retried, mayPage map[resource.ID]bool
	var budgetErr, pagesErr error
	if fleetErr == nil {
		retried, budgetErr = p.keepBudget(ctx, state, subjects, listed)
		mayPage, pagesErr = p.keepThrottlePages(ctx, state, subjects, listed, alarmed, unlisted)
	}
	var due []visitDue
	alarming := 0
	for _, o := range subjects {
		v := visitDue{Observation: o, watch: *cmp.Or(watches[o.Subject], &casefile.Watch{})}
		delete(watches, o.Subject)
		v.firing = inAlarm(o, alarmed)
		v.termsChanged = v.watch.Terms != p.Terms(o)
		if v.firing && p.alarmedLately(v) {
			alarming++
		}
		v.firing = v.firing || v.watch.NearUnseen()
		timeToLook := !p.Now().Before(v.watch.LookAt) || (v.firing && !p.Now().Before(v.watch.AlarmLookAt))
		if v.termsChanged || retried[o.Subject] || mayPage[o.Subject] || lost[o.Subject] || timeToLook {
			v.priority = p.Settings.FundingFor(o.Tags(o.Subject)).Priority
			due = append(due, v)
		}
	}
	slices.SortStableFunc(due, func(a, b visitDue) int {
		return cmp.Or(trueFirst(a.firing, b.firing), cmp.Compare(b.priority, a.priority),
			a.watch.LookedAt.Compare(b.watch.LookedAt))
	})
	l.due = due
	l.mutes = muting{rules: p.MuteRules(), alarms: byResource(slices.Concat(s.own, s.firing))}
	for _, id := range slices.Sorted(maps.Keys(watches)) {
		if unlisted[id.Kind()] == nil {
			l.left = append(l.left, watches[id])
		}
	}
	if fleetErr != nil {
		return l, errors.Join(recountErr, fleetErr)
	}
	errs := []error{recountErr, budgetErr, pagesErr, p.endCasePages(ctx, state), p.keepBreaker(ctx, state)}
	if !s.partial || s.size > 0 {
		errs = append(errs, p.keepStorm(ctx, state, alarming, s.size))
	}
	if !s.partial { // otherwise the worker that lists them tells
		errs = append(errs, p.tellUnlisted(ctx, state, unlisted))
	}
	return l, errors.Join(append(errs, p.checkSurplus(ctx, listed))...)
}

// atFiring looks at the subjects in ALARM, for up to firingShare.
func (l *looks) atFiring(ctx context.Context) (err error) {
	deadline := l.Now().Add(firingShare)
	for len(l.due) > 0 && l.due[0].firing && l.Now().Before(deadline) && !pace.OutOfTime(ctx) {
		err = errors.Join(err, l.next(ctx, func(v visitDue) bool { return v.firing }))
	}
	return err
}

// atRemaining looks at all that is still due, and then retires the subjects that have left the fleet.
func (l *looks) atRemaining(ctx context.Context) (err error) {
	for len(l.due) > 0 && !pace.OutOfTime(ctx) {
		err = errors.Join(err, l.next(ctx, func(visitDue) bool { return true }))
	}
	for _, watch := range l.left {
		if !pace.OutOfTime(ctx) {
			err = errors.Join(err, l.retire(ctx, watch))
		}
	}
	return err
}

// alarmedLately leaves out subjects whose alarm is old news, such as an unlimited instance with no credits.
func (p Patrol) alarmedLately(v visitDue) bool { return p.Now().Sub(v.watch.AlarmedAt) < stormSpan }

func byResource(alarms []resource.Alarm) map[resource.ID][]resource.Alarm {
	grouped := make(map[resource.ID][]resource.Alarm, len(alarms))
	for _, alarm := range alarms {
		for _, id := range alarm.Resources {
			grouped[id] = append(grouped[id], alarm)
		}
	}
	return grouped
}

// next looks at a batch from the head of those that are due.
func (l *looks) next(ctx context.Context, wanted func(visitDue) bool) (err error) {
	var ids []resource.ID
	batch, muted := map[resource.ID]visitDue{}, map[resource.ID][]resource.ID{}
	for ; len(l.due) > 0 && len(ids) < lookBatch && wanted(l.due[0]) && !pace.OutOfTime(ctx); l.due = l.due[1:] {
		if failed := l.readOwnAlarms(ctx); failed != nil { // it may be muted
			err = errors.Join(err, failed)
			l.due = nil
			break
		}
		v := l.due[0]
		found, failed := l.mutes.among(ctx, v.Resources())
		err = errors.Join(err, failed)
		if failed == nil && len(found) < len(v.Resources()) {
			ids = append(ids, v.Subject)
			batch[v.Subject], muted[v.Subject] = v, found
		}
	}
	var visits []*triage.Visit
	located := l.LocateAll(ctx, ids...)
	for _, id := range ids {
		s, v := located[id], batch[id]
		if s.Subject != id && batch[s.Subject].Subject != "" { // a volume that has just been attached
			continue
		}
		if s.Err == nil && v.termsChanged && v.watch.Terms != "" {
			s.Err = l.wakeWaiting(ctx, s.Observation)
		}
		visits = append(visits, &triage.Visit{Subject: s, Muted: muted[id], Last: v.watch.LookedAt, Routine: !v.firing})
	}
	l.LookAll(ctx, visits, casefile.FromPatrol)
	for _, v := range visits {
		if !errors.Is(v.Err, observe.ErrGone) && !errors.Is(v.Err, triage.ErrOutOfTime) {
			err = errors.Join(err, v.Err)
		}
	}
	return err
}

// wakeWaiting has a subject's waiting cases guarded again, since a new mode or new settings may decide them.
func (p Patrol) wakeWaiting(ctx context.Context, o diagnose.Observation) error {
	for _, id := range o.Resources() {
		record, err := p.Ledger.Record(ctx, id)
		if err != nil {
			return err
		}
		for _, open := range slices.Sorted(maps.Values(record.Open)) {
			p.Paces.Calls.Wait(ctx, 1)
			if err := p.Cases.Wake(ctx, open, runner.NotBegun); err != nil {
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
	if err := p.ForgetBill(ctx, watch.Subject); err != nil {
		return err
	}
	ids := append([]resource.ID{watch.Subject}, watch.Volumes...)
	p.Paces.Calls.Wait(ctx, 3) // an instance that is gone is asked for by volume, and twice by id
	gone, located := map[resource.ID]bool{}, p.LocateAll(ctx, ids...)
	for _, id := range ids {
		err := located[id].Err
		if id.Kind() == resource.KindGroup {
			_, err = p.ASG.Group(ctx, id)
		}
		gone[id] = errors.Is(err, observe.ErrGone)
		if err != nil && !gone[id] && !errors.Is(err, observe.ErrNoFamily) {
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
		stored.Retired, stored.Terms = true, ""
		stored.LookedAt, stored.LookAt = p.Now(), p.Now().Add(resource.Day)
		for _, id := range ids {
			record, err := tx.Record(id)
			if err != nil {
				return err
			}
			if gone[id] {
				fleet.EndMeter(record, p.Now())
				fleet.Release(record)
			}
			stored.Retired = stored.Retired && record.ReservedUSD() == 0 && record.MembersUSD == 0
		}
		stored.Refusals = slices.DeleteFunc(stored.Refusals, func(r casefile.Refusal) bool { return gone[r.Resource] })
		stored.Retired = stored.Retired && len(stored.Refusals) == 0
		return nil
	})
}
