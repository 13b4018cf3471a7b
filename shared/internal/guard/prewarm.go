package guard

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/settings"
)

// event keeps a pre-warm to its time.
func event(f Facts) casefile.Verdict {
	e := *f.Case.Event
	same := func(other settings.Event) bool { return other.String() == e.String() }
	switch {
	case !f.Now.Before(e.Until):
		return verdict(casefile.Lapse, "the event ended at %s", stamp(e.Until))
	case f.Case.Origin == casefile.FromSettings && !slices.ContainsFunc(f.Settings.Prewarm, same):
		return verdict(casefile.Lapse, "the settings no longer name the event")
	case f.Now.Before(e.RaiseAt()):
		return waitUntil(e.RaiseAt(), "it is not due until %s", stamp(e.RaiseAt()))
	}
	return pass
}

func groupOwner(f Facts) casefile.Verdict {
	if owner, owned := OwnerOf(f.Tags); owned {
		return verdict(casefile.AdviseOnly, "%s owns the group and sets its size; raise the minimum there", owner.Name)
	}
	return pass
}
