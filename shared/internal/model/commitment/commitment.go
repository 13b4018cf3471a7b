// Package commitment works out what a change really does to the bill under Reserved Instances and Savings Plans. A
// commitment is paid whether it is used or not and belongs to no instance, so the cost of a change is the whole pool's
// On-Demand remainder after it, less that before.
package commitment

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Usage is what a running instance is billed as. A database's type is its class, and its platform is its engine.
type Usage struct {
	Type     resource.TypeName `json:"type"`
	Zone     string            `json:"zone,omitempty"`
	Platform resource.Platform `json:"platform,omitempty"`
	// Tenancy is empty for shared hardware. It selects commitments, but the list price is always shared tenancy's.
	Tenancy string `json:"tenancy,omitempty"`
}

// Use is a number of instances that are billed alike. A Multi-AZ database counts as two.
type Use struct {
	Usage
	Count float64 `json:"count"`
}

// Reservation is a purchase of Reserved Instances. One with no zone is regional.
type Reservation struct {
	Use
	// End is zero if it is not known.
	End time.Time `json:"end,omitzero"`
	// Hourly is what the whole purchase costs an hour, with any upfront payment spread over its term. No change
	// alters it, so it is not stored.
	Hourly resource.USD `json:"-"`
}

// PlanKind is a kind of Savings Plan, as AWS spells it.
type PlanKind string

// The kinds of Savings Plan.
const (
	InstancePlan PlanKind = "EC2Instance"
	ComputePlan  PlanKind = "Compute"
	DatabasePlan PlanKind = "Database"
)

// Rates are one Savings Plan's hourly rates on one platform and tenancy.
type Rates map[resource.TypeName]resource.USD

// SavingsPlan is a promise to spend so much an hour, at the plan's own rates.
type SavingsPlan struct {
	// ID is empty for a plan that the settings declare.
	ID     string       `json:"id,omitempty"`
	Kind   PlanKind     `json:"kind"`
	Family string       `json:"family,omitempty"`
	Hourly resource.USD `json:"hourly_usd"`
	End    time.Time    `json:"end,omitzero"`
	// Rates are by a usage's platform and tenancy alone. A plan with none takes DiscountPct off every list price.
	Rates       map[Usage]Rates `json:"-"`
	DiscountPct float64         `json:"-"`
}

// rate is zero for usage that the plan does not cover.
func (p SavingsPlan) rate(u Usage, list resource.USD) resource.USD {
	switch {
	case p.Kind == DatabasePlan, p.Kind == InstancePlan && p.Family != FamilyOf(u.Type):
		return 0
	case p.Rates == nil:
		return list * resource.USD(1-p.DiscountPct/100)
	}
	return p.Rates[Usage{Platform: u.Platform, Tenancy: u.Tenancy}][u.Type]
}

// Coverage is what Cost Explorer saw commitments pay for in an average hour, whoever had bought them.
type Coverage struct {
	// Reserved counts instances by type.
	Reserved map[resource.TypeName]float64 `json:"reserved,omitempty"`
	// Planned is the list price of what Savings Plans covered, by family.
	Planned map[string]resource.USD `json:"planned,omitempty"`
}

// UsageOf is what an instance is billed as. It reports false for Spot and the like, which no commitment covers, and on
// a Dedicated Host, where the host is paid for.
func UsageOf(i resource.Instance) (Usage, bool) {
	usage := Usage{Type: i.Type, Zone: i.Zone, Platform: i.Platform.BilledAs(), Tenancy: TenancyOf(i.Tenancy)}
	return usage, i.Lifecycle == "" && i.Tenancy != "host"
}

// TenancyOf spells shared hardware as a Usage does.
func TenancyOf(name string) string {
	if name == "default" || name == "shared" {
		return ""
	}
	return name
}

// FamilyOf is a type or a class without its size, such as m5 or db.r6g.
func FamilyOf(name resource.TypeName) string {
	family, _ := split(name)
	return family
}

const classPrefix = "db."

func split(name resource.TypeName) (family, size string) {
	bare := strings.TrimPrefix(string(name), classPrefix)
	family, size, _ = strings.Cut(bare, ".")
	return string(name[:len(name)-len(bare)+len(family)]), size
}

// fixedSizeFamilies are those whose regional reservations cover only the size that was bought.
var fixedSizeFamilies = []string{
	"g4ad", "g4dn", "g5", "g5g", "g6", "g6e", "g6f", "gr6", "gr6f", "hpc7a", "p5", "inf1", "inf2", "u7i-6tb", "u7i-8tb",
}

// FlexibleEngine reports whether an engine's reservations cover any size of their family, in either deployment.
func FlexibleEngine(engine resource.Platform) bool {
	return !strings.Contains(string(engine), "sqlserver") && !strings.HasSuffix(string(engine), "(li)")
}

// flexible reports whether a regional reservation of this usage covers the family's other sizes.
func (u Usage) flexible() bool {
	if u.IsDatabase() {
		return FlexibleEngine(u.Platform)
	}
	return u.Platform == resource.Linux && u.Tenancy == "" && !slices.Contains(fixedSizeFamilies, FamilyOf(u.Type))
}

var smallFactors = map[string]float64{"nano": 0.25, "micro": 0.5, "small": 1, "medium": 2, "large": 4, "xlarge": 8}

// factor is AWS's normalization factor of a size, or zero if its name does not tell.
func factor(size string) float64 {
	if units, named := smallFactors[size]; named {
		return units
	}
	size = strings.TrimPrefix(size, "metal-")
	multiple, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimSuffix(size, "xlarge"), "xl"))
	return 8 * float64(multiple)
}
