package rdsread

import (
	"context"
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Quote is what reservations do to the prices of a database that has its market. A guard passes the fleet's record as
// it has just read it, and so gets fresh facts. A planner passes nil.
func (r *Reader) Quote(ctx context.Context, d rds.Database, fleet *casefile.Fleet) (*commitment.Quote, error) {
	use := d.Billed()
	source := observe.PoolSource{
		Databases: true, Reservations: r.Reservations, Running: r.billed,
		Market: fmt.Sprint(d.Engine, d.Licence, deployment(d)),
		// No reservation spans engines, so what the others cost has no bearing on this one's change.
		List: func(u commitment.Usage) resource.USD {
			hardware := rds.TypeOf(d.Market.Types, resource.DatabaseClass(u.Type))
			return d.Market.Prices.Hourly(hardware) / resource.USD(use.Count)
		},
	}
	of := observe.Priced{ID: d.ID, Uses: []commitment.Use{use}, Count: 1, Off: d.State == rds.Stopped, Fleet: fleet}
	return r.account.Quote(ctx, source, of)
}

// billed takes every stopped database as resting, since RDS starts it again after a week.
func (r *Reader) billed(ctx context.Context, except []resource.ID) (running, resting []commitment.Use, err error) {
	all, err := r.Databases(ctx)
	for _, d := range all {
		switch {
		case slices.Contains(except, d.ID):
		case d.State == rds.Stopped:
			resting = append(resting, d.Billed())
		default:
			running = append(running, d.Billed())
		}
	}
	return running, resting, err
}
