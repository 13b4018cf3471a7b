package account

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/pricing"
	"github.com/aws/aws-sdk-go-v2/service/pricing/types"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

var listPrices = catalog.FallbackPrices()

const (
	addressHourly      resource.USD = 0.005
	snapshotGiBMonthly resource.USD = 0.05
	// What Windows adds for each vCPU-hour. Both are assumed.
	windowsHourly          resource.USD = 0.046
	windowsBurstableHourly resource.USD = 0.0138
)

// hourlyPrice is zero for a type with no known price.
func hourlyPrice(kind resource.InstanceType, platform resource.Platform) resource.USD {
	price, known := listPrices.Hourly(kind.Name)
	if !known {
		price, known = typetable.Prices().Hourly(kind.Name)
	}
	switch {
	case !known || platform != resource.Windows:
		return price
	case kind.Burstable:
		return price + windowsBurstableHourly*resource.USD(kind.VCPUs)
	default:
		return price + windowsHourly*resource.USD(kind.VCPUs)
	}
}

func (in *instance) surplusPrice(credits float64) resource.USD {
	perVCPUHour := 0.05
	switch {
	case in.platform() == resource.Windows:
		perVCPUHour = 0.096
	case in.kind.Name.Family() == "t4g":
		perVCPUHour = 0.04
	}
	return resource.USD(credits / 60 * perVCPUHour)
}

// product is an entry of the Price List. Its document is written when it is first asked for.
type product struct {
	family     string
	attributes map[string]string
	document   func() string
}

func newProduct(serviceCode string, serial int, p Product) product {
	attributes := maps.Clone(p.Attributes)
	attributes["regionCode"], attributes["location"] = Region, "US East (N. Virginia)"
	attributes["servicecode"] = serviceCode
	sku := fmt.Sprintf("SIM%013d", serial)
	return product{p.Family, attributes, sync.OnceValue(func() string {
		return fmt.Sprintf(`{"product":{"productFamily":%q,"attributes":%s,"sku":%[3]q},"serviceCode":%q,`+
			`"terms":{"OnDemand":{"%[3]s.JRTCKXETXF":{"priceDimensions":{"%[3]s.JRTCKXETXF.6YS6EN2CT7":`+
			`{"unit":%[5]q,"beginRange":"0","endRange":"Inf","pricePerUnit":{"USD":"%.10f"}}}}}}}`,
			p.Family, encode(attributes), sku, serviceCode, p.Unit, float64(p.Price))
	})}
}

var priceList = sync.OnceValue(func() []product {
	var products []product
	add := func(family, unit string, price resource.USD, attributes map[string]string) {
		products = append(products, newProduct("AmazonEC2", len(products), Product{family, unit, price, attributes}))
	}
	for _, kind := range typetable.All() {
		addInstanceProducts(kind, add)
	}
	addVolumeProducts(add)
	return products
})

type addProduct func(family, unit string, price resource.USD, attributes map[string]string)

// addInstanceProducts also lists products that a careless filter would take for the On-Demand price.
func addInstanceProducts(kind resource.InstanceType, add addProduct) {
	offer := func(system, operation, tenancy, status, usage string, price resource.USD) {
		add("Compute Instance", "Hrs", price, map[string]string{
			"instanceType":    string(kind.Name),
			"operatingSystem": system,
			"operation":       operation,
			"tenancy":         tenancy,
			"capacitystatus":  status,
			"usagetype":       usage + ":" + string(kind.Name),
			"preInstalledSw":  "NA",
			"marketoption":    "OnDemand",
		})
	}
	linux := hourlyPrice(kind, resource.Linux)
	if linux == 0 {
		return
	}
	offer("Linux", "RunInstances", "Shared", "Used", "BoxUsage", linux)
	offer("Linux", "RunInstances", "Shared", "AllocatedCapacityReservation", "Reservation", 0)
	offer("Linux", "RunInstances", "Dedicated", "Used", "DedicatedUsage", linux*1.1)
	if slices.Contains(kind.Architectures, resource.X86) {
		offer("Windows", "RunInstances:0002", "Shared", "Used", "BoxUsage", hourlyPrice(kind, resource.Windows))
	}
}

func addVolumeProducts(add addProduct) {
	ebs := listPrices.EBS
	offer := func(family, unit string, kind resource.VolumeType, usage string, price resource.USD) {
		add(family, unit, price, map[string]string{
			"volumeApiName": string(kind),
			"usagetype":     "EBS:" + usage,
			"operation":     "",
		})
	}
	for _, kind := range []resource.VolumeType{resource.GP2, resource.GP3, resource.IO2, resource.ST1, resource.SC1} {
		offer("Storage", "GB-Mo", kind, "VolumeUsage."+string(kind), ebs.GiB[kind])
	}
	offer("Storage", "GB-Mo", resource.IO1, "VolumeUsage.piops", ebs.GiB[resource.IO1])
	offer("Storage", "GB-Mo", resource.Magnetic, "VolumeUsage", ebs.GiB[resource.Magnetic])
	offer("System Operation", "IOPS-Mo", resource.GP3, "VolumeP-IOPS.gp3", ebs.GP3IOPS)
	offer("System Operation", "IOPS-Mo", resource.IO1, "VolumeP-IOPS.piops", ebs.IO1IOPS)
	for i, tier := range []string{"", ".tier2", ".tier3"} {
		offer("System Operation", "IOPS-Mo", resource.IO2, "VolumeP-IOPS.io2"+tier, ebs.IO2IOPS[i])
	}
	offer("Provisioned Throughput", "GiBps-mo", resource.GP3, "VolumeP-Throughput.gp3", ebs.GP3Throughput*1024)
}

func (p *product) passes(filters []types.Filter) bool {
	for _, filter := range filters {
		field := aws.ToString(filter.Field)
		value := p.attributes[field]
		if field == "productFamily" {
			value = p.family
		}
		if !strings.EqualFold(value, aws.ToString(filter.Value)) {
			return false
		}
	}
	return true
}

// searches keeps what each set of filters found, since every page and every account asks the same.
var searches sync.Map

// productsPassing searches a service's price list, which is the same in every account.
func productsPassing(serviceCode string, list func() []product, filters []types.Filter) []*product {
	key := serviceCode + string(encode(filters))
	if found, known := searches.Load(key); known {
		return found.([]*product)
	}
	var found []*product
	for i, all := 0, list(); i < len(all); i++ {
		if all[i].passes(filters) {
			found = append(found, &all[i])
		}
	}
	searches.Store(key, found)
	return found
}

func (a *Account) products(serviceCode string, filters []types.Filter) ([]*product, error) {
	if serviceCode == "AmazonEC2" {
		listed := productsPassing(serviceCode, priceList, filters)
		return slices.Concat(listed, a.market.addedProductsPassing(filters)), nil
	}
	at := slices.IndexFunc(a.services, func(s *Service) bool { return s.PriceCode == serviceCode })
	if at < 0 {
		return nil, notModelled("the prices of " + serviceCode)
	}
	list := func() (all []product) {
		for i, listed := range a.services[at].Products {
			all = append(all, newProduct(serviceCode, i, listed))
		}
		return all
	}
	return productsPassing(serviceCode, list, filters), nil
}

var productPager = pager{"products", 1, 100, 100, "InvalidParameterException", "InvalidNextTokenException"}

func (c *client) GetProducts(
	ctx context.Context, in *pricing.GetProductsInput, _ ...func(*pricing.Options),
) (*pricing.GetProductsOutput, error) {
	return call(ctx, c, &request{action: "pricing:GetProducts"}, func() (*pricing.GetProductsOutput, error) {
		unsupported := func(filter types.Filter) bool { return filter.Type != types.FilterTypeTermMatch }
		if slices.ContainsFunc(in.Filters, unsupported) {
			return nil, notModelled("any price filter but TERM_MATCH")
		}
		matching, err := c.products(aws.ToString(in.ServiceCode), in.Filters)
		if err != nil {
			return nil, err
		}
		if len(c.scenario.RegionTypes) > 0 {
			matching = slices.DeleteFunc(slices.Clone(matching), func(p *product) bool {
				name := p.attributes["instanceType"]
				return name != "" && !c.inRegion(name)
			})
		}
		found, next, err := page(productPager, matching, in.MaxResults, in.NextToken)
		out := &pricing.GetProductsOutput{FormatVersion: new("aws_v1"), NextToken: next}
		for _, p := range found {
			out.PriceList = append(out.PriceList, p.document())
		}
		return out, err
	})
}
