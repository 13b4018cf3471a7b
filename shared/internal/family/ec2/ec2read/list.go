package ec2read

import (
	"cmp"
	"context"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// List implements family.Reader.
func (r *Reader) List(ctx context.Context) ([]diagnose.Observation, error) {
	instances, err := r.ListInstances(ctx)
	if err != nil {
		return nil, err
	}
	return r.ListWith(ctx, instances)
}

// ListInstances lists those that are watched, and those with the recovering tag whether enrolled or not.
func (r *Reader) ListInstances(ctx context.Context) ([]resource.Instance, error) {
	return r.InstancesTagged(ctx, r.tagsInScope(settings.TagMode, settings.TagRecovering)...)
}

// ListInstancePages is ListInstances a page at a time.
func (r *Reader) ListInstancePages(ctx context.Context, size int) paging.Reader[resource.Instance] {
	return r.InstancePages(ctx, size, r.tagsInScope(settings.TagMode, settings.TagRecovering)...)
}

// ListVolumePages lists, a page at a time, the volumes that may be watched in their own right.
func (r *Reader) ListVolumePages(ctx context.Context, size int) paging.Reader[resource.Volume] {
	return r.VolumePages(ctx, size, r.tagsInScope(settings.TagMode)...)
}

// tagsInScope are the keys to list by. There are none if everything is in scope.
func (r *Reader) tagsInScope(keys ...string) []string {
	if r.account.Settings.Scope == settings.ScopeAll {
		return nil
	}
	return keys
}

// ListWith is List for a caller that has called ListInstances already.
func (r *Reader) ListWith(ctx context.Context, instances []resource.Instance) ([]diagnose.Observation, error) {
	tagged, err := r.VolumesTagged(ctx, r.tagsInScope(settings.TagMode)...)
	if err != nil {
		return nil, err
	}
	return r.Join(ctx, instances, tagged)
}

// Join makes subjects of whole listings of instances and volumes, and reads what those lead to.
func (r *Reader) Join(
	ctx context.Context, instances []resource.Instance, tagged []resource.Volume,
) ([]diagnose.Observation, error) {
	slices.SortFunc(tagged, func(a, b resource.Volume) int { return cmp.Compare(a.ID, b.ID) })
	known := make(map[resource.ID]bool, len(instances))
	for _, instance := range instances {
		known[instance.ID] = true
	}
	var subjects []diagnose.Observation
	var hosts []resource.ID
	for _, volume := range tagged {
		if volume.AttachedTo == "" {
			subjects = append(subjects, r.unattached(volume))
		} else if !known[volume.AttachedTo] {
			known[volume.AttachedTo] = true
			hosts = append(hosts, volume.AttachedTo)
		}
	}
	unenrolled, err := r.Instances(ctx, hosts...)
	if err != nil {
		return nil, err
	}
	instances = append(instances, unenrolled...)
	instances = slices.DeleteFunc(instances, func(i resource.Instance) bool { return i.State.Gone() })
	attached, err := r.attached(ctx, instances, tagged)
	if err != nil {
		return nil, err
	}
	for i := range instances {
		instance := &instances[i]
		spec, err := r.Type(ctx, instance.Type)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, diagnose.Observation{
			Now: r.account.Now(), Subject: instance.ID, Instance: instance, Type: spec, Volumes: attached[instance.ID],
		})
	}
	return subjects, nil
}

// unattached observes a volume that has no instance.
func (r *Reader) unattached(volume resource.Volume) diagnose.Observation {
	return diagnose.Observation{Now: r.account.Now(), Subject: volume.ID, Volumes: []resource.Volume{volume}}
}

// attached returns each instance's volumes. It reads them only for an instance with a volume that is not listed.
func (r *Reader) attached(
	ctx context.Context, instances []resource.Instance, listed []resource.Volume,
) (map[resource.ID][]resource.Volume, error) {
	byInstance := map[resource.ID][]resource.Volume{}
	for _, volume := range listed {
		byInstance[volume.AttachedTo] = append(byInstance[volume.AttachedTo], volume)
	}
	var ids []resource.ID
	for _, instance := range instances {
		unlisted := slices.ContainsFunc(instance.Volumes, func(id resource.ID) bool {
			return !slices.ContainsFunc(byInstance[instance.ID], func(v resource.Volume) bool { return v.ID == id })
		})
		if unlisted && r.account.Settings.Scope != settings.ScopeAll {
			ids = append(ids, instance.ID)
			delete(byInstance, instance.ID)
		}
	}
	volumes, err := r.VolumesOf(ctx, ids...)
	for _, volume := range volumes {
		same := func(v resource.Volume) bool { return v.ID == volume.ID }
		if !slices.ContainsFunc(byInstance[volume.AttachedTo], same) {
			byInstance[volume.AttachedTo] = append(byInstance[volume.AttachedTo], volume)
		}
	}
	return byInstance, err
}
