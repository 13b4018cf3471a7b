package casefile

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// routineLook is the least time from one look to the next at a subject that is only forecast daily.
const routineLook = resource.Day - 5*time.Minute

// NeedsAttention reports whether every round has to see the watch, however large the fleet: it may page, it bears on
// the budget, or its subject is in trouble or is to be looked at early. The rest can wait for a worker's pass.
func (w *Watch) NeedsAttention() bool {
	switch {
	case len(w.Throttles) > 0, len(w.Refusals) > 0, !w.MeterUntil.IsZero():
		return true
	case w.Retired:
		return false
	case w.Subject.Kind() == resource.KindGroup, w.NearUnseen():
		return true
	case w.Terms == "": // it has yet to be looked at, or is no longer enrolled
		return false
	}
	alarmed := !w.AlarmedAt.IsZero() && w.LookedAt.Sub(w.AlarmedAt) < resource.Day
	early := w.LookAt.Sub(w.LookedAt) < routineLook
	return alarmed || early || w.StoppedWithCase || len(w.Found) > 0 || w.SurplusUSD > 0
}
