package account

import (
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	pricingtypes "github.com/aws/aws-sdk-go-v2/service/pricing/types"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// market is the instance types that exist in an account: the common ones, and the families that its scenario names.
type market struct {
	typetable.Offer
	// infos may be shared with other accounts, so callers must not change what it points to.
	infos []*types.InstanceTypeInfo
	// addedProducts are what the Price List has beyond priceList.
	addedProducts []product
}

var commonInfos = sync.OnceValue(func() []*types.InstanceTypeInfo { return describeTypes(typetable.All()) })

func marketFor(s *scenario.Scenario) market {
	m := market{Offer: typetable.OfferWith(s.Types()...), infos: commonInfos()}
	if len(m.Added) == 0 {
		return m
	}
	m.infos = slices.Concat(m.infos, describeTypes(m.Added))
	add := func(family, unit string, price resource.USD, attributes map[string]string) {
		serial := len(priceList()) + len(m.addedProducts)
		listed := newProduct("AmazonEC2", serial, Product{family, unit, price, attributes})
		m.addedProducts = append(m.addedProducts, listed)
	}
	for _, kind := range m.Added {
		addInstanceProducts(kind, add)
	}
	return m
}

func describeTypes(kinds []resource.InstanceType) []*types.InstanceTypeInfo {
	var infos []*types.InstanceTypeInfo
	for _, kind := range kinds {
		infos = append(infos, describeType(kind))
	}
	return infos
}

func (m market) addedProductsPassing(filters []pricingtypes.Filter) []*product {
	var found []*product
	for i := range m.addedProducts {
		if m.addedProducts[i].passes(filters) {
			found = append(found, &m.addedProducts[i])
		}
	}
	return found
}
