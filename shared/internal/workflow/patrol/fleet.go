package patrol

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// fleet is every subject that has a watched resource, without metrics or credit modes, sorted by id.
type fleet []diagnose.Observation

// unlistedKinds has the cause for each kind whose family could not be listed in this round.
type unlistedKinds map[resource.Kind]error

// listFleet adds their volumes to the listed instances, and the resources of every other family. One of those that
// cannot be listed does not hold up the rest.
func (p Patrol) listFleet(ctx context.Context, instances []resource.Instance) (fleet, unlistedKinds, error) {
	subjects, err := p.EC2.ListWith(ctx, instances)
	if err != nil {
		return nil, nil, err
	}
	watched, unlisted := p.addStandalone(ctx, subjects)
	return watched, unlisted, nil
}

// listSmallFleet is listFleet, but fails with ledger.ErrTooMany as soon as the fleet proves large.
func (p Patrol) listSmallFleet(ctx context.Context, instances []resource.Instance) (fleet, unlistedKinds, error) {
	room := p.sizes.SmallFleet - len(instances)
	attached := 0
	for _, instance := range instances {
		attached += len(instance.Volumes)
	}
	if attached > room {
		return nil, nil, ledger.ErrTooMany
	}
	volumes, err := listAtMost(room, "", p.EC2.ListVolumePages(ctx, p.sizes.Page))
	if err != nil {
		return nil, nil, err
	}
	subjects, err := p.EC2.Join(ctx, instances, volumes)
	if err != nil {
		return nil, nil, err
	}
	watched, unlisted := p.addStandalone(ctx, subjects)
	if len(watched) > p.sizes.SmallFleet {
		return nil, nil, ledger.ErrTooMany
	}
	return watched, unlisted, nil
}

// listAtMost lists from a token to the end. It returns all or nothing, so that nobody takes a part for the whole.
func listAtMost[Item any](most int, token string, pages paging.Reader[Item]) ([]Item, error) {
	items, _, err := paging.UpTo(most, token, pages)
	if err == nil && len(items) > most {
		return nil, ledger.ErrTooMany
	}
	return items, err
}

// addStandalone adds the resources that have no instance, and keeps the subjects that are watched.
func (p Patrol) addStandalone(ctx context.Context, subjects fleet) (fleet, unlistedKinds) {
	unlisted := unlistedKinds{}
	for _, family := range p.Standalone {
		listed, err := family.List(ctx)
		if err == nil {
			subjects = append(subjects, listed...)
			continue
		}
		for _, kind := range family.Kinds() {
			p.Log.WarnContext(ctx, "could not list a kind of resource", "kind", kind, "error", err)
			unlisted[kind] = err
		}
	}
	subjects = slices.DeleteFunc(subjects, func(o diagnose.Observation) bool { return !p.WatchesAny(o) })
	slices.SortFunc(subjects, bySubject)
	return subjects, unlisted
}

// cause is why some kind could not be read, if any could not.
func (u unlistedKinds) cause() (err error) {
	for _, kind := range slices.Sorted(maps.Keys(u)) {
		err = errors.Join(err, u[kind])
	}
	return err
}

// spare leaves out the alarms of the unlisted kinds, so that they are not deleted. Only if there are any does it
// return the cause: an account that denies a service which it does not use should page nobody.
func (u unlistedKinds) spare(own []resource.Alarm) (rest []resource.Alarm, cause error) {
	for _, alarm := range own {
		if len(alarm.Resources) > 0 && u[alarm.Resources[0].Kind()] != nil {
			cause = u[alarm.Resources[0].Kind()]
		} else {
			rest = append(rest, alarm)
		}
	}
	return rest, cause
}
