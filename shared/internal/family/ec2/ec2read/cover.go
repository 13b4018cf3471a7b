package ec2read

import (
	"context"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// PricesOf are the prices for an instance's platform, with what commitments do to them. A guard passes the fleet's
// record as it has just read it, and so gets fresh facts. A planner passes nil.
func (r *Reader) PricesOf(ctx context.Context, i resource.Instance, fleet *casefile.Fleet) (catalog.Prices, error) {
	of := observe.Priced{ID: i.ID, Count: 1, Off: i.State == resource.Stopped, StartedAt: i.StartedAt, Fleet: fleet}
	if usage, covered := commitment.UsageOf(i); covered {
		of.Uses = []commitment.Use{{Usage: usage, Count: 1}}
	}
	return r.prices(ctx, i.Platform, of)
}

// PricesOfGroup are PricesOf for each member, if all that the group wants are like one and change together.
func (r *Reader) PricesOfGroup(
	ctx context.Context, group resource.Group, like resource.Instance, fleet *casefile.Fleet,
) (catalog.Prices, error) {
	of := observe.Priced{ID: group.ID, Count: max(group.Desired, 1), Fleet: fleet}
	if usage, covered := commitment.UsageOf(like); covered {
		first := max(slices.Index(group.Zones, like.Zone), 0)
		for i := range of.Count { // Auto Scaling keeps its zones level
			if len(group.Zones) > 0 {
				usage.Zone = group.Zones[(first+i)%len(group.Zones)]
			}
			of.Uses = append(of.Uses, commitment.Use{Usage: usage, Count: 1})
		}
		of.Uses = commitment.Tally(of.Uses)
	}
	return r.prices(ctx, like.Platform, of)
}

func (r *Reader) prices(ctx context.Context, platform resource.Platform, of observe.Priced) (catalog.Prices, error) {
	prices := r.account.Prices(ctx, platform)
	// The outlook that asks for prices outlives this call.
	lasting := context.WithoutCancel(ctx)
	lists := map[resource.Platform]catalog.Prices{}
	source := observe.PoolSource{
		Reservations: r.Reservations,
		Running:      r.billed,
		List: func(u commitment.Usage) resource.USD {
			if _, read := lists[u.Platform]; !read {
				lists[u.Platform] = r.account.Prices(lasting, u.Platform.BilledAs())
			}
			hourly, _ := lists[u.Platform].Hourly(u.Type)
			return hourly
		},
		Units: func(name resource.TypeName) float64 {
			spec, _ := r.Type(lasting, name) // with no size, a reservation covers only its own type
			return metalUnits(spec)
		},
	}
	var err error
	prices.Cover, err = r.account.Quote(ctx, source, of)
	return prices, err
}

// metalUnits is the normalization factor of the size with as many vCPUs: an xlarge has 4 vCPUs and 8 units.
func metalUnits(spec resource.InstanceType) float64 { return 2 * float64(spec.VCPUs) }

// longestRest is a week's cycle and a day. An instance that has been stopped for longer has given up its commitment.
const longestRest = 8 * resource.Day

func (r *Reader) billed(ctx context.Context, except []resource.ID) (running, resting []commitment.Use, err error) {
	all, err := r.RunningOrStopped(ctx)
	for _, i := range all {
		usage, covered := commitment.UsageOf(i)
		switch use := (commitment.Use{Usage: usage, Count: 1}); {
		case !covered || slices.Contains(except, i.ID) || slices.Contains(except, i.Group()):
		case i.State == resource.Running || i.State == resource.Pending:
			running = append(running, use)
		case i.StoppedAt.IsZero() || r.account.Now().Sub(i.StoppedAt) < longestRest:
			resting = append(resting, use)
		}
	}
	return running, resting, err
}
