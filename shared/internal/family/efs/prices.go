package efs

import (
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Prices are a region's list prices. They leave out the colder storage classes.
type Prices struct {
	// Storage and OneZoneStorage are for a GiB of the Standard class for a month.
	Storage        resource.USD `json:"storage"`
	OneZoneStorage resource.USD `json:"one_zone_storage"`
	// Provisioned is for a month of each MiB/s above what the size earns.
	Provisioned resource.USD `json:"provisioned"`
	// ElasticRead and ElasticWrite are for each GiB that is moved.
	ElasticRead  resource.USD `json:"elastic_read"`
	ElasticWrite resource.USD `json:"elastic_write"`
	Fallback     bool         `json:"fallback,omitempty"`
}

// FallbackPrices are those of us-east-1 in 2026, for when the Price List cannot be read.
func FallbackPrices() Prices {
	return Prices{
		Storage: 0.30, OneZoneStorage: 0.16, Provisioned: 6, ElasticRead: 0.03, ElasticWrite: 0.06, Fallback: true,
	}
}

func (f FileSystem) storageUSD() resource.USD {
	price := f.Prices.Storage
	if f.OneZone {
		price = f.Prices.OneZoneStorage
	}
	return price * resource.USD(float64(f.StandardBytes)/gib)
}

// throughputUSD is what a month of a specification's throughput costs under a demand.
func (f FileSystem) throughputUSD(spec resource.FileSystemSpec, d demand) resource.USD {
	switch spec.Mode {
	case resource.Provisioned:
		return f.Prices.Provisioned * resource.USD(max(spec.MiBps-f.earned()/mib, 0))
	case resource.Elastic:
		meteredGiB := d.usual * resource.Month.Seconds() / gib
		reads := f.Prices.ElasticRead * resource.USD(d.reading/readShare)
		writes := f.Prices.ElasticWrite * resource.USD(1-d.reading)
		return resource.USD(meteredGiB) * (reads + writes)
	}
	return 0
}

// option prices a specification. Elastic mode has no real worst case, so the budget holds its cost with headroom, and
// the diagnosis watches the bill.
func (f FileSystem) option(spec resource.FileSystemSpec, d demand) casefile.Option {
	return f.priced(spec, f.throughputUSD(spec, d))
}

// priced is option for a known monthly cost of the throughput.
func (f FileSystem) priced(spec resource.FileSystemSpec, throughput resource.USD) casefile.Option {
	worst := throughput
	if spec.Mode == resource.Elastic {
		worst *= headroom
	}
	return casefile.Option{
		Config: spec.Config(), MonthlyUSD: (f.storageUSD() + throughput).Cents(),
		WorstCaseUSD: (f.storageUSD() + worst).Cents(), Relief: casefile.Relief{DiscountPct: f.DiscountPct},
	}
}
