package account

import (
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/pricing/types"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
)

// The serial numbers of EC2's products, beyond those of priceList.
const (
	firstLicensedSerial = 1_000_000
	firstAddedSerial    = 2_000_000
)

const instanceProducts = "Compute Instance"

// sold reports whether a type has a price on a platform.
func sold(kind resource.InstanceType, platform resource.Platform) bool {
	runs := !platform.Windows() || slices.Contains(kind.Architectures, resource.X86)
	return runs && hourlyPrice(kind, platform) > 0
}

// addLicensedProducts lists a type on every platform but Linux.
func addLicensedProducts(kind resource.InstanceType, add addProduct) {
	for _, platform := range billing.Platforms() {
		if platform == resource.Linux || !sold(kind, platform) {
			continue
		}
		offer, licence := billing.OfferOf(platform), "No License required"
		if offer.OwnLicence {
			licence = "Bring your own license"
		}
		add(instanceProducts, "Hrs", hourlyPrice(kind, platform), map[string]string{
			"instanceType":    string(kind.Name),
			"operatingSystem": offer.System,
			"operation":       offer.Operation,
			"preInstalledSw":  offer.Software,
			"licenseModel":    licence,
			"tenancy":         "Shared",
			"capacitystatus":  "Used",
			"usagetype":       "BoxUsage:" + string(kind.Name),
			"marketoption":    "OnDemand",
		})
	}
}

// licensedPriceList is apart from priceList, since it is the longer and few runs need it.
var licensedPriceList = sync.OnceValue(func() []product {
	var products []product
	add := func(family, unit string, price resource.USD, attributes map[string]string) {
		serial := firstLicensedSerial + len(products)
		products = append(products, newProduct("AmazonEC2", serial, Product{family, unit, price, attributes}))
	}
	for _, kind := range typetable.All() {
		addLicensedProducts(kind, add)
	}
	return products
})

func licensedProductsPassing(filters []types.Filter) []*product {
	for _, filter := range filters {
		field, value := aws.ToString(filter.Field), aws.ToString(filter.Value)
		if (field == "operation" && value == "RunInstances") ||
			(field == "productFamily" && value != instanceProducts) {
			return nil
		}
	}
	return productsPassing("AmazonEC2 with licences", licensedPriceList, filters)
}
