package typetable

import (
	_ "embed"
	"encoding/json"
	"sync"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// priceTable is written by ./generateprices, and names its source and date.
//
//go:embed prices.json
var priceTable []byte

// Prices are the built-in us-east-1 Linux prices, with the exact one of every type that is sold On-Demand there.
// Callers must not change the result.
var Prices = sync.OnceValue(func() catalog.Prices {
	var table struct {
		Families map[string]map[string]resource.USD `json:"hourly_usd"`
	}
	if err := json.Unmarshal(priceTable, &table); err != nil {
		panic("the embedded price table is corrupt: " + err.Error())
	}
	prices := catalog.FallbackPrices()
	prices.Instances = map[resource.TypeName]resource.USD{}
	for family, sizes := range table.Families {
		for size, price := range sizes {
			prices.Instances[resource.TypeName(family+"."+size)] = price
		}
	}
	return prices
})
