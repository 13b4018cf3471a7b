package catalog

import (
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// What a licence adds to a vCPU-hour in the built-in prices. AWS publishes the figures for Windows and SQL Server on
// fixed types, and the rest are estimates.
const (
	windowsHourly          resource.USD = 0.046
	windowsBurstableHourly resource.USD = 0.0138
	sqlWebHourly           resource.USD = 0.017
	sqlStandardHourly      resource.USD = 0.12
	sqlEnterpriseHourly    resource.USD = 0.375
	redHatHourly           resource.USD = 0.0144
	redHatHAHourly         resource.USD = 0.0475
	suseHourly             resource.USD = 0.028
	ubuntuProHourly        resource.USD = 0.00175
	// leastSQLVCPUs are billed on a smaller type too.
	leastSQLVCPUs = 4
)

// licenceHourly estimates what a platform adds to a type's Linux price.
func licenceHourly(platform resource.Platform, name resource.TypeName) resource.USD {
	if platform == "" || platform.OwnLicence() {
		return 0
	}
	has := func(word string) bool { return strings.Contains(string(platform), word) }
	burstable := strings.HasPrefix(string(name), "t") && !strings.HasPrefix(string(name), "trn")
	var system, database resource.USD
	switch {
	case platform.Windows() && burstable:
		system = windowsBurstableHourly
	case platform.Windows():
		system = windowsHourly
	case has("Red Hat") && has("HA"):
		system = redHatHAHourly
	case has("Red Hat"):
		system = redHatHourly
	case has("SUSE"):
		system = suseHourly
	case has("Ubuntu Pro"):
		system = ubuntuProHourly
	}
	switch {
	case has("SQL Server Web"):
		database = sqlWebHourly
	case has("SQL Server Standard"):
		database = sqlStandardHourly
	case has("SQL Server Enterprise"):
		database = sqlEnterpriseHourly
	}
	vcpus := resource.USD(max(2*RelativeSize(name), 1))
	if burstable && (name.Family() != "t2" || name == "t2.medium") {
		vcpus = max(vcpus, 2)
	}
	return system*vcpus + database*max(vcpus, leastSQLVCPUs)
}

// FallbackPricesOn are the built-in prices, with an estimate of the platform's licence.
func FallbackPricesOn(platform resource.Platform) Prices {
	prices := FallbackPrices()
	if licenceHourly(platform, "m5.large") > 0 {
		prices.Licensed = platform
	}
	return prices
}
