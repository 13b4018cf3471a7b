package guard

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/catalog"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

// VolumeFacts describe a volume that is about to be modified.
type VolumeFacts struct {
	resource.Volume
	Modification resource.Modification
}

var volumeRules = []rule{
	{"service-managed", volumeManaged}, {"volume-rules", validTarget}, {"growth", growth},
	{"modification", modificationUnderWay}, {"changes-per-day", changesPerDay},
}

func volumeManaged(f Facts) casefile.Verdict {
	if owner := f.Volume.Operator; owner != "" {
		return refuse("%s manages the volume; change it through that service", owner)
	}
	if owner, owned := OwnerOf(f.Tags); owned {
		return verdict(casefile.AdviseOnly, "%s owns the volume; %s", owner.Name, owner.VolumeAdvice)
	}
	return pass
}

func validTarget(f Facts) casefile.Verdict {
	from, to := f.Volume.Spec, f.Case.Plan.After.Config.Volume
	switch err := catalog.CheckSpec(to, f.Volume.Outpost); {
	case err != nil:
		return refuse("%v; choose other figures", err)
	case from.Type == resource.Magnetic:
		return refuse("a magnetic volume is not modified in place; restore a snapshot of it as gp3")
	case to.Size < from.Size:
		return refuse("a volume cannot shrink from %d to %d GiB; copy its data to a new one", from.Size, to.Size)
	case f.Volume.MultiAttach && to.Type != resource.IO1 && to.Type != resource.IO2:
		return refuse("a Multi-Attach volume can only be io1 or io2")
	}
	return pass
}

func growth(f Facts) casefile.Verdict {
	if size := f.Case.Plan.After.Config.Volume.Size; size > f.Volume.Spec.Size && int(size) > f.Settings.Volumes.GrowToGiB {
		return refuse("growing to %d GiB cannot be undone, and volumes.grow_to_gib is %d; raise it, or grow the volume by hand",
			size, f.Settings.Volumes.GrowToGiB)
	}
	return pass
}

func modificationUnderWay(f Facts) casefile.Verdict {
	if m := f.Volume.Modification; m.UnderWay() {
		return waitUntil(f.Now.Add(longRetry), "an earlier modification is still %s", m.State)
	}
	if state := f.Volume.State; state != resource.InUse && state != resource.Available {
		return waitUntil(f.Now.Add(longRetry), "the volume is %s", state)
	}
	return pass
}

// changesPerDay keeps the last of AWS's four changes back for an undo. EC2 shows only the latest change, so of other
// people's it can count only that one.
func changesPerDay(f Facts) casefile.Verdict {
	times := slices.Clone(f.Record.Retracted)
	for _, change := range f.Record.Changes {
		times = append(times, change.At)
	}
	latest := f.Volume.Modification.StartedAt
	if !slices.ContainsFunc(times, func(ours time.Time) bool { return latest.Before(ours.Add(time.Minute)) }) {
		times = append(times, latest)
	}
	times = casefile.Within(times, f.Now, resource.Day)
	allowed := catalog.ChangesPerDay - 1
	if f.undoing() {
		allowed++
	}
	if len(times) < allowed {
		return pass
	}
	slices.SortFunc(times, time.Time.Compare)
	return waitUntil(times[len(times)-allowed].Add(resource.Day),
		"the volume has had %d of its %d changes in 24 hours, and the last is kept for an undo", len(times), catalog.ChangesPerDay)
}
