package ec2api

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Reservations lists the active Reserved Instances that the account bought in the region.
func (c Client) Reservations(ctx context.Context) ([]commitment.Reservation, error) {
	reply, err := c.API.DescribeReservedInstances(ctx, &ec2.DescribeReservedInstancesInput{
		Filters: []types.Filter{Filter("state", string(types.ReservedInstanceStateActive))},
	})
	if err != nil {
		return nil, fmt.Errorf("listing Reserved Instances: %w", err)
	}
	var all []commitment.Reservation
	for _, r := range reply.ReservedInstances {
		product := strings.TrimSuffix(string(r.ProductDescription), " (Amazon VPC)")
		usage := commitment.Usage{
			Type:     resource.TypeName(r.InstanceType),
			Platform: resource.Platform(strings.TrimPrefix(product, "Linux with ")).BilledAs(),
			Tenancy:  commitment.TenancyOf(string(r.InstanceTenancy)),
		}
		if r.Scope != types.ScopeRegional {
			usage.Zone = aws.ToString(r.AvailabilityZone)
		}
		use := commitment.Use{Usage: usage, Count: float64(aws.ToInt32(r.InstanceCount))}
		fee := resource.USD(use.Count * hourlyFee(&r))
		all = append(all, commitment.Reservation{Use: use, End: aws.ToTime(r.End), Hourly: fee})
	}
	return all, nil
}

// hourlyFee is for one instance.
func hourlyFee(r *types.ReservedInstances) float64 {
	fee := float64(aws.ToFloat32(r.UsagePrice))
	for _, charge := range r.RecurringCharges {
		fee += aws.ToFloat64(charge.Amount)
	}
	if hours := float64(aws.ToInt64(r.Duration)) / 3600; hours > 0 {
		fee += float64(aws.ToFloat32(r.FixedPrice)) / hours
	}
	return fee
}
