// Package costapi reads from Cost Explorer how much of an account's usage commitments cover. Each page costs $0.01.
package costapi

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/costexplorer"
	"github.com/aws/aws-sdk-go-v2/service/costexplorer/types"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Service is a service as Cost Explorer names it.
type Service string

// The services whose coverage is read.
const (
	EC2 Service = "Amazon Elastic Compute Cloud - Compute"
	RDS Service = "Amazon Relational Database Service"
)

// API is the part of the Cost Explorer API that burstguard calls.
type API interface {
	sdk.GetSavingsPlansCoverageAPIClient
	GetReservationCoverage(context.Context, *sdk.GetReservationCoverageInput,
		...func(*sdk.Options)) (*sdk.GetReservationCoverageOutput, error)
}

// Client makes those calls.
type Client struct{ API API }

// New connects a client.
func New(source connect.Source) Client { return Client{connect.Client[API](source, sdk.NewFromConfig)} }

// Scope is whose usage is asked about. A management account would otherwise be told of all its members'.
type Scope struct {
	Service         Service
	Account, Region string
}

// Coverage reads the day before yesterday, which is the last that Cost Explorer is likely to have whole.
func (c Client) Coverage(ctx context.Context, of Scope, now time.Time) (commitment.Coverage, error) {
	day := &types.DateInterval{
		Start: new(now.Add(-2 * resource.Day).Format(time.DateOnly)),
		End:   new(now.Add(-resource.Day).Format(time.DateOnly)),
	}
	filter := &types.Expression{And: []types.Expression{
		is(types.DimensionService, string(of.Service)),
		is(types.DimensionRegion, of.Region),
		is(types.DimensionLinkedAccount, of.Account),
	}}
	reserved, err := c.reserved(ctx, day, filter)
	if err != nil {
		return commitment.Coverage{}, fmt.Errorf("reading reservations' coverage from Cost Explorer: %w", err)
	}
	planned, err := c.planned(ctx, day, filter)
	// That is how Cost Explorer answers where no plan applies. It has just shown that it has the day's data.
	if err != nil && !awserr.HasCode(err, "DataUnavailableException") {
		return commitment.Coverage{}, fmt.Errorf("reading Savings Plans' coverage from Cost Explorer: %w", err)
	}
	return commitment.Coverage{Reserved: reserved, Planned: planned}, nil
}

func (c Client) reserved(
	ctx context.Context, day *types.DateInterval, filter *types.Expression,
) (map[resource.TypeName]float64, error) {
	read := func(token *string) ([]types.CoverageByTime, *string, error) {
		page, err := c.API.GetReservationCoverage(ctx, &sdk.GetReservationCoverageInput{
			TimePeriod: day, Filter: filter, GroupBy: by("INSTANCE_TYPE"), NextPageToken: token,
		})
		if err != nil {
			return nil, nil, err
		}
		return page.CoveragesByTime, page.NextPageToken, nil
	}
	counts := map[resource.TypeName]float64{}
	return counts, paging.ByToken(read, func(period types.CoverageByTime) {
		for _, group := range period.Groups {
			if group.Coverage != nil && group.Coverage.CoverageHours != nil {
				counts[resource.TypeName(key(group.Attributes))] += hourly(group.Coverage.CoverageHours.ReservedHours)
			}
		}
	})
}

func (c Client) planned(
	ctx context.Context, day *types.DateInterval, filter *types.Expression,
) (map[string]resource.USD, error) {
	pages := sdk.NewGetSavingsPlansCoveragePaginator(c.API, &sdk.GetSavingsPlansCoverageInput{
		TimePeriod: day, Filter: filter, GroupBy: by("INSTANCE_FAMILY"),
	})
	spend := map[string]resource.USD{}
	return spend, paging.Each(ctx, pages, func(page *sdk.GetSavingsPlansCoverageOutput) {
		for _, group := range page.SavingsPlansCoverages {
			if group.Coverage != nil {
				spend[key(group.Attributes)] += resource.USD(hourly(group.Coverage.SpendCoveredBySavingsPlans))
			}
		}
	})
}

func is(dimension types.Dimension, value string) types.Expression {
	return types.Expression{Dimensions: &types.DimensionValues{Key: dimension, Values: []string{value}}}
}

func by(dimension string) []types.GroupDefinition {
	return []types.GroupDefinition{{Type: types.GroupDefinitionTypeDimension, Key: &dimension}}
}

// key is the value of the one dimension that was grouped by, whose name the two calls spell differently.
func key(attributes map[string]string) string {
	for _, value := range attributes {
		return value
	}
	return ""
}

func hourly(daily *string) float64 {
	amount, _ := strconv.ParseFloat(aws.ToString(daily), 64) // what is left out is none
	return amount / resource.Day.Hours()
}
