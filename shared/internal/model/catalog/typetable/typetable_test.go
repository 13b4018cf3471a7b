package typetable_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/corpustest"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func TestEveryPriceOfTheCorpusIsInTheTable(t *testing.T) {
	if want, got := corpustest.Prices(t), typetable.Prices().Instances; !maps.Equal(got, want) {
		t.Errorf("the table's %d prices differ from the corpus's %d", len(got), len(want))
	}
}

func TestOnlyFamiliesThatAreNotSoldOnDemandInTheRegionLackAPrice(t *testing.T) {
	unsold := []string{
		"dl2q", "hpc6a", "hpc6id", "hpc7a", "hpc8a", "p5e", "trn2", "x8aedz", "mac1", "mac2", "mac2-m1ultra",
		"mac2-m2", "mac2-m2pro", "mac-m3ultra", "mac-m4", "mac-m4max", "mac-m4pro",
	}
	for _, kind := range typetable.Every() {
		price, priced := typetable.Prices().Hourly(kind.Name)
		if priced == slices.Contains(unsold, kind.Name.Family()) {
			t.Errorf("%s: priced is %v, at %v", kind.Name, priced, price)
		}
	}
}

func TestAnOfferGrowsOnlyByTheFamiliesOfUncommonTypes(t *testing.T) {
	if offer := typetable.OfferWith("t3.large", ""); len(offer.Types) != len(typetable.All()) {
		t.Errorf("common types added %v", offer.Added)
	}
	offer := typetable.OfferWith("g5.xlarge")
	for name, want := range map[resource.TypeName]bool{"g5.2xlarge": true, "m5.large": true, "g6.xlarge": false} {
		_, offered := offer.Find(name)
		if _, priced := offer.Prices.Hourly(name); offered != want || priced != want {
			t.Errorf("%s: offered is %v and priced %v, want %v", name, offered, priced, want)
		}
	}
}
