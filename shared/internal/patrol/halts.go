package patrol

import (
	"context"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/ledger"
	"github.com/burstguard/burstguard/shared/internal/notify"
)

// A storm is at least stormLeast subjects, and stormShare of the fleet, that went into ALARM within stormSpan.
const (
	stormLeast = 10
	stormShare = 0.3
	stormSpan  = 6 * time.Hour
)

// keepHalts sets and clears the storm, and tells people of a storm or a tripped breaker, once each.
func (p Patrol) keepHalts(ctx context.Context, inAlarm, subjects int) error {
	fleet, err := p.Ledger.Fleet(ctx)
	if err != nil {
		return err
	}
	storm := inAlarm >= stormLeast && float64(inAlarm) >= stormShare*float64(subjects)
	reason := fmt.Sprintf("%d of %d instances went into ALARM within hours of each other, so the cause is probably elsewhere", inAlarm, subjects)
	untold := fleet.Tripped != nil && !fleet.Tripped.Told
	if storm == (fleet.Storm != nil) && !untold {
		return nil
	}
	if untold {
		if err := p.Tell(ctx, notify.Page("", "the breaker tripped", "All changes but recovery are halted: "+fleet.Tripped.Reason+".")); err != nil {
			return err
		}
	}
	if storm && fleet.Storm == nil {
		if err := p.Tell(ctx, notify.Page("", "much of the fleet is in ALARM", "Stops are held back, and online fixes go on: "+reason+".")); err != nil {
			return err
		}
	}
	return p.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		stored, err := tx.Fleet()
		if err != nil {
			return err
		}
		if untold && stored.Tripped != nil {
			stored.Tripped.Told = true
		}
		if !storm {
			stored.Storm = nil
		} else if stored.Storm == nil {
			stored.Storm = &casefile.Halt{At: p.Now(), Reason: reason, Told: true}
		}
		return nil
	})
}
