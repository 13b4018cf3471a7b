package efsread

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/family/efs"
)

const serviceCode = "AmazonEFS"

// LoadPricing implements family.Reader.
func (r *Reader) LoadPricing(ctx context.Context, in *plan.Input) error {
	f := efs.Of(in.Observation)
	f.Prices = r.prices.GetPrices(ctx, r.account, serviceCode, r.readPrices, efs.FallbackPrices)
	f.DiscountPct = r.account.DiscountPct()
	in.Standalone = f
	return nil
}

// readPrices fails unless it finds both modes' prices, since a plan compares them.
func (r *Reader) readPrices(ctx context.Context) (efs.Prices, error) {
	products, err := r.account.PriceList.Products(ctx, serviceCode, r.account.Stack.Region, nil)
	if err != nil {
		return efs.Prices{}, err
	}
	var found efs.Prices
	for _, p := range products {
		// A usage type may begin with a code for its region.
		is := func(usage string) bool { return strings.HasSuffix("-"+p.Attributes["usagetype"], "-"+usage) }
		switch access := p.Attributes["accessType"]; {
		case is("TimedStorage-ByteHrs"):
			found.Storage = p.Price
		case is("TimedStorage-Z-ByteHrs"):
			found.OneZoneStorage = p.Price
		case is("ProvisionedTP-MiBpsHrs"):
			found.Provisioned = p.Price
		case is("ETDataAccess-Bytes") && access == "Read":
			found.ElasticRead = p.Price
		case is("ETDataAccess-Bytes") && access == "Write":
			found.ElasticWrite = p.Price
		}
	}
	if min(found.Storage, found.Provisioned, found.ElasticRead, found.ElasticWrite) == 0 {
		return efs.Prices{}, fmt.Errorf("the Price List lacks some of EFS's prices in %s", r.account.Stack.Region)
	}
	found.OneZoneStorage = cmp.Or(found.OneZoneStorage, found.Storage)
	return found, nil
}
