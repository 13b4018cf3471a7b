package patrol

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

const (
	// endingGrace keeps a stale read of our own change from looking like its end.
	endingGrace = 10 * time.Minute
	// endingRevocable is how long an ending can be taken back, since EC2 can lose sight of a resource for a moment.
	endingRevocable = resource.Day
)

// holds reports whether a resource is still as a change left it. It is nil for one that is gone.
type holds func(casefile.Change) bool

// noteEndings dates the changes whose resource has gone or been given another size, enrolled or not, so that a report
// stops counting them.
func (p Patrol) noteEndings(ctx context.Context) error {
	pages := func(after string) ([]*casefile.Record, string, error) {
		if pace.OutOfTime(ctx) {
			return nil, "", nil
		}
		return p.Ledger.RecordsAfter(ctx, after, p.sizes.SmallFleet)
	}
	return paging.Stream(pages, func(records []*casefile.Record) error {
		return p.noteEndingsOf(ctx, slices.Clone(records))
	})
}

func (p Patrol) noteEndingsOf(ctx context.Context, records []*casefile.Record) error {
	if err := p.findUnmetered(ctx, records); err != nil {
		return err
	}
	now := p.Now()
	records = slices.DeleteFunc(records, func(r *casefile.Record) bool {
		settled := !slices.ContainsFunc(r.Changes, func(c casefile.Change) bool {
			return c.EndedAt.IsZero() || now.Sub(c.EndedAt) < endingRevocable
		})
		return settled || len(r.Open) > 0 || now.Sub(r.LastChange().At) < endingGrace
	})
	present, err := p.present(ctx, records)
	if err != nil {
		return err
	}
	for _, listed := range records {
		news := markEndings(listed, present[listed.Resource], now)
		if !news || pace.OutOfTime(ctx) {
			continue
		}
		err := p.Ledger.Update(ctx, func(tx *ledger.Tx) error {
			stored, err := tx.Record(listed.Resource)
			if err == nil && stored.Cases == listed.Cases {
				markEndings(stored, present[listed.Resource], now)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// markEndings ends the changes made after the newest one that holds, and reports whether that is news.
func markEndings(record *casefile.Record, stands holds, now time.Time) (news bool) {
	standing := false
	for i := range slices.Backward(record.Changes) {
		change := &record.Changes[i]
		standing = standing || (stands != nil && stands(*change))
		ended := !change.EndedAt.IsZero()
		revocable := now.Sub(change.EndedAt) < endingRevocable && !change.EndedAt.Before(record.LastChange().At)
		switch {
		case !standing && !ended:
			change.EndedAt, news = now, true
		case standing && ended && revocable:
			change.EndedAt, news = time.Time{}, true
		}
	}
	return news
}

// present reads the records' resources in batches. A credit mode takes a call for each, and is left to the daily look.
func (p Patrol) present(ctx context.Context, records []*casefile.Record) (map[resource.ID]holds, error) {
	present, byKind := map[resource.ID]holds{}, map[resource.Kind][]resource.ID{}
	always := func(casefile.Change) bool { return true }
	for _, record := range records {
		kind := record.Resource.Kind()
		byKind[kind] = append(byKind[kind], record.Resource)
		if kind != resource.KindInstance && kind != resource.KindVolume && kind != resource.KindGroup {
			present[record.Resource] = always
		}
	}
	for _, family := range p.Standalone {
		for _, kind := range family.Kinds() {
			for id, s := range p.LocateAll(ctx, byKind[kind]...) {
				switch {
				case errors.Is(s.Err, observe.ErrGone):
					delete(present, id)
				case s.Err == nil:
					present[id] = func(c casefile.Change) bool { return s.Config(id).Keeps(c.After) }
				}
			}
		}
	}
	instances, err := p.EC2.Instances(ctx, byKind[resource.KindInstance]...)
	if err != nil {
		return nil, err
	}
	for _, instance := range instances {
		if !instance.State.Gone() {
			present[instance.ID] = func(c casefile.Change) bool {
				return c.After.Type == instance.Type && (!c.After.Stopped || instance.PowerConfig().Stopped)
			}
		}
	}
	volumes, err := p.EC2.Volumes(ctx, byKind[resource.KindVolume]...)
	if err != nil {
		return nil, err
	}
	for _, volume := range volumes {
		present[volume.ID] = func(c casefile.Change) bool {
			was, is := c.After.Volume, volume.Spec // growing a volume takes no fix away
			samePerformance := was.IOPS == is.IOPS && was.Throughput == is.Throughput
			return was.Type == is.Type && (!is.Type.Provisioned() || samePerformance)
		}
	}
	if len(byKind[resource.KindGroup]) == 0 {
		return present, nil
	}
	groups, err := p.ASG.Groups(ctx)
	for _, group := range groups {
		present[group.ID] = always
	}
	return present, err
}
