package account

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/savingsplans"
	"github.com/aws/aws-sdk-go-v2/service/savingsplans/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

const codeValidationException = "ValidationException"

var (
	planPager = pager{"plans", 1, 1000, 100, codeValidationException, codeValidationException}
	ratePager = pager{"rates", 1, 1000, 1000, codeValidationException, codeValidationException}
)

// ownPlans are those that the account can list. A plan's id comes from its place among them.
func (a *Account) ownPlans() []scenario.SavingsPlan {
	return slices.DeleteFunc(slices.Clone(a.scenario.SavingsPlans), func(p scenario.SavingsPlan) bool {
		return p.OtherAccount
	})
}

func planID(index int) string { return fmt.Sprintf("00000000-0000-4000-9000-%012d", index+1) }

// decimal is a number as the billing APIs write it.
func decimal[T ~float64](value T) *string {
	return new(strconv.FormatFloat(float64(value), 'f', 10, 64))
}

// passes reports whether a value is among those wanted. If none is, any passes.
func passes[T comparable](wanted []T, value T) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

func (c *client) DescribeSavingsPlans(
	ctx context.Context, in *savingsplans.DescribeSavingsPlansInput, _ ...func(*savingsplans.Options),
) (*savingsplans.DescribeSavingsPlansOutput, error) {
	r := &request{action: "savingsplans:DescribeSavingsPlans"}
	return call(ctx, c, r, func() (*savingsplans.DescribeSavingsPlansOutput, error) {
		if len(in.Filters) > 0 {
			return nil, notModelled("filters on Savings Plans")
		}
		for _, state := range in.States {
			if !slices.Contains(state.Values(), state) {
				return nil, refuse(codeValidationException, "%q is not a state of a Savings Plan.", state)
			}
		}
		var all []types.SavingsPlan
		for i, p := range c.ownPlans() {
			plan := c.describePlan(planID(i), p)
			if passes(in.States, plan.State) && passes(in.SavingsPlanIds, *plan.SavingsPlanId) &&
				passes(in.SavingsPlanArns, *plan.SavingsPlanArn) {
				all = append(all, plan)
			}
		}
		found, next, err := page(planPager, all, in.MaxResults, in.NextToken)
		return &savingsplans.DescribeSavingsPlansOutput{SavingsPlans: found, NextToken: next}, err
	})
}

func (a *Account) describePlan(id string, p scenario.SavingsPlan) types.SavingsPlan {
	const layout = "2006-01-02T15:04:05.000Z"
	end := p.Until.From(a.start.Time())
	start := a.CommitmentStart(end)
	out := types.SavingsPlan{
		SavingsPlanId:          &id,
		SavingsPlanArn:         new("arn:aws:savingsplans::" + Number + ":savingsplan/" + id),
		SavingsPlanType:        types.SavingsPlanTypeCompute,
		ProductTypes:           []types.SavingsPlanProductType{"EC2", "Fargate", "Lambda"},
		State:                  types.SavingsPlanState(a.CommitmentState(end)),
		Commitment:             decimal(p.Hourly),
		RecurringPaymentAmount: decimal(p.Hourly),
		UpfrontPaymentAmount:   decimal(0.0),
		PaymentOption:          types.SavingsPlanPaymentOptionNoUpfront,
		Currency:               types.CurrencyCodeUsd,
		Start:                  new(start.Format(layout)),
		End:                    new(end.Format(layout)),
		TermDurationInSeconds:  int64(end.Sub(start) / time.Second),
	}
	if p.Kind == scenario.InstancePlan {
		out.SavingsPlanType, out.ProductTypes = types.SavingsPlanTypeEc2Instance, out.ProductTypes[:1]
		out.Region, out.Ec2InstanceFamily = new(Region), &p.Family
	}
	return out
}

func (c *client) DescribeSavingsPlanRates(
	ctx context.Context, in *savingsplans.DescribeSavingsPlanRatesInput, _ ...func(*savingsplans.Options),
) (*savingsplans.DescribeSavingsPlanRatesOutput, error) {
	r := &request{action: "savingsplans:DescribeSavingsPlanRates"}
	return call(ctx, c, r, func() (*savingsplans.DescribeSavingsPlanRatesOutput, error) {
		if aws.ToString(in.SavingsPlanId) == "" {
			return nil, refuse(codeValidationException, "savingsPlanId is required.")
		}
		wanted := rateFilters{}
		for _, filter := range in.Filters {
			if !slices.Contains(filter.Name.Values(), filter.Name) {
				return nil, refuse(codeValidationException, "%q is not a filter of rates.", filter.Name)
			}
			wanted[filter.Name] = filter.Values
		}
		for i, p := range c.ownPlans() {
			if planID(i) == *in.SavingsPlanId {
				found, next, err := page(ratePager, c.ratesOf(p, wanted), in.MaxResults, in.NextToken)
				return &savingsplans.DescribeSavingsPlanRatesOutput{
					SavingsPlanId: in.SavingsPlanId, SearchResults: found, NextToken: next,
				}, err
			}
		}
		return nil, refuse("ResourceNotFoundException", "The Savings Plan %s does not exist.", *in.SavingsPlanId)
	})
}

type rateFilters map[types.SavingsPlanRateFilterName][]string

// ratesOf has a rate for each type, platform and tenancy, so that a reader that does not filter finds several.
func (a *Account) ratesOf(p scenario.SavingsPlan, wanted rateFilters) []types.SavingsPlanRate {
	if !passes(wanted["region"], Region) || !passes(wanted["productType"], "EC2") ||
		!passes(wanted["serviceCode"], "AmazonEC2") {
		return nil
	}
	var rates []types.SavingsPlanRate
	for _, platform := range billing.Platforms() {
		operation := billing.OfferOf(platform).Operation
		if !passes(wanted["operation"], operation) || !passes(wanted["productDescription"], string(platform)) {
			continue
		}
		for _, kind := range a.market.Types {
			inPlan := p.Family == "" || p.Family == kind.Name.Family()
			if inPlan && sold(kind, platform) && passes(wanted["instanceType"], string(kind.Name)) {
				rates = append(rates, ratesOfType(p, kind, platform, wanted)...)
			}
		}
	}
	return rates
}

func ratesOfType(
	p scenario.SavingsPlan, kind resource.InstanceType, platform resource.Platform, wanted rateFilters,
) []types.SavingsPlanRate {
	rate := billing.Plan{Discount: p.Discount()}.Rate(hourOf(kind, platform, scenario.TenancyDefault))
	var rates []types.SavingsPlanRate
	for _, tenancy := range []struct {
		name, usage string
		times       resource.USD
	}{{"shared", "BoxUsage:", 1}, {"dedicated", "DedicatedUsage:", dedicatedTimes}} {
		usage := tenancy.usage + string(kind.Name)
		if !passes(wanted["tenancy"], tenancy.name) || !passes(wanted["usageType"], usage) {
			continue
		}
		rates = append(rates, types.SavingsPlanRate{
			Rate: decimal(rate * tenancy.times), Currency: types.CurrencyCodeUsd, Unit: "Hrs",
			ProductType: "EC2", ServiceCode: "AmazonEC2",
			UsageType: &usage, Operation: new(billing.OfferOf(platform).Operation),
			Properties: []types.SavingsPlanRateProperty{
				{Name: "region", Value: new(Region)},
				{Name: "instanceType", Value: new(string(kind.Name))},
				{Name: "instanceFamily", Value: new(kind.Name.Family())},
				{Name: "productDescription", Value: new(string(platform))},
				{Name: "tenancy", Value: &tenancy.name},
			},
		})
	}
	return rates
}
