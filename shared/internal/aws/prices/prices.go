package prices

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/pricing"
	"github.com/aws/aws-sdk-go-v2/service/pricing/types"

	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Read reads a region's On-Demand prices in US dollars from the Price List API.
func (c Client) Read(ctx context.Context, region string, platform resource.Platform) (catalog.Prices, error) {
	operation := platform.BilledAs().Operation()
	if operation == "" {
		return catalog.Prices{}, fmt.Errorf("no billing code is known for the platform %q", platform)
	}
	prices := catalog.Prices{Instances: map[resource.TypeName]resource.USD{}}
	read := func(p product) {
		if p.MarketOption != "CapacityBlock" {
			prices.Instances[p.InstanceType] = p.price
		}
	}
	err := c.eachProduct(ctx, read,
		term("regionCode", region), term("operation", operation),
		term("tenancy", "Shared"), term("capacitystatus", "Used"))
	if err != nil {
		return catalog.Prices{}, fmt.Errorf("reading instance prices: %w", err)
	}
	if len(prices.Instances) == 0 {
		return catalog.Prices{}, fmt.Errorf("the Price List has no US dollar prices for %s in %s", platform, region)
	}
	prices.EBS, err = c.volumePrices(ctx, region)
	return prices, err
}

// volumePrices keeps the fallback price of anything that the region does not sell.
func (c Client) volumePrices(ctx context.Context, region string) (catalog.EBSPrices, error) {
	ebs := catalog.FallbackPrices().EBS
	read := func(p product) {
		_, usage, _ := strings.Cut(p.UsageType, "EBS:") // other regions than us-east-1 add a prefix
		switch usage {
		case "VolumeP-IOPS.gp3":
			ebs.GP3IOPS = p.price
		case "VolumeP-Throughput.gp3":
			ebs.GP3Throughput = p.price / 1024 // listed per GiB/s
		case "VolumeP-IOPS.piops":
			ebs.IO1IOPS = p.price
		case "VolumeP-IOPS.io2":
			ebs.IO2IOPS[0] = p.price
		case "VolumeP-IOPS.io2.tier2":
			ebs.IO2IOPS[1] = p.price
		case "VolumeP-IOPS.io2.tier3":
			ebs.IO2IOPS[2] = p.price
		default:
			if strings.HasPrefix(usage, "VolumeUsage") {
				ebs.GiB[p.VolumeAPIName] = p.price
			}
		}
	}
	for _, family := range []string{"Storage", "System Operation", "Provisioned Throughput"} {
		if err := c.eachProduct(ctx, read, term("regionCode", region), term("productFamily", family)); err != nil {
			return ebs, fmt.Errorf("reading volume prices: %w", err)
		}
	}
	return ebs, nil
}

// eachProduct visits the EC2 products that match and have an On-Demand price.
func (c Client) eachProduct(ctx context.Context, visit func(product), filters ...types.Filter) error {
	pages := pricing.NewGetProductsPaginator(c.API, &pricing.GetProductsInput{
		ServiceCode: aws.String("AmazonEC2"), Filters: filters, MaxResults: aws.Int32(100),
	})
	return paging.Each(ctx, pages, func(page *pricing.GetProductsOutput) {
		for _, document := range page.PriceList {
			if p := readProduct(document); p.price > 0 {
				visit(p)
			}
		}
	})
}

func term(field, value string) types.Filter {
	return types.Filter{Type: types.FilterTypeTermMatch, Field: aws.String(field), Value: aws.String(value)}
}

type product struct {
	productAttributes
	price resource.USD
}

type productAttributes struct {
	InstanceType  resource.TypeName   `json:"instanceType"`
	MarketOption  string              `json:"marketoption"`
	UsageType     string              `json:"usagetype"`
	VolumeAPIName resource.VolumeType `json:"volumeApiName"`
}

// products caches parsed documents by hash, since every account in a region is given the same ones.
var products sync.Map

// readProduct gives no price to a document that cannot be read, so that it is never chosen.
func readProduct(document string) product {
	hash := sha256.Sum256([]byte(document))
	if known, ok := products.Load(hash); ok {
		return known.(product)
	}
	var listed struct {
		Product struct {
			Attributes productAttributes `json:"attributes"`
		} `json:"product"`
		Terms struct {
			OnDemand map[string]struct {
				PriceDimensions map[string]struct {
					PricePerUnit struct {
						USD string `json:"USD"`
					} `json:"pricePerUnit"`
				} `json:"priceDimensions"`
			} `json:"OnDemand"`
		} `json:"terms"`
	}
	if json.Unmarshal([]byte(document), &listed) != nil {
		return product{}
	}
	p := product{productAttributes: listed.Product.Attributes}
	for _, offer := range listed.Terms.OnDemand {
		for _, dimension := range offer.PriceDimensions {
			if price, err := strconv.ParseFloat(dimension.PricePerUnit.USD, 64); err == nil {
				p.price = max(p.price, resource.USD(price))
			}
		}
	}
	products.Store(hash, p)
	return p
}
