package billing

import (
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Licence prices for a vCPU-hour. Those of Windows on T types, RHEL and SUSE are assumed, as are the bounds.
const (
	windowsHourly          resource.USD = 0.046
	windowsBurstableHourly resource.USD = 0.0138
	rhelHourly             resource.USD = 0.0144
	suseHourly             resource.USD = 0.028
	suseMostHourly         resource.USD = 0.125

	sqlWebHourly        resource.USD = 0.017
	sqlStandardHourly   resource.USD = 0.12
	sqlEnterpriseHourly resource.USD = 0.375
	sqlLeastVCPUs                    = 4
)

// Offer is how the Price List names a platform.
type Offer struct {
	Operation, System, Software string
	// OwnLicence means that the customer pays for the licence, outside AWS's bill.
	OwnLicence bool

	sqlHourly resource.USD
	// fixedSize means that a reservation covers only its own size.
	fixedSize bool
}

var platforms = map[resource.Platform]Offer{
	resource.Linux:             {"RunInstances", "Linux", "NA", false, 0, false},
	"Red Hat BYOL Linux":       {"RunInstances:00g0", "RHEL", "NA", true, 0, false},
	"Red Hat Enterprise Linux": {"RunInstances:0010", "RHEL", "NA", false, 0, true},
	"SUSE Linux":               {"RunInstances:000g", "SUSE", "NA", false, 0, true},

	resource.Windows:                     {"RunInstances:0002", "Windows", "NA", false, 0, true},
	"Windows BYOL":                       {"RunInstances:0800", "Windows", "NA", true, 0, false},
	"Windows with SQL Server Web":        {"RunInstances:0202", "Windows", "SQL Web", false, sqlWebHourly, true},
	"Windows with SQL Server Standard":   {"RunInstances:0006", "Windows", "SQL Std", false, sqlStandardHourly, true},
	"Windows with SQL Server Enterprise": {"RunInstances:0102", "Windows", "SQL Ent", false, sqlEnterpriseHourly, true},
}

// Platforms lists those that can be billed, as EC2's PlatformDetails names them.
func Platforms() []resource.Platform { return slices.Sorted(maps.Keys(platforms)) }

// OfferOf is the zero Offer for a platform that is not among Platforms.
func OfferOf(platform resource.Platform) Offer { return platforms[platform] }

// BilledAs is the platform whose reservations cover an instance: Linux, if it brings its own licence.
func BilledAs(platform resource.Platform) resource.Platform {
	if platforms[platform].OwnLicence {
		return resource.Linux
	}
	return platform
}

// Licence is what a platform adds to the hourly price of a type.
func Licence(kind resource.InstanceType, platform resource.Platform) resource.USD {
	offer, vcpus := platforms[platform], resource.USD(kind.VCPUs)
	sql := offer.sqlHourly * max(vcpus, sqlLeastVCPUs)
	switch {
	case offer.OwnLicence:
		return 0
	case offer.System == "Windows" && kind.Burstable:
		return windowsBurstableHourly*vcpus + sql
	case offer.System == "Windows":
		return windowsHourly*vcpus + sql
	case offer.System == "RHEL":
		return rhelHourly * vcpus
	case offer.System == "SUSE":
		return min(suseHourly*vcpus, suseMostHourly)
	}
	return 0
}
