package ec2read

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func (r *Reader) typesNoOlderThan(ctx context.Context, life time.Duration) ([]resource.InstanceType, error) {
	return r.types.Get(ctx, r.account, "types", life, func() ([]resource.InstanceType, error) {
		return r.InstanceTypes(ctx)
	})
}

// Type describes an instance type. One that EC2 does not list has only its name, and so no limits to read.
func (r *Reader) Type(ctx context.Context, name resource.TypeName) (resource.InstanceType, error) {
	for _, life := range []time.Duration{observe.PriceLife, observe.RetryAfter} {
		types, err := r.typesNoOlderThan(ctx, life)
		if err != nil {
			return resource.InstanceType{}, err
		}
		if i, found := slices.BinarySearchFunc(types, name, func(t resource.InstanceType, name resource.TypeName) int {
			return strings.Compare(string(t.Name), string(name))
		}); found {
			return types[i], nil
		}
	}
	return resource.InstanceType{Name: name}, nil
}

// Offered lists the types that a zone sells.
func (r *Reader) Offered(ctx context.Context, zone string) ([]resource.TypeName, error) {
	return r.offerings.Get(ctx, r.account, "offerings/"+zone, resource.Day, func() ([]resource.TypeName, error) {
		return r.Offerings(ctx, zone)
	})
}

// LoadPricing adds the market to a diagnosis that calls for a plan.
func (r *Reader) LoadPricing(ctx context.Context, in *plan.Input) (err error) {
	if in.Instance == nil {
		in.Prices = r.account.Prices(ctx, resource.Linux)
		return nil
	}
	if in.NeedsBudget() {
		fleet, err := r.account.Ledger.Fleet(ctx)
		if err != nil {
			return err
		}
		in.LeftUSD = fleet.LeftUSD(in.Settings, in.Record(in.Subject).Funding, in.Now)
	}
	r.findHealthCheck(ctx, in)
	if in.Prices, err = r.PricesOf(ctx, *in.Instance, nil); err != nil {
		return err
	}
	if in.Types, err = r.typesNoOlderThan(ctx, observe.PriceLife); err != nil {
		return err
	}
	if in.Offered, err = r.Offered(ctx, in.Instance.Zone); err != nil {
		return err
	}
	r.index(&in.Market, marketKey{in.Instance.Zone, in.Instance.Platform})
	if in.Memo == nil {
		in.Memo = &plan.Memo{}
	}
	return nil
}

// marketKey is what sets one market apart from another in the same region.
type marketKey struct {
	zone     string
	platform resource.Platform
}

// index gives a market the index that it had last time, unless its types or prices have been read again since.
func (r *Reader) index(market *plan.Market, key marketKey) {
	if r.indexes == nil {
		r.indexes = map[marketKey]*plan.Index{}
	}
	market.Index = r.indexes[key]
	market.Index = plan.NewIndex(*market)
	r.indexes[key] = market.Index
}

// ReadTypes reads the instance's own type and the plan's targets, and which of them all the zones offer.
func (r *Reader) ReadTypes(
	ctx context.Context, facts *ec2.InstanceFacts, own resource.InstanceType, p casefile.Plan, zones ...string,
) error {
	facts.Types = map[resource.TypeName]resource.InstanceType{own.Name: own}
	for _, target := range p.Targets() {
		spec, err := r.Type(ctx, target.Config.Type)
		if err != nil {
			return err
		}
		if spec.VCPUs > 0 {
			facts.Types[spec.Name] = spec
		}
	}
	facts.Offered = slices.Collect(maps.Keys(facts.Types))
	for _, zone := range zones {
		offered, err := r.Offered(ctx, zone)
		if err != nil {
			return err
		}
		facts.Offered = slices.DeleteFunc(facts.Offered, func(name resource.TypeName) bool {
			return !slices.Contains(offered, name)
		})
	}
	return nil
}
