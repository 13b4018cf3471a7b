package account

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// CommitmentTerm is how long before its end every commitment is said to have been bought.
const CommitmentTerm = 3 * 365 * resource.Day

// CommitmentState is the word of EC2, RDS and Savings Plans alike for a commitment with that end.
func (a *Account) CommitmentState(end time.Time) string {
	if a.now.Before(end) {
		return "active"
	}
	return "retired"
}

// CommitmentStart is when a commitment with that end was bought, which is before all that is simulated.
func (a *Account) CommitmentStart(end time.Time) time.Time {
	start := end.Add(-CommitmentTerm)
	if earliest := a.biller.first.Time().Add(-30 * resource.Day); earliest.Before(start) {
		return earliest
	}
	return start
}

// knownType is a type that the scenario's check has found.
func knownType(name resource.TypeName) resource.InstanceType {
	kind, _ := typetable.Find(name)
	return kind
}

type reservedInstances = types.ReservedInstances

var reservedListing = listing[reservedInstances]{
	pager: ec2Pager("reserved", everything, everything),
	fields: map[string]func(reservedInstances) string{
		"state":                 func(r reservedInstances) string { return string(r.State) },
		"scope":                 func(r reservedInstances) string { return string(r.Scope) },
		"instance-type":         func(r reservedInstances) string { return string(r.InstanceType) },
		"product-description":   func(r reservedInstances) string { return string(r.ProductDescription) },
		"availability-zone":     func(r reservedInstances) string { return aws.ToString(r.AvailabilityZone) },
		"reserved-instances-id": func(r reservedInstances) string { return aws.ToString(r.ReservedInstancesId) },
	},
	tags: func(reservedInstances) resource.Tags { return nil },
}

func (c *client) DescribeReservedInstances(
	ctx context.Context, in *ec2.DescribeReservedInstancesInput, _ ...func(*ec2.Options),
) (*ec2.DescribeReservedInstancesOutput, error) {
	r := &request{action: "ec2:DescribeReservedInstances", dryRun: in.DryRun}
	return call(ctx, c, r, func() (*ec2.DescribeReservedInstancesOutput, error) {
		if in.OfferingClass != "" || in.OfferingType != "" {
			return nil, notModelled("a choice of reservations by their offering")
		}
		var all []reservedInstances
		for i, reserved := range c.OwnReservations() {
			if !reserved.ForDatabases() {
				all = append(all, c.describeReserved(i+1, reserved))
			}
		}
		find := func(id string) (reservedInstances, error) {
			at := slices.IndexFunc(all, func(r reservedInstances) bool { return *r.ReservedInstancesId == id })
			if at < 0 {
				return reservedInstances{}, refuse("InvalidReservedInstancesId", "The id '%s' does not exist.", id)
			}
			return all[at], nil
		}
		found, _, err := reservedListing.list(all, find, query{ids: in.ReservedInstancesIds, filters: in.Filters})
		return &ec2.DescribeReservedInstancesOutput{ReservedInstances: found}, err
	})
}

func (a *Account) describeReserved(serial int, r Reserved) reservedInstances {
	start := a.CommitmentStart(r.End)
	out := reservedInstances{
		ReservedInstancesId: new(fmt.Sprintf("00000000-0000-4000-8000-%012d", serial)),
		InstanceType:        types.InstanceType(r.Type),
		InstanceCount:       int32Of(r.Instances()),
		InstanceTenancy:     types.Tenancy(cmp.Or(r.Tenancy, scenario.TenancyDefault)),
		ProductDescription:  types.RIProductDescription(r.Item.Platform),
		Scope:               types.ScopeRegional,
		State:               types.ReservedInstanceState(a.CommitmentState(r.End)),
		Start:               &start,
		End:                 &r.End,
		Duration:            new(int64(r.End.Sub(start).Seconds())),
		OfferingClass:       types.OfferingClassTypeStandard,
		OfferingType:        types.OfferingTypeValuesNoUpfront,
		CurrencyCode:        types.CurrencyCodeValuesUsd,
		FixedPrice:          new(float32(0)),
		UsagePrice:          new(float32(0)),
		RecurringCharges: []types.RecurringCharge{
			{Amount: new(float64(r.Hourly)), Frequency: types.RecurringChargeFrequencyHourly},
		},
	}
	if zone := r.zone(); zone != "" {
		out.Scope, out.AvailabilityZone = types.ScopeAvailabilityZone, &zone
		out.ProductDescription += " (Amazon VPC)" // as EC2 names some, so that a reader has to allow for it
	}
	if r.Convertible {
		out.OfferingClass = types.OfferingClassTypeConvertible
	}
	return out
}
