package billing_test

import (
	"math"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
)

const here = "us-east-1a"

type (
	uses         = []billing.Use
	reservations = []billing.Reservation
	plans        = []billing.Plan
)

func on(platform resource.Platform, name resource.TypeName) billing.Use {
	kind, _ := typetable.Find(name)
	price, _ := typetable.Prices().Hourly(name)
	licence := billing.Licence(kind, platform)
	item := billing.Item{Type: name, Platform: billing.BilledAs(platform)}
	return billing.Use{Item: item, Hours: 1, Hourly: price + licence, Licence: licence}
}

func linux(name resource.TypeName) billing.Use { return on(resource.Linux, name) }

func reserved(use billing.Use, zone string) reservations {
	return reservations{{Item: use.Item, Zone: zone, Hours: 1, Hourly: use.Hourly * 0.6}}
}

func total(ran uses, r reservations, p plans) resource.USD {
	s := billing.Settle(here, ran, r, p)
	sum := s.Fees
	for _, line := range s.Lines {
		sum += line.Hourly * resource.USD(line.OnDemandHours())
	}
	return sum
}

func near(t *testing.T, name string, got, want resource.USD) {
	t.Helper()
	if !(math.Abs(float64(got-want)) < 1e-5) {
		t.Errorf("%s: got %.6f, want %.6f", name, float64(got), float64(want))
	}
}

func TestWhatAMoveDoesToTheBill(t *testing.T) {
	large, xlarge, m6a := linux("m5.large"), linux("m5.xlarge"), linux("m6a.large")
	windows, windowsXL := on(resource.Windows, "m5.large"), on(resource.Windows, "m5.xlarge")
	plan := func(family string, hourly resource.USD) plans {
		return plans{{Family: family, Commitment: hourly, Discount: 1 - 0.070/0.096}}
	}
	for name, c := range map[string]struct {
		before, after uses
		reserved      reservations
		plans         plans
		want          resource.USD
	}{
		"no commitment":            {uses{large}, uses{m6a}, nil, nil, -0.0096},
		"leaving a family":         {uses{large}, uses{m6a}, reserved(large, ""), nil, 0.0864},
		"another inherits":         {uses{large, large}, uses{m6a, large}, reserved(large, ""), nil, -0.0096},
		"regional, growing":        {uses{large}, uses{xlarge}, reserved(large, ""), nil, 0.096},
		"zonal, growing":           {uses{large}, uses{xlarge}, reserved(large, here), nil, 0.192},
		"another zone's":           {uses{large}, uses{m6a}, reserved(large, "us-east-1b"), nil, -0.0096},
		"Windows, growing":         {uses{windows}, uses{windowsXL}, reserved(windows, ""), nil, 0.376},
		"shrinking":                {uses{xlarge}, uses{large}, reserved(xlarge, ""), nil, 0},
		"onto an unused one":       {uses{m6a}, uses{large}, reserved(large, ""), nil, -0.0864},
		"compute, moving":          {uses{large}, uses{m6a}, nil, plan("", 0.07), 0},
		"compute, growing":         {uses{large}, uses{xlarge}, nil, plan("", 0.07), 0.096},
		"spare compute, moving":    {uses{large}, uses{m6a}, nil, plan("", 0.1), 0},
		"spare compute, growing":   {uses{large}, uses{xlarge}, nil, plan("", 0.1), 0.05486},
		"instance plan, moving":    {uses{large}, uses{m6a}, nil, plan("m5", 0.07), 0.0864},
		"instance plan, growing":   {uses{large}, uses{xlarge}, nil, plan("m5", 0.07), 0.096},
		"Linux's, for Windows":     {nil, uses{windows}, reserved(large, ""), nil, 0.188},
		"Linux's, for own licence": {nil, uses{on("Windows BYOL", "m5.large")}, reserved(large, ""), nil, 0},
	} {
		near(t, name, total(c.after, c.reserved, c.plans)-total(c.before, c.reserved, c.plans), c.want)
	}
}

func TestAWSsExampleOfASavingsPlan(t *testing.T) {
	four := uses{{Item: billing.Item{Type: "r5.4xlarge"}, Hours: 4, Hourly: 1}}
	near(t, "On-Demand", total(four, nil, plans{{Commitment: 2, Discount: 0.3}})-2, 1.142857)
}

func TestOrderOfCommitments(t *testing.T) {
	large, xlarge, c5 := linux("m5.large"), linux("m5.xlarge"), linux("c5.large")
	regionalFirst := append(reserved(large, ""), reserved(large, here)...)
	near(t, "zonal before regional", billing.Settle(here, uses{large, xlarge}, regionalFirst, nil).Covered(), 0.192)

	computeFirst := plans{{Commitment: 0.048, Discount: 0.5}, {Family: "c5", Commitment: 0.0425, Discount: 0.5}}
	near(t, "instance before compute", billing.Settle(here, uses{c5, large}, nil, computeFirst).Unused, 0)

	both := uses{on(resource.Windows, "t3.nano"), large}
	near(t, "largest discount first", billing.Settle(here, both, nil, computeFirst[:1]).Covered(), 0.096)

	if s := billing.Settle(here, uses{xlarge, large}, reserved(large, ""), nil); s.Lines[0].Reserved != 1 {
		t.Errorf("the smallest is not covered first: %+v", s.Lines)
	}
}

func TestWhichReservationsCoverOtherSizes(t *testing.T) {
	database := func(engine physics.Engine, name resource.TypeName, multiAZ bool) billing.Use {
		return billing.Use{Item: billing.Item{Type: name, Engine: engine, MultiAZ: multiAZ}, Hours: 1, Hourly: 1}
	}
	dedicated := func(name resource.TypeName) billing.Use {
		use := linux(name)
		use.Dedicated = true
		return use
	}
	for name, c := range map[string]struct {
		bought, ran billing.Use
		hours       float64
	}{
		"metal":          {linux("m5.12xlarge"), linux("m5.metal"), 0.5},
		"a sized metal":  {linux("m7i.12xlarge"), linux("m7i.metal-24xl"), 0.5},
		"another family": {linux("m5.large"), linux("m5a.large"), 0},
		"G5":             {linux("g5.xlarge"), linux("g5.2xlarge"), 0},
		"SUSE":           {on("SUSE Linux", "m5.large"), on("SUSE Linux", "m5.xlarge"), 0},
		"dedicated":      {dedicated("m5.large"), dedicated("m5.xlarge"), 0},
		"Multi-AZ":       {database("mysql", "m5.large", false), database("mysql", "m5.xlarge", true), 0.25},
		"another engine": {database("mysql", "m5.large", false), database("postgres", "m5.large", false), 0},
		"SQL Server":     {database("sqlserver-se", "m5.large", false), database("sqlserver-se", "m5.xlarge", false), 0},
		"EC2's, for RDS": {linux("m5.large"), database("mysql", "m5.large", false), 0},
	} {
		if got := billing.Settle(here, uses{c.ran}, reserved(c.bought, ""), nil).Lines[0].Reserved; got != c.hours {
			t.Errorf("%s: %v hours are covered, want %v", name, got, c.hours)
		}
	}
}

func TestLicences(t *testing.T) {
	for platform, perVCPU := range map[resource.Platform]resource.USD{
		resource.Linux: 0, "Windows BYOL": 0, "Red Hat BYOL Linux": 0, resource.Windows: 0.046,
		"Windows with SQL Server Web": 0.063, "Windows with SQL Server Standard": 0.166,
		"Windows with SQL Server Enterprise": 0.421,
	} {
		near(t, string(platform), on(platform, "m5.xlarge").Hourly, 0.192+4*perVCPU)
	}
}
