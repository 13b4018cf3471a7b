package selftest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/prices"
	efsfamily "github.com/burstguard/burstguard/shared/internal/family/efs"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// readLists makes nothing. A list that cannot be read leaves its assumption open.
func readLists(t *task) error {
	checks := []struct {
		name Name
		// lacks lists what is not as assumed.
		lacks func() ([]string, error)
		seen  string
	}{
		{ec2Prices, t.lackingEC2Prices, "every attribute is there, and gp3 throughput is priced per GiB/s"},
		{efsPrices, t.lackingEFSPrices, "the three usage types are there, in the assumed units"},
		{nodePrices, t.lackingNodePrices, "the four usage types are there"},
		{usageClasses, t.lackingClasses, "Trn and HPC have usage metrics of the assumed classes"},
	}
	for _, check := range checks {
		lacking, err := check.lacks()
		switch {
		case t.ctx.Err() != nil:
			return errInterrupted
		case err != nil:
			t.settle(check.name, NotSettled, "the list could not be read: %s", awserr.Failed(err))
		case len(lacking) > 0:
			t.settle(check.name, Failed, "not found: %s", strings.Join(lacking, "; "))
		default:
			t.settle(check.name, Held, "%s", check.seen)
		}
	}
	return nil
}

// wantedPrice is a product that the stack looks for in the Price List.
type wantedPrice struct {
	// usage is a part of its usage type, and has is an attribute that it must have, as KEY or KEY=VALUE.
	usage, has string
	// about is its price in us-east-1, where the unit matters.
	about resource.USD
}

// priceSpread is more than regions differ by, and far less than units do.
const priceSpread = 5

func (w wantedPrice) matches(p prices.Product) bool {
	key, value, valued := strings.Cut(w.has, "=")
	actual, present := p.Attributes[key]
	hasAttribute := w.has == "" || (present && (!valued || actual == value))
	inUnit := w.about == 0 || (p.Price > w.about/priceSpread && p.Price < w.about*priceSpread)
	return strings.Contains(p.Attributes["usagetype"], w.usage) && hasAttribute && inUnit
}

func (w wantedPrice) String() string {
	text := w.usage
	if w.has != "" {
		text += " with " + w.has
	}
	if w.about > 0 {
		text += fmt.Sprintf(" at about $%.4g", float64(w.about))
	}
	return text
}

func (t *task) lackingPrices(service string, filters map[string]string, wanted ...wantedPrice) ([]string, error) {
	if t.Stack.Partition != "aws" {
		return nil, errors.New("this partition has no Price List in US dollars")
	}
	products, err := t.prices.Products(t.ctx, service, t.Stack.Region, filters)
	var lacking []string
	for _, w := range wanted {
		if !slices.ContainsFunc(products, w.matches) {
			lacking = append(lacking, w.String())
		}
	}
	return lacking, err
}

func (t *task) lackingEC2Prices() ([]string, error) {
	const service, mibPerGiB = "AmazonEC2", 1024
	builtIn := catalog.FallbackPrices()
	hourly, _ := builtIn.Hourly(smallType)
	onDemand := map[string]string{
		"instanceType": string(smallType), "operation": "RunInstances", "tenancy": "Shared", "capacitystatus": "Used",
	}
	instances, instancesErr := t.lackingPrices(service, onDemand,
		wantedPrice{usage: "BoxUsage", has: "marketoption", about: hourly})
	storage, storageErr := t.lackingPrices(service, map[string]string{"productFamily": "Storage"},
		wantedPrice{usage: "EBS:VolumeUsage", has: "volumeApiName=gp3", about: builtIn.EBS.GiB[resource.GP3]})
	speed, speedErr := t.lackingPrices(service, map[string]string{"productFamily": "Provisioned Throughput"},
		wantedPrice{usage: "EBS:VolumeP-Throughput.gp3", about: builtIn.EBS.GP3Throughput * mibPerGiB})
	return slices.Concat(instances, storage, speed), cmp.Or(instancesErr, storageErr, speedErr)
}

func (t *task) lackingEFSPrices() ([]string, error) {
	builtIn := efsfamily.FallbackPrices()
	return t.lackingPrices("AmazonEFS", nil,
		wantedPrice{usage: "ProvisionedTP-MiBpsHrs", about: builtIn.Provisioned},
		wantedPrice{usage: "ETDataAccess-Bytes", has: "accessType=Read", about: builtIn.ElasticRead},
		wantedPrice{usage: "ETDataAccess-Bytes", has: "accessType=Write", about: builtIn.ElasticWrite})
}

func (t *task) lackingNodePrices() ([]string, error) {
	search, searchErr := t.lackingPrices("AmazonES", nil,
		wantedPrice{usage: "ESInstance:"}, wantedPrice{usage: "ES:GP2-Storage"}, wantedPrice{usage: "ES:GP3-Storage"})
	cache, cacheErr := t.lackingPrices("AmazonElastiCache", map[string]string{"cacheEngine": "Redis"},
		wantedPrice{usage: "NodeUsage:"})
	return slices.Concat(search, cache), cmp.Or(searchErr, cacheErr)
}

func (t *task) lackingClasses() ([]string, error) {
	var lacking []string
	classes := []struct{ code, name string }{{"L-2C3B7624", "Trn/OnDemand"}, {"L-F7808C92", "HPC/OnDemand"}}
	for _, class := range classes {
		quota, err := t.quotas.Quota(t.ctx, resource.QuotaID("ec2", class.code))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(quota.Usage.Dimensions, resource.Dimension{Name: "Class", Value: class.name}) {
			lacking = append(lacking, fmt.Sprintf("the class %s among %v", class.name, quota.Usage.Dimensions))
		}
	}
	return lacking, nil
}
