package resource

import "cmp"

// The platforms whose licence the customer brings.
const (
	RedHatBYOL  Platform = "Red Hat BYOL Linux"
	WindowsBYOL Platform = "Windows BYOL"
)

// operations maps EC2's PlatformDetails to the usage operation by which AWS bills it.
var operations = map[Platform]string{
	Linux:                                "RunInstances",
	RedHatBYOL:                           "RunInstances:00g0",
	"Red Hat Enterprise Linux":           "RunInstances:0010",
	"Red Hat Enterprise Linux with HA":   "RunInstances:1010",
	"SUSE Linux":                         "RunInstances:000g",
	"Ubuntu Pro":                         "RunInstances:0g00",
	"SQL Server Standard":                "RunInstances:0004",
	"SQL Server Enterprise":              "RunInstances:0100",
	"SQL Server Web":                     "RunInstances:0200",
	Windows:                              "RunInstances:0002",
	WindowsBYOL:                          "RunInstances:0800",
	"Windows with SQL Server Standard":   "RunInstances:0006",
	"Windows with SQL Server Enterprise": "RunInstances:0102",
	"Windows with SQL Server Web":        "RunInstances:0202",

	"Red Hat Enterprise Linux with SQL Server Standard":          "RunInstances:0014",
	"Red Hat Enterprise Linux with SQL Server Enterprise":        "RunInstances:0110",
	"Red Hat Enterprise Linux with SQL Server Web":               "RunInstances:0210",
	"Red Hat Enterprise Linux with SQL Server Standard and HA":   "RunInstances:1014",
	"Red Hat Enterprise Linux with SQL Server Enterprise and HA": "RunInstances:1110",
}

var platforms = func() map[string]Platform {
	byOperation := map[string]Platform{}
	for platform, operation := range operations {
		byOperation[operation] = platform
	}
	return byOperation
}()

// PlatformOf goes by the usage operation, since that is what AWS bills. An unknown one leaves the details to tell.
func PlatformOf(operation, details string) Platform {
	return cmp.Or(platforms[operation], Platform(details))
}

// Operation is the platform's usage operation, or empty if it is not known.
func (p Platform) Operation() string { return operations[p] }

// BilledAs is the platform whose prices and reservations apply.
func (p Platform) BilledAs() Platform {
	if p == RedHatBYOL || p == "" {
		return Linux
	}
	return p
}

// OwnLicence reports whether the customer pays for the platform's licence outside AWS's bill.
func (p Platform) OwnLicence() bool { return p == RedHatBYOL || p == WindowsBYOL }
