package patrol

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/workflow/triage"
	"github.com/burstguard/burstguard/shared/settings"
)

// roundEvery is the schedule's rate.
const roundEvery = 5 * time.Minute

// largeRound leaves the walk through the fleet to workers, and itself sees to what is in ALARM or needs attention.
func (p Patrol) largeRound(ctx context.Context) error {
	p.Paces.KeepTo(pace.RoundsPart())
	listing, err := p.Ledger.Cursor(ctx, casefile.DutyListing)
	if err != nil {
		return err
	}
	errs := []error{p.startWorkers(ctx, listing, casefile.Duties()...)}
	if !listing.Flagged { // a page would be ended for want of a watch that an earlier version wrote
		return errors.Join(append(errs, p.auditQuotas(ctx))...)
	}
	s, err := p.surveyUrgent(ctx)
	if errors.Is(err, triage.ErrOutOfTime) {
		return errors.Join(errs...)
	}
	if err != nil {
		return errors.Join(append(errs, err, p.auditQuotas(ctx))...)
	}
	s.size = listing.Listed.Subjects
	errs = append(errs, p.useFreeStops(ctx, s.subjects.instances()))
	looks, err := p.planLooks(ctx, s)
	return errors.Join(append(errs, err, looks.atFiring(ctx), p.auditQuotas(ctx), looks.atRemaining(ctx))...)
}

// startWorkers starts each duty that is due and has no worker. It returns what any of them has lately failed with, so
// that the alarm on patrol's errors covers them too.
func (p Patrol) startWorkers(ctx context.Context, listing *casefile.Cursor, duties ...casefile.Duty) error {
	var errs []error
	for _, duty := range duties {
		cursor, err := p.Ledger.Cursor(ctx, duty)
		if err != nil {
			return err
		}
		now := p.Now()
		if cursor.Failure != "" && now.Sub(cursor.FailedAt) <= roundEvery+roundSlack {
			errs = append(errs, fmt.Errorf("patrol's %s: %s", duty, cursor.Failure))
		}
		if cursor.Leased(now) || cursor.Resting(now) || !canBegin(duty, listing) {
			continue
		}
		name := fmt.Sprintf("patrol-%s-%d-%d", duty, now.Truncate(time.Minute).Unix(), cursor.Revision)
		input := casefile.StepInput{Function: settings.PatrolFunction, Duty: duty, Worker: name}
		errs = append(errs, p.Cases.StartExecution(ctx, name, input))
	}
	return errors.Join(errs...)
}

// canBegin is false for a duty that waits for the first roster.
func canBegin(duty casefile.Duty, listing *casefile.Cursor) bool {
	return !slices.Contains(rosterDuties(), duty) || listing.Listed.ID != ""
}

// surveyUrgent reads the subjects that are in ALARM or need attention, and the members of those that are groups.
func (p Patrol) surveyUrgent(ctx context.Context) (s survey, err error) {
	s.partial = true
	if s.firing, err = p.Alarms.Firing(ctx); err != nil {
		return s, err
	}
	if s.watches, err = p.flaggedWatches(ctx); err != nil {
		return s, err
	}
	ids, err := p.membersOf(ctx, s.watches)
	if err != nil {
		return s, err
	}
	for _, watch := range s.watches {
		ids = append(ids, watch.Subject)
	}
	for _, alarm := range s.firing {
		ids = append(ids, alarm.Resources...)
	}
	if s.subjects, s.unlisted, err = p.readSubjects(ctx, ids); err != nil {
		return s, err
	}
	flagged := indexWatches(s.watches)
	unread := slices.DeleteFunc(s.subjects.ids(), func(id resource.ID) bool { return flagged[id] != nil })
	others, err := p.readWatches(ctx, unread)
	s.watches = append(s.watches, others...)
	return s, err
}

// flaggedWatches reads the watches that need attention. In a storm that is so many that pages of them all come sooner.
func (p Patrol) flaggedWatches(ctx context.Context) (flagged []*casefile.Watch, err error) {
	ids, err := p.Ledger.FlaggedSubjects(ctx)
	if err != nil {
		return nil, err
	}
	if len(ids) <= p.sizes.SmallFleet {
		return p.readWatches(ctx, ids)
	}
	pages := func(after string) ([]*casefile.Watch, string, error) {
		return p.Ledger.WatchesAfter(ctx, after, p.sizes.Page)
	}
	err = paging.Stream(pages, func(page []*casefile.Watch) error {
		for _, watch := range page {
			if watch.NeedsAttention() {
				flagged = append(flagged, watch)
			}
		}
		return nil
	})
	return flagged, err
}

// membersOf lists the instances of the groups that the watches are about, or that their throttles name.
func (p Patrol) membersOf(ctx context.Context, watches []*casefile.Watch) (members []resource.ID, err error) {
	var groups []resource.ID
	for _, watch := range watches {
		groups = append(groups, watch.Subject)
		for _, throttle := range watch.Throttles {
			groups = append(groups, throttle.Group)
		}
	}
	var names []string
	for _, id := range sortedSet(groups) {
		if id.Kind() == resource.KindGroup {
			names = append(names, id.GroupName())
		}
	}
	for batch := range slices.Chunk(names, groupsPerCall) {
		p.Paces.Calls.Wait(ctx, 1)
		found, err := p.EC2.FewInstances(ctx, ec2api.Filter("tag:"+resource.GroupTag, batch...))
		if err != nil {
			return nil, err
		}
		for _, instance := range found {
			members = append(members, instance.ID)
		}
	}
	return members, nil
}

// groupsPerCall keeps a reply that is not paged small.
const groupsPerCall = 10

func (f fleet) instances() map[resource.ID]resource.Instance {
	byID := map[resource.ID]resource.Instance{}
	for _, o := range f {
		if o.Instance != nil {
			byID[o.Subject] = *o.Instance
		}
	}
	return byID
}

func (p Patrol) ownAlarmPages(ctx context.Context) paging.Reader[resource.Alarm] {
	return func(token string) ([]resource.Alarm, string, error) {
		return p.Alarms.PageWithPrefix(ctx, p.Stack.AlarmPrefix(), token)
	}
}

// setRounds records how the rounds stand, if that is news.
func (p Patrol) setRounds(ctx context.Context, rounds *casefile.Rounds, fannedOut, behind bool) error {
	is := casefile.Rounds{
		FannedOutAt: p.since(rounds.FannedOutAt, fannedOut), BehindSince: p.since(rounds.BehindSince, behind),
	}
	if is == *rounds {
		return nil
	}
	*rounds = is
	return p.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		state, err := tx.Fleet()
		if err == nil {
			state.Rounds = is
		}
		return err
	})
}

// since is when a condition began, or zero if it does not hold.
func (p Patrol) since(began time.Time, holds bool) time.Time {
	switch {
	case !holds:
		return time.Time{}
	case began.IsZero():
		return p.Now()
	}
	return began
}
