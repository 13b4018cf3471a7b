package patrol

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
)

// burstsKnownFor is how long a look that found a volume's bursts answers for them, should they go on.
const burstsKnownFor = 6 * time.Hour

// lookAtBursts plans a look for each limit whose exceeded check stays set. An alarm on its use would never fire.
func (d *checkDue) lookAtBursts(watch *casefile.Watch, recent *readings) {
	for _, rule := range d.checked {
		known := slices.Contains(watch.Found, rule.Name) && d.is.At.Sub(watch.LookedAt) < burstsKnownFor
		at, coming := diagnose.BurstsShowAt(recent.sum(rule.Exceeded), recent.until)
		if coming && !known && at.After(watch.LookedAt) {
			watch.LookBy(at)
		}
	}
}
