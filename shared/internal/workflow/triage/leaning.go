package triage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// endNotice is the time that people get to renew a commitment.
const endNotice = 14 * resource.Day

// followCommitment looks after a change that leans on a commitment. It has the budget hold what the change costs now,
// tells people before the commitment ends, and returns the time until the next of those dates, or zero.
func (t Triage) followCommitment(
	ctx context.Context, in *observe.Examined, record *casefile.Record,
) (time.Duration, error) {
	present := in.BilledType()
	change, leans := record.Leans(present)
	if !leans {
		return 0, nil
	}
	if err := in.LoadPricing(ctx); err != nil {
		return 0, err
	}
	q := in.Cover()
	if q != nil && q.Unknown != "" {
		return resource.Day, nil
	}
	if err := t.holdForLeaning(ctx, record, change, change.Leaning.HoldUSD(q.Covered(present))); err != nil {
		return 0, err
	}
	end, hourly := q.NextRise()
	if end.IsZero() {
		return 0, nil
	}
	left, day := end.Sub(in.Now), end.UTC().Format(time.DateOnly)
	if left > endNotice {
		return left - endNotice, nil
	}
	topic := "a commitment ends on " + day
	if in.Now.Before(record.SuppressedUntil[topic]) {
		return left, nil
	}
	rise := change.Leaning.Discounted(hourly * resource.HoursPerMonth * resource.USD(change.Leaning.Members)).Cents()
	next := "burstguard then looks for a cheaper type, under the usual rules for approval and windows."
	if change.Leaning.Needs == (casefile.Size{}) {
		next = "A person chose the type, so burstguard does not plan it again then."
	}
	notice := notify.About(record.Resource, "loses its commitment on "+day+": renew it, or expect a change",
		fmt.Sprintf("Case %s moved it to %s, which a commitment pays for until %s.", change.Case, present, day),
		fmt.Sprintf("Unless that is renewed, it costs %s a month more from then.", rise), next)
	notice.Routine = false // a later message could come after the end
	if err := t.Notify(ctx, notice); err != nil {
		return 0, err
	}
	return left, t.suppress(ctx, record.Resource, topic, in.Now, left+resource.Day)
}

// holdForLeaning sets the change's share of the budget, unless another change has come since the look began.
func (t Triage) holdForLeaning(
	ctx context.Context, seen *casefile.Record, change casefile.Change, hold resource.USD,
) error {
	if seen.Reserved[change.Case] == hold {
		return nil
	}
	return t.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		record, recordErr := tx.Record(seen.Resource)
		fleet, fleetErr := tx.Fleet()
		if err := errors.Join(recordErr, fleetErr); err != nil {
			return err
		}
		if record.LastChange().Case == seen.LastChange().Case {
			fleet.Reserve(record, change.Case, hold)
		}
		return nil
	})
}
