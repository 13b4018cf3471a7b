package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Effect is what later metrics say of a fix.
type Effect string

// The effects.
const (
	TooEarly Effect = "too-early"
	Worked   Effect = "worked"
	// StillBound means that the same limit binds at its new value.
	StillBound Effect = "still-bound"
)

// verifySpan of metrics from after a fix is enough to see a plateau at a new limit.
const verifySpan = 2 * plateauSpan

// Verify judges a fix from the metrics reported since it took full effect, and says what they show.
func Verify(o Observation, c *casefile.Case, since time.Time) (Effect, string) {
	use, unit := o.signal(c.Resource, resource.CPUUtilization), Unit{1, "%.0f%% CPU"}
	if c.Resource.Kind() == resource.KindVolume {
		use, unit = o.VolumeIOPS(c.Resource), InIOPS
	}
	later := use.since(since).Finest()
	if later.Covered() < plateauSpan || later.Length() < verifySpan {
		return TooEarly, ""
	}
	seen := resource.Span(later.Length()) + " of later metrics show "
	diagnosis := Diagnose(o)
	if c.Action.Lowers() { // it answers no limit, and must not have brought any on
		if i := slices.IndexFunc(diagnosis, func(r Reading) bool { return r.Resource == c.Resource && r.Binds() && !r.FillsAnyCPU() }); i >= 0 {
			return StillBound, seen + "that " + diagnosis[i].Summary
		}
		return Worked, seen + unit.Format(later.Mean()) + ", and no limit binds"
	}
	r, found := diagnosis.Of(c.Resource, c.Limit)
	switch {
	case !found:
		return Worked, seen + unit.Format(later.Mean()) + afterCredits(o, c)
	case r.Status == casefile.Unknown:
		return TooEarly, ""
	case r.Status == casefile.Throttled && r.Confidence != casefile.Low:
		return StillBound, seen + "that " + r.Summary
	}
	return Worked, seen + "that " + r.Summary
}

func afterCredits(o Observation, c *casefile.Case) string {
	switch {
	case c.Limit == settings.CPUCredits && o.Instance != nil && o.Instance.CreditMode == resource.Unlimited:
		return ", which credits no longer limit"
	case c.Limit == "":
		return ""
	}
	return fmt.Sprintf(", and the %s limit is gone", c.Limit)
}
