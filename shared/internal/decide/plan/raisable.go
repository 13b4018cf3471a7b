package plan

import (
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/owner"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// failureCooldown is how long one failed change of a volume keeps its instance from being stopped for the next.
const failureCooldown = resource.Day

// mayModify reports whether burstguard would raise a volume that has the room.
func (in Input) mayModify(id resource.ID) bool {
	return in.inChangingMode(id) && in.whyNotRaisable(id) == ""
}

func (in Input) inChangingMode(id resource.ID) bool {
	return in.terms(id).ModeFor(settings.ModifyVolume).Changes()
}

// whyNotRaisable says why the guards would hold back any raise of a volume, whatever its mode, or nothing.
func (in Input) whyNotRaisable(id resource.ID) string {
	volume, _ := in.Volume(id)
	record := in.Record(id)
	owner, owned := owner.ControllerOf(volume.Tags)
	_, withdrawn := record.Withdrawn(settings.ModifyVolume, in.Now, time.Duration(in.Settings.StepDownAfter))
	switch {
	case volume.Operator != "":
		return fmt.Sprintf("%s manages %s", volume.Operator, id)
	case owned:
		return fmt.Sprintf("%s owns %s", owner.Name, id)
	case in.Forced: // a manual event overrides the rest
		return ""
	case record.Setbacks[settings.ModifyVolume].NeedsPerson():
		return fmt.Sprintf("changing %s has gone wrong, and is set aside", id)
	case withdrawn || record.PutBacks(settings.ModifyVolume, in.Now) > casefile.MaxReapplied:
		return fmt.Sprintf("the last change of %s was taken back", id)
	}
	return ""
}

// raisesAfterResize is what it adds in a month to raise volumes once their instance has the room. If one of them
// could not be raised it says why, since a stripe goes at the pace of its slowest volume.
func (in Input) raisesAfterResize(ids []resource.ID) (added resource.USD, obstacle string) {
	for _, id := range ids {
		if obstacle := in.whyNotRaisable(id); obstacle != "" {
			return 0, obstacle
		}
		raise, found := in.raiseWithRoom(id)
		setback := in.Record(id).Setbacks[settings.ModifyVolume]
		switch {
		case !found:
			return 0, fmt.Sprintf("no spec that %s may be given lifts its limit", id)
		case !in.mayResize(): // it is all advice, for the volumes as for the instance
		case !in.inChangingMode(id):
			return 0, fmt.Sprintf("%s is not in auto or approve mode", id)
		case in.Now.Sub(setback.At) < failureCooldown && !in.Forced:
			return 0, fmt.Sprintf("a change of %s has just failed", id)
		case !in.affords(id, raise):
			return 0, fmt.Sprintf("raising %s would cost more than limits.per_change_usd allows", id)
		}
		added += in.Record(id).NeedsUSD(raise.AddedUSD())
	}
	return added, ""
}

func (in Input) mayResize() bool { return in.terms(in.Instance.ID).ModeFor(settings.Resize).Changes() }

// raiseWithRoom is the plan that a volume at its ceiling would get on an instance that is large enough.
func (in Input) raiseWithRoom(id resource.ID) (casefile.Plan, bool) {
	volume, _ := in.Volume(id)
	for _, r := range in.Diagnosis {
		if r.Resource != id || !r.Binds() {
			continue
		}
		options := in.volumeOptionsFor(volume, r)
		options.instanceMax = ioRates{}
		want := in.withOtherLimit(options, r, r.Wanted)
		p, found := options.plan(want)
		if !found {
			continue
		}
		if smaller, fits := in.smallerStep(options, want); fits && !in.affords(id, p) {
			return smaller, true
		}
		return p, true
	}
	return casefile.Plan{}, false
}

// whyResizeGainsNothing says what would keep volumes as they are after a resize that is only for them, or nothing.
// It sets no money aside for the raises, and cannot know that IAM would deny one that has not been tried.
func (in Input) whyResizeGainsNothing(resize casefile.Plan, volumes []resource.ID) string {
	raises, obstacle := in.raisesAfterResize(volumes)
	if obstacle != "" || !in.mayResize() {
		return obstacle
	}
	left := in.LeftUSD - in.Record(in.Instance.ID).NeedsUSD(resize.AddedUSD())
	// A resize that does not fit by itself is left to the budget guard, which pages and tries again.
	if left >= 0 && raises > left {
		return fmt.Sprintf("the raises need %s a month, and the resize would leave %s "+
			"under limits.monthly_usd and any policy's budget", raises.Cents(), left.Cents())
	}
	return ""
}

// withoutStuckVolumes takes out of an instance's reading the demand of volumes that are not going to be raised.
func (in Input) withoutStuckVolumes(r diagnose.Reading) diagnose.Reading {
	if r.Unraised == nil {
		return r
	}
	if _, obstacle := in.raisesAfterResize(r.Unraised.Volumes); obstacle != "" {
		return r.Unraised.Reading
	}
	return r
}
