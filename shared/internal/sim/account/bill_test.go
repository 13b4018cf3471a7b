package account_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/costexplorer"
	cetypes "github.com/aws/aws-sdk-go-v2/service/costexplorer/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/savingsplans"
	plantypes "github.com/aws/aws-sdk-go-v2/service/savingsplans/types"

	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/rdssim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	oneM5       = "instances: [{id: i-00000001, type: m5.large}]\n"
	oneDatabase = "databases: [{id: orders, engine: mysql, class: db.m5.xlarge, size_gib: 73}]\n"
)

func openWithRDS(t *testing.T, text string) fixture {
	t.Helper()
	a := account.New(must(scenario.Parse("test.yaml", []byte("duration: 30d\n"+text))), 1, rdssim.Open)
	a.SetPolicy(root, []settings.Statement{{Actions: []string{"*"}, Resources: []string{"*"}}})
	return fixture{a, connectTo(a.AWS(root))}
}

func TestTheBillUnderCommitments(t *testing.T) {
	const hours, half = 10.5, "discount_pct: 50"
	for text, want := range map[string]float64{
		oneM5:        hours * 0.096,
		oneM5 + half: hours * 0.048,
		oneM5 + "reservations: [{type: m5.large, " + half + "}]":                              hours * 0.048,
		oneM5 + "history: 90m\nreservations: [{type: m5.large, count: 3, " + half + "}]":      hours * 0.144,
		oneM5 + "reservations: [{type: m5.large, other_account: true, " + half + "}]":         hours * 0.048,
		oneM5 + "reservations: [{type: m5.large, until: 150m, " + half + "}]":                 2.5*0.048 + 8*0.096,
		oneM5 + "reservations: [{type: m5.large, until: 2026-03-02T02:00:00Z, " + half + "}]": 2*0.048 + 8.5*0.096,
		oneM5 + "reservations: [{type: m5.xlarge, scope: zone, " + half + "}]":                hours * 0.192,
		oneM5 + "savings_plans: [{kind: compute, hourly_usd: 0.024, " + half + "}]":           hours * 0.072,
		oneM5 + "savings_plans: [{kind: instance, family: c5, hourly_usd: 1}]":                hours * 1.096,

		"instances: [{id: i-00000001, type: m5.large, spot: true}]\nsavings_plans: [{hourly_usd: 1}]": hours * 1.096,
		"instances: [{id: i-00000001, type: m5.xlarge, platform: Windows with SQL Server Web}]":       hours * 0.444,

		oneDatabase + "reservations: [{type: db.m5.large, " + half + "}]": hours * (0.171*1.5 + 0.0115),
	} {
		f := openWithRDS(t, text)
		f.wait(hours * 60 * time.Minute)
		if got := f.Summary().Cost; !(math.Abs(float64(got)-want) < 1e-5) {
			t.Errorf("%s\ncosts %.6f, want %.6f", text, float64(got), want)
		}
	}
}

func TestTheBillShowsWhatWentUnused(t *testing.T) {
	f := open(t, oneM5+"discount_pct: 10\nreservations: [{type: m5.xlarge, discount_pct: 50}]")
	f.wait(10 * time.Hour)
	equal(t, *f.Summary().Bill, account.Bill{List: 0.96, Covered: 0.96, Commitments: 0.96, Unused: 0.48, Discount: 0.096})
	equal(t, open(t, oneM5).Summary().Bill, nil)
}

func TestBadCommitmentsAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"reservations: [{type: m5.big}]":                     "does not know the instance type",
		"reservations: [{type: m5.large, count: 0}]":         "count: 0 is out of range",
		"reservations: [{type: m5.large, scope: regional}]":  "allowed: region, zone",
		"reservations: [{type: m5.large, until: soon}]":      "is no end",
		"reservations: [{type: m5.large, zone: us-east-1b}]": "needs scope: zone",
		"reservations: [{type: m5.large, engine: mysql}]":    "are for databases",
		"reservations: [{type: db.m5.large}]":                "engine: is missing",
		"savings_plans: [{kind: compute}]":                   "hourly_usd",
		"savings_plans: [{kind: instance, hourly_usd: 1}]":   "needs one, such as m5",
		"savings_plans: [{family: m5, hourly_usd: 1}]":       "covers every family",
		"discount_pct: 100":                                  "out of range",
	} {
		_, err := scenario.Parse("test.yaml", []byte("duration: 1d\n"+text))
		if !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%s gives %v, want %q", text, err, cause)
		}
	}
}

// standIn is the API of a role, whichever stand-in has it.
func standIn[API any](f fixture, role settings.Function) API {
	for _, candidate := range f.AWS(role).StandIns {
		if api, serves := candidate.(API); serves {
			return api
		}
	}
	panic("no stand-in has the API")
}

func TestOnlyTheAccountsOwnReservationsAreListed(t *testing.T) {
	f := openWithRDS(t, oneDatabase+`
reservations:
  - {type: m5.large, count: 2, scope: zone, until: 1h}
  - {type: c5.large, other_account: true}
  - {type: db.m5.large, until: 2026-12-01}
faults: [{action: "rds:DescribeReservedDBInstances", error: Throttling, times: 1}]`)
	ec2API, ctx := standIn[reservedAPI](f, root), t.Context()
	active := &ec2.DescribeReservedInstancesInput{Filters: []ec2types.Filter{{Name: new("state"), Values: []string{"active"}}}}
	listed := must(ec2API.DescribeReservedInstances(ctx, active)).ReservedInstances
	if len(listed) != 1 || *listed[0].InstanceCount != 2 || *listed[0].AvailabilityZone != account.Zone {
		t.Errorf("listed %+v", listed)
	}
	f.wait(time.Hour)
	equal(t, len(must(ec2API.DescribeReservedInstances(ctx, active)).ReservedInstances), 0)
	equal(t, code(standIn[reservedAPI](f, "nobody").DescribeReservedInstances(ctx, active)), "UnauthorizedOperation")

	rdsAPI, all := standIn[rds.DescribeReservedDBInstancesAPIClient](f, root), &rds.DescribeReservedDBInstancesInput{}
	equal(t, code(rdsAPI.DescribeReservedDBInstances(ctx, all)), "Throttling")
	r := must(rdsAPI.DescribeReservedDBInstances(ctx, all)).ReservedDBInstances[0]
	equal(t, r.StartTime.Add(time.Duration(*r.Duration)*time.Second).Format(time.DateOnly), "2026-12-01")
	equal(t, *r.ProductDescription, "mysql")
}

func TestSavingsPlansAndTheirRates(t *testing.T) {
	f := open(t, "savings_plans: [{hourly_usd: 1, other_account: true}, "+
		"{kind: instance, family: m5, hourly_usd: 0.07, discount_pct: 25}]")
	api, ctx := standIn[plansAPI](f, root), t.Context()
	listed := must(api.DescribeSavingsPlans(ctx, &savingsplans.DescribeSavingsPlansInput{})).SavingsPlans
	if len(listed) != 1 || *listed[0].Ec2InstanceFamily != "m5" || *listed[0].Commitment != "0.0700000000" {
		t.Fatalf("listed %+v", listed)
	}
	input := &savingsplans.DescribeSavingsPlanRatesInput{
		SavingsPlanId: listed[0].SavingsPlanId,
		Filters: []plantypes.SavingsPlanRateFilter{
			{Name: "instanceType", Values: []string{"m5.large", "c5.large"}},
			{Name: "tenancy", Values: []string{"shared"}}, {Name: "operation", Values: []string{"RunInstances:0002"}},
		},
	}
	rates := must(api.DescribeSavingsPlanRates(ctx, input)).SearchResults
	if len(rates) != 1 || *rates[0].Rate != "0.1640000000" {
		t.Errorf("rates: %+v", rates)
	}
	input.SavingsPlanId = new("another")
	equal(t, code(api.DescribeSavingsPlanRates(ctx, input)), "ResourceNotFoundException")
}

func TestCoverageShowsWhatOthersBoughtADayLate(t *testing.T) {
	f := open(t, `
instances: [{id: i-00000001, type: m5.xlarge}]
reservations: [{type: m5.large, other_account: true}]
savings_plans: [{hourly_usd: 0.012, discount_pct: 50, other_account: true}]`)
	f.wait(60 * time.Hour)
	api, ctx := standIn[coverageAPI](f, root), t.Context()
	by := func(key string) []cetypes.GroupDefinition {
		return []cetypes.GroupDefinition{{Type: cetypes.GroupDefinitionTypeDimension, Key: &key}}
	}
	// Of these days the first is before the run, and the last does not show yet.
	days := &cetypes.DateInterval{Start: new("2026-03-01"), End: new("2026-03-04")}
	input := &costexplorer.GetReservationCoverageInput{TimePeriod: days, GroupBy: by("INSTANCE_TYPE")}
	group := must(api.GetReservationCoverage(ctx, input)).CoveragesByTime[0].Groups[0]
	equal(t, group.Attributes, map[string]string{"instanceType": "m5.xlarge"})
	equal(t, *group.Coverage.CoverageHours.ReservedHours, "24.0000000000")
	equal(t, *group.Coverage.CoverageHours.CoverageHoursPercentage, "50.0000000000")

	planned := must(api.GetSavingsPlansCoverage(ctx,
		&costexplorer.GetSavingsPlansCoverageInput{TimePeriod: days, GroupBy: by("INSTANCE_FAMILY")}))
	equal(t, *planned.SavingsPlansCoverages[0].Coverage.CoveragePercentage, "25.0000000000")

	input.Granularity = cetypes.GranularityDaily
	equal(t, code(api.GetReservationCoverage(ctx, input)), "ValidationException")
}

type reservedAPI interface {
	DescribeReservedInstances(context.Context, *ec2.DescribeReservedInstancesInput, ...func(*ec2.Options)) (
		*ec2.DescribeReservedInstancesOutput, error)
}

type plansAPI interface {
	DescribeSavingsPlans(context.Context, *savingsplans.DescribeSavingsPlansInput, ...func(*savingsplans.Options)) (
		*savingsplans.DescribeSavingsPlansOutput, error)
	DescribeSavingsPlanRates(
		context.Context, *savingsplans.DescribeSavingsPlanRatesInput, ...func(*savingsplans.Options),
	) (*savingsplans.DescribeSavingsPlanRatesOutput, error)
}

type coverageAPI interface {
	costexplorer.GetSavingsPlansCoverageAPIClient
	GetReservationCoverage(context.Context, *costexplorer.GetReservationCoverageInput, ...func(*costexplorer.Options)) (
		*costexplorer.GetReservationCoverageOutput, error)
}
