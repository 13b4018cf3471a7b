// Package catalog holds what no API tells: EBS rules, the buckets that a type or volume has, and fallback prices.
package catalog

import (
	"strconv"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Prices are On-Demand list prices for one region and platform.
type Prices struct {
	// Instances may be empty in the fallback table, which works other prices out by family and size.
	Instances map[resource.TypeName]resource.USD `json:"instances,omitempty"`
	EBS       EBSPrices                          `json:"ebs"`
	// Fallback marks the built-in us-east-1 Linux table, whose use a plan discloses.
	Fallback bool `json:"fallback,omitempty"`
}

// EBSPrices are per month.
type EBSPrices struct {
	GiB           map[resource.VolumeType]resource.USD `json:"gib"`
	GP3IOPS       resource.USD                         `json:"gp3_iops"`
	GP3Throughput resource.USD                         `json:"gp3_mibps"`
	IO1IOPS       resource.USD                         `json:"io1_iops"`
	// IO2IOPS has a price for each 32,000 IOPS; the last is for all the rest.
	IO2IOPS [3]resource.USD `json:"io2_iops"`
}

// FallbackPrices are us-east-1 Linux list prices: instances as of July 2026, EBS as of July 2024.
func FallbackPrices() Prices {
	return Prices{Fallback: true, EBS: EBSPrices{
		GiB: map[resource.VolumeType]resource.USD{
			resource.GP2: 0.10, resource.GP3: 0.08, resource.IO1: 0.125, resource.IO2: 0.125,
			resource.ST1: 0.045, resource.SC1: 0.015, resource.Magnetic: 0.05,
		},
		GP3IOPS: 0.005, GP3Throughput: 0.04, IO1IOPS: 0.065, IO2IOPS: [3]resource.USD{0.065, 0.046, 0.032},
	}}
}

// Hourly is the price of an instance type, if it is known.
func (p Prices) Hourly(name resource.TypeName) (resource.USD, bool) {
	if price, ok := p.Instances[name]; ok || !p.Fallback {
		return price, ok
	}
	if price, ok := offScale[name]; ok {
		return price, true
	}
	family, size, _ := strings.Cut(string(name), ".")
	price := largePrice[family] * resource.USD(timesLarge(size))
	return price, price > 0
}

// Monthly is the price of a volume.
func (p Prices) Monthly(v resource.VolumeSpec) resource.USD {
	price := p.EBS.GiB[v.Type] * resource.USD(v.Size)
	switch v.Type {
	case resource.GP3:
		price += p.EBS.GP3IOPS*resource.USD(max(v.IOPS-GP3FreeIOPS, 0)) +
			p.EBS.GP3Throughput*resource.USD(max(v.Throughput-GP3FreeThroughput, 0))
	case resource.IO1:
		price += p.EBS.IO1IOPS * resource.USD(v.IOPS)
	case resource.IO2:
		const tier = 32_000
		price += p.EBS.IO2IOPS[0]*resource.USD(min(v.IOPS, tier)) +
			p.EBS.IO2IOPS[1]*resource.USD(min(max(v.IOPS-tier, 0), tier)) +
			p.EBS.IO2IOPS[2]*resource.USD(max(v.IOPS-2*tier, 0))
	}
	return price
}

// RelativeSize is a type's size in units of "large", or zero if its name does not tell.
func RelativeSize(name resource.TypeName) float64 {
	_, size, _ := strings.Cut(string(name), ".")
	return timesLarge(size)
}

// timesLarge is a size in units of "large", or zero for a size with no such ratio, such as metal.
func timesLarge(size string) float64 {
	if ratio, ok := smallSizes[size]; ok {
		return ratio
	}
	multiple, err := strconv.Atoi(strings.TrimSuffix(size, "xlarge"))
	if err != nil {
		return 0
	}
	return 2 * float64(multiple)
}

var smallSizes = map[string]float64{
	"nano": 1.0 / 16, "micro": 1.0 / 8, "small": 1.0 / 4, "medium": 1.0 / 2, "large": 1, "xlarge": 2,
}

// largePrice is the hourly price of each family's "large". Other sizes are in proportion, to within 0.6%.
var largePrice = map[string]resource.USD{
	"t2": 0.0928, "t3": 0.0832, "t3a": 0.0752, "t4g": 0.0672,

	"c4": 0.1, "c5": 0.085, "c5a": 0.077, "c5d": 0.096, "c5n": 0.108,
	"c6a": 0.0765, "c6g": 0.068, "c6gn": 0.0864, "c6i": 0.085, "c6id": 0.1008, "c6in": 0.1134,
	"c7a": 0.10264, "c7g": 0.0725, "c7gn": 0.1248, "c7i": 0.08925, "c7i-flex": 0.08479,
	"c8a": 0.10777, "c8g": 0.07976, "c8i": 0.09371, "c8i-flex": 0.08902,

	"m4": 0.1, "m5": 0.096, "m5a": 0.086, "m5d": 0.113, "m5n": 0.119,
	"m6a": 0.0864, "m6g": 0.077, "m6i": 0.096, "m6id": 0.11865, "m6in": 0.13923,
	"m7a": 0.11592, "m7g": 0.0816, "m7i": 0.1008, "m7i-flex": 0.09576,
	"m8a": 0.12172, "m8g": 0.08976, "m8i": 0.10584, "m8i-flex": 0.10055,

	"r4": 0.133, "r5": 0.126, "r5a": 0.113, "r5b": 0.149, "r5d": 0.144, "r5n": 0.149,
	"r6a": 0.1134, "r6g": 0.1008, "r6i": 0.126, "r6id": 0.1512, "r6in": 0.17433,
	"r7a": 0.15215, "r7g": 0.1071, "r7i": 0.1323,
	"r8a": 0.15976, "r8g": 0.11782, "r8i": 0.13892, "r8i-flex": 0.13197,
}

// offScale has the prices that are not in proportion to their family's.
var offScale = map[resource.TypeName]resource.USD{"t2.small": 0.023}
