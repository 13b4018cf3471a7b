package patrol

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// keepSafe starts recoveries and pages about what is not back. The instances must include every one that has the
// recovering tag, and every enrolled one that is in mid-change or has an outage.
func (p Patrol) keepSafe(ctx context.Context, instances []resource.Instance) error {
	var errs []error
	listed := living(instances)
	for _, id := range slices.Sorted(maps.Keys(listed)) {
		if _, marked := listed[id].Tags[settings.TagRecovering]; marked {
			errs = append(errs, p.startRecovery(ctx, listed[id]))
		}
	}
	return errors.Join(append(errs, p.keepOutages(ctx, listed))...)
}

// keepSafeUnlisted is keepSafe without a listing of the fleet: it asks EC2 for just the instances that matter.
func (p Patrol) keepSafeUnlisted(ctx context.Context) error {
	recovering, err := p.EC2.FewInstances(ctx, ec2api.Filter("tag-key", settings.TagRecovering))
	if err != nil {
		return errors.Join(err, p.keepOutages(ctx, nil))
	}
	ids := slices.Collect(maps.Keys(p.memory.outages.open))
	if state, err := p.Ledger.Fleet(ctx); err == nil { // keepOutages copes with a ledger that fails
		ids = slices.AppendSeq(slices.AppendSeq(ids, maps.Keys(state.Outages)), maps.Keys(state.Locks))
	}
	ids = slices.DeleteFunc(sortedSet(ids), func(id resource.ID) bool { return id.Kind() != resource.KindInstance })
	changing, err := p.EC2.Instances(ctx, ids...)
	if err != nil { // an instance that is left out would pass for one that is back
		for _, instance := range recovering {
			if !instance.State.Gone() {
				err = errors.Join(err, p.startRecovery(ctx, instance))
			}
		}
		return errors.Join(err, p.keepOutages(ctx, nil))
	}
	return p.keepSafe(ctx, slices.Concat(changing, recovering))
}

func living(instances []resource.Instance) map[resource.ID]resource.Instance {
	byID := make(map[resource.ID]resource.Instance, len(instances))
	for _, instance := range instances {
		if !instance.State.Gone() {
			byID[instance.ID] = instance
		}
	}
	return byID
}

func sortedSet(ids []resource.ID) []resource.ID {
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}
