package rdsapi

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Reservations lists the active reserved DB instances that the account bought in the region.
func (c Client) Reservations(ctx context.Context) ([]commitment.Reservation, error) {
	var all []commitment.Reservation
	pages := sdk.NewDescribeReservedDBInstancesPaginator(c.API, &sdk.DescribeReservedDBInstancesInput{})
	err := paging.Each(ctx, pages, func(page *sdk.DescribeReservedDBInstancesOutput) {
		for _, r := range page.ReservedDBInstances {
			if aws.ToString(r.State) != "active" {
				continue
			}
			class := resource.DatabaseClass(aws.ToString(r.DBInstanceClass))
			use := commitment.DatabaseUse(class, aws.ToString(r.ProductDescription), aws.ToBool(r.MultiAZ))
			use.Count *= float64(aws.ToInt32(r.DBInstanceCount))
			reservation := commitment.Reservation{Use: use, Hourly: hourlyFee(&r)}
			if r.StartTime != nil {
				reservation.End = r.StartTime.Add(time.Duration(aws.ToInt32(r.Duration)) * time.Second)
			}
			all = append(all, reservation)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing reserved DB instances: %w", service.Wrap(err))
	}
	return all, nil
}

// hourlyFee is for all the purchase's instances.
func hourlyFee(r *types.ReservedDBInstance) resource.USD {
	fee := aws.ToFloat64(r.UsagePrice)
	for _, charge := range r.RecurringCharges {
		fee += aws.ToFloat64(charge.RecurringChargeAmount)
	}
	if hours := float64(aws.ToInt32(r.Duration)) / 3600; hours > 0 {
		fee += aws.ToFloat64(r.FixedPrice) / hours
	}
	return resource.USD(fee * float64(aws.ToInt32(r.DBInstanceCount)))
}
