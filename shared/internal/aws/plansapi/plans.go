// Package plansapi reads the Savings Plans that an account bought.
package plansapi

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/savingsplans"
	"github.com/aws/aws-sdk-go-v2/service/savingsplans/types"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const pageSize = 1000

// API is the part of the Savings Plans API that burstguard calls.
type API interface {
	DescribeSavingsPlans(context.Context, *sdk.DescribeSavingsPlansInput,
		...func(*sdk.Options)) (*sdk.DescribeSavingsPlansOutput, error)
	DescribeSavingsPlanRates(context.Context, *sdk.DescribeSavingsPlanRatesInput,
		...func(*sdk.Options)) (*sdk.DescribeSavingsPlanRatesOutput, error)
}

// Client makes those calls.
type Client struct{ API API }

// New connects a client.
func New(source connect.Source) Client { return Client{connect.Client[API](source, sdk.NewFromConfig)} }

// Plans lists the active plans that can cover instances or databases in a region.
func (c Client) Plans(ctx context.Context, region string) ([]commitment.SavingsPlan, error) {
	var listed []types.SavingsPlan
	read := func(token *string) ([]types.SavingsPlan, *string, error) {
		page, err := c.API.DescribeSavingsPlans(ctx, &sdk.DescribeSavingsPlansInput{
			States: []types.SavingsPlanState{types.SavingsPlanStateActive}, NextToken: token,
		})
		if err != nil {
			return nil, nil, err
		}
		return page.SavingsPlans, page.NextToken, nil
	}
	if err := paging.ByToken(read, func(p types.SavingsPlan) { listed = append(listed, p) }); err != nil {
		return nil, fmt.Errorf("listing Savings Plans: %w", err)
	}
	var plans []commitment.SavingsPlan
	for _, p := range listed {
		elsewhere := p.SavingsPlanType == types.SavingsPlanTypeEc2Instance && aws.ToString(p.Region) != region
		if elsewhere || p.SavingsPlanType == types.SavingsPlanTypeSagemaker {
			continue
		}
		hourly, err := strconv.ParseFloat(aws.ToString(p.Commitment), 64)
		if err != nil {
			return nil, fmt.Errorf("reading the commitment of Savings Plan %s: %w", aws.ToString(p.SavingsPlanId), err)
		}
		end, _ := time.Parse(time.RFC3339, aws.ToString(p.End)) // with no end, it is taken to go on
		plans = append(plans, commitment.SavingsPlan{
			ID: aws.ToString(p.SavingsPlanId), Kind: commitment.PlanKind(p.SavingsPlanType),
			Family: aws.ToString(p.Ec2InstanceFamily), Hourly: resource.USD(hourly), End: end,
		})
	}
	return plans, nil
}

// Rates reads what a plan pays for each instance type of a region, on the platform and tenancy of a usage.
func (c Client) Rates(ctx context.Context, plan, region string, on commitment.Usage) (commitment.Rates, error) {
	tenancy, running := "shared", "BoxUsage:"
	if on.Tenancy != "" {
		tenancy, running = on.Tenancy, "DedicatedUsage:"
	}
	filters := []types.SavingsPlanRateFilter{
		{Name: types.SavingsPlanRateFilterNameRegion, Values: []string{region}},
		{Name: types.SavingsPlanRateFilterNameProductType, Values: []string{string(types.SavingsPlanProductTypeEc2)}},
		{Name: types.SavingsPlanRateFilterNameOperation, Values: []string{on.Platform.Operation()}},
		{Name: types.SavingsPlanRateFilterNameTenancy, Values: []string{tenancy}},
	}
	read := func(token *string) ([]types.SavingsPlanRate, *string, error) {
		page, err := c.API.DescribeSavingsPlanRates(ctx, &sdk.DescribeSavingsPlanRatesInput{
			SavingsPlanId: &plan, Filters: filters, MaxResults: aws.Int32(pageSize), NextToken: token,
		})
		if err != nil {
			return nil, nil, err
		}
		return page.SearchResults, page.NextToken, nil
	}
	rates := commitment.Rates{}
	err := paging.ByToken(read, func(r types.SavingsPlanRate) {
		// Unused capacity reservations have rates too. Other regions than us-east-1 add a prefix.
		_, name, isInstance := strings.Cut(aws.ToString(r.UsageType), running)
		if rate, err := strconv.ParseFloat(aws.ToString(r.Rate), 64); err == nil && isInstance {
			rates[resource.TypeName(name)] = resource.USD(rate)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("reading the rates of Savings Plan %s: %w", plan, err)
	}
	return rates, nil
}
