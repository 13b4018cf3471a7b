package observe

import (
	"context"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Commitments reads what Reserved Instances and Savings Plans do to prices. It is an interface so that only the
// functions that price a change of type link its SDKs.
type Commitments interface {
	// Quote is nil where no commitment bears on the pool.
	Quote(ctx context.Context, pool PoolSource, of Priced) (*commitment.Quote, error)
}

// PoolSource is a family's way to read its pool.
type PoolSource struct {
	// Databases tells RDS's pool from EC2's.
	Databases    bool
	Reservations func(context.Context) ([]commitment.Reservation, error)
	// Running lists what is billed now and what is resting, without the resources named and their members.
	Running func(ctx context.Context, except []resource.ID) (running, resting []commitment.Use, err error)
	// List gives hourly list prices. Pools of one Market have the same ones.
	List   func(commitment.Usage) resource.USD
	Market string
	Units  func(resource.TypeName) float64
}

// Priced is the resource that a quote is for.
type Priced struct {
	ID resource.ID
	// Uses are of one type, and make up Count instances.
	Uses  []commitment.Use
	Count int
	// Off means that it is stopped, and StartedAt is when it last started, if that is known.
	Off       bool
	StartedAt time.Time
	// Fleet is set by a guard, which wants fresh facts that agree with that reading of the record.
	Fleet *casefile.Fleet
}

// Quote is nil in a function that reads no commitments.
func (a *Account) Quote(ctx context.Context, pool PoolSource, of Priced) (*commitment.Quote, error) {
	if a.Commitments == nil || !slices.ContainsFunc(of.Uses, func(u commitment.Use) bool { return u.Count > 0 }) {
		return nil, nil
	}
	return a.Commitments.Quote(ctx, pool, of)
}

// DiscountPct is the discount on On-Demand prices that the settings give.
func (a *Account) DiscountPct() float64 {
	if a.Settings == nil {
		return 0
	}
	return a.Settings.Commitments.DiscountPct
}

// Last returns the value that a cache has in memory, however old.
func (c *Cache[T]) Last(name string) T { return (*c)[name].value }
