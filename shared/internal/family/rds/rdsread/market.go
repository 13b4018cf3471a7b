package rdsread

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/aws/prices"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const serviceCode = "AmazonRDS"

// LoadPricing implements family.Reader.
func (r *Reader) LoadPricing(ctx context.Context, in *plan.Input) error {
	d := rds.Of(in.Observation)
	if d.NotJudged() != "" || d.Market.Types != nil {
		return nil
	}
	d, err := r.WithMarket(ctx, d)
	if err != nil {
		return err
	}
	if d.Market.Cover, err = r.Quote(ctx, d, nil); err != nil {
		return err
	}
	if d.Source != "" {
		source, _, err := r.Database(ctx, d.Source)
		if err != nil {
			return err
		}
		d.SourceSpec = source.Spec
	}
	in.Standalone = d
	return nil
}

// WithMarket adds what a database can be changed to, and at what price. Offers that cannot be read are left out, since
// a change of storage can do without them.
func (r *Reader) WithMarket(ctx context.Context, d rds.Database) (rds.Database, error) {
	types, err := r.instanceTypes(ctx)
	if err != nil || d.NotJudged() != "" {
		return d, err
	}
	offersName := fmt.Sprintf("%s/offers/%s/%s/%s", serviceCode, d.Engine, d.Version, d.Licence)
	offers, err := r.offers.Get(ctx, r.account, offersName, resource.Day, func() ([]rds.Offer, error) {
		return r.Offers(ctx, d)
	})
	if err != nil {
		r.account.Log.WarnContext(ctx, "planning without the classes on offer", "resource", d.ID, "error", err)
	}
	d.Market = rds.Market{Types: types, Offers: offers, DiscountPct: r.account.DiscountPct()}
	d.Market.Prices = r.prices.GetPrices(ctx, r.account,
		fmt.Sprintf("%s/%s/%s/%s", serviceCode, d.Engine, d.Licence, deployment(d)),
		func(ctx context.Context) (rds.Prices, error) { return r.readPrices(ctx, d) },
		func() rds.Prices { return rds.FallbackPrices(d.Engine, deployment(d) == multiAZ) })
	return d, nil
}

const singleAZ, multiAZ = "Single-AZ", "Multi-AZ"

// deployment prices a member of a cluster by itself.
func deployment(d rds.Database) string {
	if d.MultiAZ && d.Cluster == "" {
		return multiAZ
	}
	return singleAZ
}

// readPrices fails unless it finds classes and General Purpose storage. Any other price that it lacks is built in.
func (r *Reader) readPrices(ctx context.Context, d rds.Database) (rds.Prices, error) {
	engine, _ := d.Engine.Product()
	found := rds.FallbackPrices(d.Engine, deployment(d) == multiAZ)
	found.Classes, found.Fallback, found.Copies = map[resource.DatabaseClass]resource.USD{}, false, 0
	delete(found.GiB, resource.GP2)
	// Storage is listed for any engine, for each, or both, so the engine's own prices are read last.
	for _, attributes := range []map[string]string{
		{"databaseEngine": "Any", "deploymentOption": deployment(d)},
		{"databaseEngine": engine, "deploymentOption": deployment(d)},
		{"databaseEngine": engine, "productFamily": "CPU Credits"},
	} {
		products, err := r.account.PriceList.Products(ctx, serviceCode, r.account.Stack.Region, attributes)
		if err != nil {
			return rds.Prices{}, err
		}
		for _, p := range products {
			if soldFor(d, p) {
				addPrice(&found, p)
			}
		}
	}
	if len(found.Classes) == 0 || (found.GiB[resource.GP2] == 0 && !d.Engine.Aurora()) {
		return rds.Prices{}, fmt.Errorf("the Price List lacks prices of %s in %s", d.Engine, r.account.Stack.Region)
	}
	return found, nil
}

// soldFor tells a database's products from those of other editions and licences.
func soldFor(d rds.Database, p prices.Product) bool {
	_, edition := d.Engine.Product()
	licence := strings.ToLower(strings.ReplaceAll(p.Attributes["licenseModel"], " ", "-"))
	paidLicence := licence == "license-included" || licence == "bring-your-own-license"
	listed := cmp.Or(p.Attributes["databaseEdition"], edition)
	custom := p.Attributes["deploymentModel"] == "Custom"
	isClass := p.Attributes["instanceType"] != ""
	return (listed == edition || listed == "Any") && (!paidLicence || d.Licence == "" || licence == d.Licence) &&
		(custom == d.Engine.Custom() || !isClass) && !strings.Contains(p.Attributes["usagetype"], "IOOptimized")
}

func addPrice(to *rds.Prices, p prices.Product) {
	usage := p.Attributes["usagetype"]
	// A usage type may begin with a code for its region.
	_, item, _ := strings.Cut(usage, "RDS:")
	switch strings.TrimPrefix(item, "Multi-AZ-") {
	case "GP2-Storage":
		to.GiB[resource.GP2] = p.Price
	case "GP3-Storage":
		to.GiB[resource.GP3] = p.Price
	case "PIOPS-Storage":
		to.GiB[resource.IO1] = p.Price
	case "PIOPS-Storage-IO2":
		to.GiB[resource.IO2] = p.Price
	case "StorageUsage":
		to.GiB[resource.Magnetic] = p.Price
	case "GP3-PIOPS":
		to.IOPS[resource.GP3] = p.Price
	case "PIOPS":
		to.IOPS[resource.IO1] = p.Price
	case "IO2-PIOPS":
		to.IOPS[resource.IO2] = p.Price
	case "GP3-Throughput":
		to.MiBps = perMiBps(p.Price)
	}
	switch class := p.Attributes["instanceType"]; {
	case strings.Contains(usage, "CPUCredits"):
		to.Surplus = p.Price
	case strings.HasPrefix(class, "db."):
		to.Classes[resource.DatabaseClass(class)] = p.Price
	}
}

// perMiBps allows for throughput being listed by the GiB/s, as EBS's is. No MiB/s costs dollars a month.
func perMiBps(price resource.USD) resource.USD {
	if price > 10 {
		return price / 1024
	}
	return price
}
