package rds

import (
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Prices are a region's list prices for one engine, licence and deployment.
type Prices struct {
	// Classes are hourly. The built-in prices have none, and work them out from a class's memory.
	Classes map[resource.DatabaseClass]resource.USD `json:"classes,omitempty"`
	// GiB, IOPS and MiBps are monthly. For gp3 the last two are for what is above the included figures.
	GiB   map[resource.VolumeType]resource.USD `json:"gib"`
	IOPS  map[resource.VolumeType]resource.USD `json:"iops"`
	MiBps resource.USD                         `json:"mibps"`
	// Surplus is for a vCPU-hour of surplus credits.
	Surplus resource.USD `json:"surplus"`
	// Copies is 2 for the built-in prices of Multi-AZ, and otherwise 1.
	Copies int `json:"copies,omitempty"`
	// Premium is the share by which the engine's classes are taken to cost more than MySQL's, in the built-in prices.
	Premium  float64 `json:"premium,omitempty"`
	Fallback bool    `json:"fallback,omitempty"`
}

// hourlyPerGiB is the price of a Single-AZ MySQL class in us-east-1, for each GiB of its memory.
var hourlyPerGiB = map[string]resource.USD{
	"t2": 0.068 / 4, "t3": 0.068 / 4, "t4g": 0.065 / 4,
	"m5": 0.171 / 8, "m6i": 0.171 / 8, "m6g": 0.152 / 8, "m7g": 0.168 / 8,
	"r5": 0.24 / 16, "r6i": 0.24 / 16, "r6g": 0.215 / 16, "r7g": 0.239 / 16,
	// From a second-hand copy of the Price List of 13 November 2026.
	"m4": 0.175 / 8, "m5d": 0.21 / 8, "m7i": 0.178 / 8, "m8g": 0.168 / 8,
	"r4": 0.24 / 16, "r5b": 0.296 / 16, "r5d": 0.286 / 16, "r7i": 0.25 / 16, "r8g": 0.239 / 16,
}

// postgresPremium is an estimate that errs high, so that a change at the built-in prices stays within the budget.
const postgresPremium = 0.06

// FallbackPrices are those of MySQL in us-east-1 in 2026, for when the Price List cannot be read. They hold no licence.
// Those of io1, io2 and magnetic storage, like postgresPremium, were checked against no source.
func FallbackPrices(engine Engine, multiAZ bool) Prices {
	p := Prices{Surplus: 0.075, Copies: 1, Fallback: true}
	if multiAZ {
		p.Copies = 2
	}
	switch {
	case engine.is(sqlServer):
		p.Surplus = 0.144
	case engine.Aurora():
		p.Surplus = 0.09
	case engine == "postgres":
		p.Premium = postgresPremium
	}
	n := resource.USD(p.Copies)
	p.GiB = map[resource.VolumeType]resource.USD{
		resource.GP2: 0.115 * n, resource.GP3: 0.115 * n, resource.IO1: 0.125 * n, resource.IO2: 0.125 * n,
		resource.Magnetic: 0.10 * n,
	}
	p.IOPS = map[resource.VolumeType]resource.USD{resource.GP3: 0.02 * n, resource.IO1: 0.1 * n, resource.IO2: 0.1 * n}
	p.MiBps = 0.08 * n
	return p
}

// Hourly is the price of the class that is named after a type, or zero if it is not known.
func (p Prices) Hourly(t resource.InstanceType) resource.USD {
	if p.Fallback {
		mysql := hourlyPerGiB[t.Name.Family()] * resource.USD(t.Memory) / 1024
		return mysql * resource.USD(p.Copies) * resource.USD(1+p.Premium)
	}
	return p.Classes[classOf(t)]
}

// Storage is the monthly price of storage.
func (p Prices) Storage(engine Engine, s resource.VolumeSpec) resource.USD {
	if s.Type == resource.GP3 {
		included := engine.IncludedGP3(s.Size)
		s.IOPS, s.Throughput = max(s.IOPS-included.IOPS, 0), max(s.Throughput-included.Throughput, 0)
	}
	performance := p.IOPS[s.Type]*resource.USD(s.IOPS) + p.MiBps*resource.USD(s.Throughput)
	return p.GiB[s.Type]*resource.USD(s.Size) + performance
}

// Offer is a class that RDS sells for an engine's version, with a type of storage.
type Offer struct {
	Class   resource.DatabaseClass `json:"class"`
	Storage resource.VolumeType    `json:"storage"`
	MultiAZ bool                   `json:"multi_az,omitempty"`
}

// Market is what a database can be changed to, and at what price.
type Market struct {
	// Types are EC2's, sorted by name.
	Types []resource.InstanceType
	// Offers is empty if they could not be read.
	Offers []Offer
	Prices Prices
	// Cover is what reservations do to the prices of classes, and DiscountPct comes off the rest.
	Cover       *commitment.Quote
	DiscountPct float64
}

// TypeOf is the EC2 type that a class is named after, or zero if there is none. Types are sorted by name.
func TypeOf(types []resource.InstanceType, class resource.DatabaseClass) resource.InstanceType {
	byName := func(t resource.InstanceType, name resource.TypeName) int {
		return strings.Compare(string(t.Name), string(name))
	}
	if i, found := slices.BinarySearchFunc(types, class.InstanceType(), byName); found {
		return types[i]
	}
	return resource.InstanceType{}
}

func classOf(t resource.InstanceType) resource.DatabaseClass {
	return resource.DatabaseClass("db." + t.Name)
}

// offered reports whether RDS sells the class with that storage, in the database's deployment.
func (d Database) offered(s resource.DatabaseSpec) bool {
	return slices.ContainsFunc(d.Market.Offers, func(o Offer) bool {
		return o.Class == s.Class && o.Storage == s.Storage.Type && (o.MultiAZ || !d.MultiAZ || d.Cluster != "")
	})
}

// notSold is the opposite of offered, but false while the offers are not known.
func (d Database) notSold(s resource.DatabaseSpec) bool {
	return len(d.Market.Offers) > 0 && !d.offered(s)
}
