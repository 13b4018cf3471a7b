package settings

import (
	"slices"
	"strings"
	"time"
)

// Commitments add to the Reserved Instances and Savings Plans that the account bought itself, which are always read.
type Commitments struct {
	// DiscountPct is a negotiated discount on everything that is paid at On-Demand prices.
	DiscountPct float64 `yaml:"discount_pct,omitempty"`
	// Reservations are those of other accounts that this one can count on, in the stack's region.
	Reservations []Reservation `yaml:"reservations,omitempty"`
	// SavingsPlans are this account's share of other accounts' plans.
	SavingsPlans []SavingsPlan `yaml:"savings_plans,omitempty"`
	// ProtectedFamilies, such as m5 or db.r6g, count as wholly committed, so leaving one saves nothing.
	ProtectedFamilies []string `yaml:"protected_families,omitempty"`
	// CostExplorer reads once a day what others' commitments cover. AWS charges $0.01 a page.
	CostExplorer bool `yaml:"cost_explorer,omitempty"`
	// NoneShared says that no other account's commitments cover this one, though it is in an organization.
	NoneShared bool `yaml:"none_shared,omitempty"`
}

// Reservation declares Reserved Instances, or reserved DB instances.
type Reservation struct {
	// Type is an instance type, or a database class.
	Type  string `yaml:"type"`
	Count int    `yaml:"count"`
	// Zone makes it zonal. Without one it is regional.
	Zone string `yaml:"zone,omitempty"`
	// Platform is as EC2 names it, and Linux/UNIX if left out.
	Platform string `yaml:"platform,omitempty"`
	// Dedicated is for Dedicated Instances.
	Dedicated bool `yaml:"dedicated,omitempty"`
	// Engine is a database reservation's product, such as postgresql or oracle-se2(li).
	Engine  string    `yaml:"engine,omitempty"`
	MultiAZ bool      `yaml:"multi_az,omitempty"`
	Until   time.Time `yaml:"until,omitempty"`
}

// SavingsPlanKind says what a Savings Plan covers.
type SavingsPlanKind string

// The kinds of Savings Plan that can be declared.
const (
	ComputeSavingsPlan  SavingsPlanKind = "compute"
	InstanceSavingsPlan SavingsPlanKind = "instance"
)

// SavingsPlan declares a Savings Plan.
type SavingsPlan struct {
	Kind SavingsPlanKind `yaml:"kind"`
	// Family is the one that an instance plan covers.
	Family string `yaml:"family,omitempty"`
	// HourlyUSD is the commitment, at the plan's rates.
	HourlyUSD float64 `yaml:"hourly_usd"`
	// DiscountPct is how far the plan's rates are below list prices.
	DiscountPct float64   `yaml:"discount_pct"`
	Until       time.Time `yaml:"until,omitempty"`
}

// TellOfOthers reports whether the settings say, or have Cost Explorer say, what other accounts' commitments cover.
func (s *Commitments) TellOfOthers() bool {
	return s.NoneShared || s.CostExplorer || len(s.Reservations)+len(s.SavingsPlans)+len(s.ProtectedFamilies) > 0
}

func (s *Commitments) check(c *checker) {
	checkDiscount(c, "commitments.discount_pct", s.DiscountPct)
	for i := range s.Reservations {
		s.Reservations[i].check(c, item("commitments.reservations", i))
	}
	for i := range s.SavingsPlans {
		s.SavingsPlans[i].check(c, item("commitments.savings_plans", i))
	}
	for i, family := range s.ProtectedFamilies {
		c.require(isFamily(strings.TrimPrefix(family, "db.")), item("commitments.protected_families", i),
			"%q is not a family; write one such as m5 or db.r6g, with no size", family)
	}
}

func (r *Reservation) check(c *checker, path string) {
	bare, isClass := strings.CutPrefix(r.Type, "db.")
	c.require(isTypePattern(bare) && !strings.Contains(bare, "*"), path+".type",
		"%q is not one type or class; write one such as m5.large or db.r6g.large", r.Type)
	atLeast(c, path+".count", r.Count, 1)
	if isClass {
		c.require(r.Engine != "", path, "a database's reservation needs its engine, as in engine: postgresql")
		c.require(r.Zone == "" && r.Platform == "" && !r.Dedicated, path,
			"zone, platform and dedicated are only for instance types")
		return
	}
	c.require(r.Engine == "" && !r.MultiAZ, path, "engine and multi_az are only for classes, such as db.r6g.large")
	if r.Platform != "" {
		oneOf(c, path+".platform", &r.Platform, reservedPlatforms...)
	}
}

var reservedPlatforms = []string{
	"Linux/UNIX", "Red Hat Enterprise Linux", "Red Hat Enterprise Linux with HA", "SUSE Linux", "Ubuntu Pro",
	"SQL Server Web", "SQL Server Standard", "SQL Server Enterprise", "Windows", "Windows BYOL",
	"Windows with SQL Server Web", "Windows with SQL Server Standard", "Windows with SQL Server Enterprise",
}

func (p *SavingsPlan) check(c *checker, path string) {
	oneOf(c, path+".kind", &p.Kind, ComputeSavingsPlan, InstanceSavingsPlan)
	if p.Kind == InstanceSavingsPlan {
		c.require(isFamily(p.Family), path, "an instance plan needs its family, as in family: m5")
	} else {
		c.require(p.Family == "", path+".family", "a compute plan covers every family; leave this out")
	}
	c.require(p.HourlyUSD > 0, path, "a plan needs its commitment, as in hourly_usd: 1.5")
	atLeast(c, path+".hourly_usd", p.HourlyUSD, 0)
	checkDiscount(c, path+".discount_pct", p.DiscountPct)
}

func checkDiscount(c *checker, path string, pct float64) {
	c.require(pct >= 0 && pct < 100, path, "%v is out of range; use a percentage from 0 to below 100", pct)
}

func isFamily(text string) bool { return isTypePattern(text+".large") && !strings.Contains(text, "*") }

const databaseReservationRead = "rds:DescribeReservedDBInstances"

var (
	planReads = []string{
		"organizations:DescribeOrganization",
		"savingsplans:DescribeSavingsPlanRates", "savingsplans:DescribeSavingsPlans",
	}
	coverageReads = []string{"ce:GetReservationCoverage", "ce:GetSavingsPlansCoverage"}
)

// commitmentReads are for the functions that put a price on a change of type, or check one.
func (s *Settings) commitmentReads(function Function) []string {
	const instances, databases = "ec2:DescribeReservedInstances", databaseReservationRead
	var reservations []string
	switch function {
	case TriageFunction, PatrolFunction:
		reservations = []string{instances, databases}
	case InstanceFunction, GroupFunction, SweepFunction:
		reservations = []string{instances}
	case DatabaseFunction:
		reservations = []string{databases}
	default:
		return nil
	}
	if s.Commitments.CostExplorer {
		return slices.Concat(reservations, planReads, coverageReads)
	}
	return slices.Concat(reservations, planReads)
}
