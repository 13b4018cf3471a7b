package patrol

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/family"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// listingStages write a roster: the ids of every subject, in slices that sort by urgency. It says only where to go.
// Whoever walks it reads each subject afresh, and concludes nothing from what it lacks.
func (w *worker) listingStages() []stage {
	stages := []stage{{"watches", w.flagWatches}, {"instances", w.listInstances}, {"volumes", w.listVolumes}}
	for _, f := range w.Standalone {
		list := func(ctx context.Context, _ string) (string, error) { return "", w.listStandalone(ctx, f) }
		stages = append(stages, stage{casefile.Stage(f.Kinds()[0]), list})
	}
	return stages
}

// flagWatches runs in every pass, since a rollback to an earlier version drops the flags again.
func (w *worker) flagWatches(ctx context.Context, after string) (string, error) {
	next, err := w.Ledger.FlagWatches(ctx, after, w.sizes.Page)
	if err == nil && next == "" {
		w.cursor.Flagged = true
	}
	return next, err
}

func (w *worker) listInstances(ctx context.Context, token string) (string, error) {
	w.Paces.Calls.Wait(ctx, 1)
	instances, next, err := w.EC2.ListInstancePages(ctx, w.sizes.Page)(token)
	if err != nil {
		return "", err
	}
	instances = slices.DeleteFunc(instances, func(i resource.Instance) bool { return !w.enrolled(i) })
	if err := w.addInstances(ctx, instances); err != nil {
		return "", err
	}
	return next, nil
}

func (w *worker) enrolled(instance resource.Instance) bool {
	return w.Settings.TermsFor(instance.Tags).Mode != settings.Off
}

func (w *worker) addInstances(
	ctx context.Context, instances []resource.Instance, others ...diagnose.Observation,
) error {
	for i, instance := range instances {
		if instance.State.Gone() {
			continue
		}
		spec, err := w.EC2.Type(ctx, instance.Type)
		if err != nil {
			return err
		}
		others = append(others, diagnose.Observation{Subject: instance.ID, Instance: &instances[i], Type: spec})
	}
	return w.addToRoster(ctx, others)
}

// listVolumes adds the volumes that have no instance, and the instances that are watched only for a volume's sake.
func (w *worker) listVolumes(ctx context.Context, token string) (string, error) {
	w.Paces.Calls.Wait(ctx, 1)
	volumes, next, err := w.EC2.ListVolumePages(ctx, w.sizes.Page)(token)
	if err != nil {
		return "", err
	}
	var unattached []diagnose.Observation
	var hostIDs []resource.ID
	for _, volume := range volumes {
		_, tagged := volume.Tags[settings.TagMode]
		switch {
		case w.Settings.TermsFor(volume.Tags).Mode == settings.Off:
		case volume.AttachedTo == "":
			alone := diagnose.Observation{Subject: volume.ID, Volumes: []resource.Volume{volume}}
			unattached = append(unattached, alone)
		case tagged:
			hostIDs = append(hostIDs, volume.AttachedTo)
		}
	}
	var hosts []resource.Instance
	for batch := range slices.Chunk(sortedSet(hostIDs), w.sizes.Slice) {
		if len(hosts) > 0 { // the first shares its turn with the page, which is another action
			w.Paces.Calls.Wait(ctx, 1)
		}
		found, err := w.EC2.Instances(ctx, batch...)
		if err != nil {
			return "", err
		}
		hosts = append(hosts, found...)
	}
	if err := w.addInstances(ctx, slices.DeleteFunc(hosts, w.enrolled), unattached...); err != nil {
		return "", err
	}
	return next, nil
}

// listStandalone lets a family that cannot be listed hold up no other.
func (w *worker) listStandalone(ctx context.Context, f family.Standalone) error {
	subjects, cause := f.List(ctx)
	state, err := w.Ledger.Fleet(ctx)
	if err != nil {
		return err
	}
	for _, kind := range f.Kinds() {
		if cause != nil {
			w.Log.WarnContext(ctx, "could not list a kind of resource", "kind", kind, "error", cause)
		}
		w.note(ctx, w.followListing(ctx, kind, state.Unlisted[kind], cause))
	}
	subjects = slices.DeleteFunc(subjects, func(o diagnose.Observation) bool { return !w.WatchesAny(o) })
	return w.addToRoster(ctx, subjects)
}

// addToRoster writes one page's subjects. The keys follow from the cursor, so a page that is listed twice adds nothing.
func (w *worker) addToRoster(ctx context.Context, subjects []diagnose.Observation) error {
	pass := &w.cursor.Pass
	if pass.Roster.ID == "" {
		pass.Roster.ID = fmt.Sprintf("%d-%d", pass.BeganAt.Unix(), w.cursor.Revision)
	}
	ranked := map[urgency][]resource.ID{}
	for _, o := range subjects {
		rank := w.urgencyOf(o)
		ranked[rank] = append(ranked[rank], o.Subject)
	}
	for _, rank := range slices.Sorted(maps.Keys(ranked)) {
		for i, ids := range slices.Collect(slices.Chunk(ranked[rank], w.sizes.Slice)) {
			slice := ledger.Slice{Key: fmt.Sprintf("%s/%06d/%04d", rank, pass.Slices, i), Subjects: ids}
			if err := w.Ledger.AddSlice(ctx, pass.Roster.ID, slice, w.Now()); err != nil {
				return err
			}
		}
	}
	pass.Done += len(subjects)
	return nil
}
