package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/diagnose"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

// Subject is one of many that are read together, and that succeeds or fails by itself.
type Subject struct {
	diagnose.Observation
	// Agent is the CloudWatch agent's series for the instance.
	Agent []resource.Probe
	// Err is the first read that failed. Later reads pass the subject over.
	Err error
}

func gone(id resource.ID) error { return fmt.Errorf("%w: %s", ErrGone, id) }

// Instance reads one instance with its credit mode.
func (a *Account) Instance(ctx context.Context, id resource.ID) (resource.Instance, resource.InstanceType, error) {
	found, err := a.instances(ctx, nil, []resource.ID{id})
	if err == nil && len(found) == 0 {
		err = gone(id)
	}
	var subjects []*Subject
	if err == nil {
		subjects, err = a.Assemble(ctx, found, nil)
	}
	if err != nil {
		return resource.Instance{}, resource.InstanceType{}, err
	}
	return *subjects[0].Instance, subjects[0].Type, subjects[0].Err
}

// Volume reads one volume.
func (a *Account) Volume(ctx context.Context, id resource.ID) (resource.Volume, error) {
	found, err := a.Cloud.Volumes(ctx, id)
	if err != nil {
		return resource.Volume{}, err
	}
	if len(found) == 0 {
		return resource.Volume{}, gone(id)
	}
	return found[0], nil
}

// instances adds those of ids to the ones found already, and leaves out what is terminated.
func (a *Account) instances(ctx context.Context, found []resource.Instance, ids []resource.ID) ([]resource.Instance, error) {
	for range 2 { // EC2 can lose sight of one for a moment, and an order or a notice comes only once
		missing := slices.DeleteFunc(slices.Clone(ids), func(id resource.ID) bool {
			return slices.ContainsFunc(found, func(in resource.Instance) bool { return in.ID == id })
		})
		more, err := a.Cloud.Instances(ctx, missing...)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return slices.DeleteFunc(found, func(in resource.Instance) bool { return in.State.Gone() }), nil
}

// Assemble makes a subject of each listed instance, with its type, credit mode, placement and volumes.
func (a *Account) Assemble(ctx context.Context, instances []resource.Instance, volumes []resource.Volume) ([]*Subject, error) {
	attached := map[resource.ID][]resource.Volume{}
	for _, volume := range volumes {
		attached[volume.AttachedTo] = append(attached[volume.AttachedTo], volume)
	}
	subjects, burstable := make([]*Subject, len(instances)), []resource.ID(nil)
	for i, instance := range instances {
		spec, err := a.Type(ctx, instance.Type)
		if err != nil {
			return nil, err
		}
		if spec.Burstable {
			burstable = append(burstable, instance.ID)
		}
		subjects[i] = &Subject{Observation: diagnose.Observation{
			Now: a.Now(), Subject: instance.ID, Instance: &instance, Type: spec, Volumes: attached[instance.ID],
			WorkloadStated: a.Settings.TermsFor(instance.Tags).WorkloadStated,
		}}
	}
	modes, err := a.Cloud.CreditModes(ctx, burstable...)
	unreadGroups := map[string]error{}
	for _, s := range subjects {
		switch in := s.Instance; {
		case s.Type.Burstable && modes[in.ID] == "":
			s.Err = cmp.Or(err, fmt.Errorf("EC2 gave no credit mode for %s", in.ID))
		case unreadGroups[in.PlacementGroup] != nil:
			s.Err = unreadGroups[in.PlacementGroup]
		default:
			in.CreditMode = modes[in.ID]
			in.PlacementStrategy, s.Err = a.placement(ctx, in)
			unreadGroups[in.PlacementGroup] = s.Err
		}
	}
	return subjects, nil
}

// placement trusts what was read since the instance started, as a group cannot be replaced while it has members.
func (a *Account) placement(ctx context.Context, in *resource.Instance) (resource.PlacementStrategy, error) {
	if in.PlacementGroup == "" {
		return "", nil
	}
	return a.placements.get(ctx, a, "placement/"+in.PlacementGroup, min(a.Now().Sub(in.StartedAt), marketLife), func() (resource.PlacementStrategy, error) {
		return a.Cloud.PlacementStrategy(ctx, in.PlacementGroup)
	})
}

// Locate reads a resource together with its instance and that instance's other volumes, but no metrics.
func (a *Account) Locate(ctx context.Context, id resource.ID) (diagnose.Observation, error) {
	s := a.LocateAll(ctx, id)[id]
	return s.Observation, s.Err
}

// LocateAll is Locate for any number of resources, in about as many calls as for one. Each id has an entry, and an
// instance shares its own with its volumes.
func (a *Account) LocateAll(ctx context.Context, ids ...resource.ID) map[resource.ID]*Subject {
	located, byKind := map[resource.ID]*Subject{}, map[resource.Kind][]resource.ID{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		byKind[id.Kind()] = append(byKind[id.Kind()], id)
	}
	// Asking by volume saves the call that would name its instance. What it does not find takes that longer way.
	hosts, err := a.Cloud.InstancesWith(ctx, byKind[resource.KindVolume]...)
	if err != nil {
		a.Log.WarnContext(ctx, "could not find instances by their volumes", "error", err)
	}
	if err = a.locateInstances(ctx, located, hosts, byKind[resource.KindInstance]); err == nil {
		err = a.locateVolumes(ctx, located, byKind[resource.KindVolume])
	}
	for _, id := range ids {
		if located[id] != nil {
			continue
		}
		located[id] = &Subject{Observation: diagnose.Observation{Now: a.Now(), Subject: id}}
		switch id.Kind() {
		case resource.KindInstance, resource.KindVolume:
			located[id].Err = cmp.Or(err, gone(id))
		case resource.KindGroup:
			_, located[id].Err = a.Group(ctx, id)
		default: // a gateway has only its metrics
		}
	}
	return located
}

func (a *Account) locateInstances(ctx context.Context, located map[resource.ID]*Subject, found []resource.Instance, ids []resource.ID) error {
	found, err := a.instances(ctx, found, ids)
	if err != nil {
		return err
	}
	live := make([]resource.ID, len(found))
	for i, instance := range found {
		live[i] = instance.ID
	}
	volumes, err := a.Cloud.VolumesOf(ctx, live...)
	if err != nil {
		return err
	}
	subjects, err := a.Assemble(ctx, found, volumes)
	for _, s := range subjects {
		for _, id := range s.Resources() {
			located[id] = s
		}
		for _, volume := range volumes { // a shared volume belongs to the first of its instances, and loads them all
			if volume.MultiAttach && volume.AttachedTo != s.Subject && slices.Contains(s.Instance.Volumes, volume.ID) {
				s.Volumes = append(s.Volumes, volume)
			}
		}
	}
	return err
}

// locateVolumes adds those that no instance has led to: they are unattached, or were attached a moment ago.
func (a *Account) locateVolumes(ctx context.Context, located map[resource.ID]*Subject, ids []resource.ID) error {
	volumes, err := a.Cloud.Volumes(ctx, slices.DeleteFunc(ids, func(id resource.ID) bool { return located[id] != nil })...)
	if err != nil {
		return err
	}
	hosts := map[resource.ID]bool{}
	for _, volume := range volumes {
		if volume.AttachedTo == "" {
			located[volume.ID] = &Subject{Observation: diagnose.Observation{Now: a.Now(), Subject: volume.ID, Volumes: []resource.Volume{volume}}}
		} else if located[volume.AttachedTo] == nil {
			hosts[volume.AttachedTo] = true
		}
	}
	err = a.locateInstances(ctx, located, nil, slices.Sorted(maps.Keys(hosts)))
	for _, volume := range volumes {
		if host := located[volume.AttachedTo]; host != nil {
			located[volume.ID] = host
		}
	}
	return err
}
