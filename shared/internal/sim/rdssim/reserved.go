package rdssim

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

func hourOf(engine physics.Engine, class resource.DatabaseClass, multiAZ bool) billing.Use {
	use := billing.Use{
		Item:  billing.Item{Type: class.InstanceType(), Engine: engine, MultiAZ: multiAZ && !engine.SharedStorage()},
		Hours: 1, Hourly: hourlyPrice(engine, class),
	}
	if use.MultiAZ {
		use.Hourly *= 2
	}
	return use
}

// HourOfUse implements account.Reservable. No reservation covers storage or surplus credits.
func (d *database) HourOfUse() billing.Use { return hourOf(d.engine, d.spec.Class, d.scenario.MultiAZ) }

func hourOfReserved(r scenario.Reservation) billing.Use {
	return hourOf(r.Engine, resource.DatabaseClass(r.Type), r.MultiAZ)
}

// productDescription is how a reservation names its engine and licence.
func productDescription(engine physics.Engine) string {
	if engine == "postgres" {
		return "postgresql"
	}
	return string(engine) + map[string]string{included: "(li)", ownLicence: "(byol)"}[editions[engine].licence]
}

func (c client) DescribeReservedDBInstances(
	ctx context.Context, in *rds.DescribeReservedDBInstancesInput, _ ...func(*rds.Options),
) (*rds.DescribeReservedDBInstancesOutput, error) {
	request := account.Request{Action: "rds:DescribeReservedDBInstances"}
	return account.Serve(ctx, c.gate, request, func() (*rds.DescribeReservedDBInstancesOutput, error) {
		choice := cmp.Or(in.DBInstanceClass, in.Duration, in.LeaseId, in.OfferingType, in.ProductDescription,
			in.ReservedDBInstanceId, in.ReservedDBInstancesOfferingId)
		if choice != nil || in.MultiAZ != nil || len(in.Filters) > 0 {
			return nil, account.Refuse(codeNotSimulated, "the simulator does not model a choice of reservations")
		}
		var all []types.ReservedDBInstance
		for _, r := range c.account.OwnReservations() {
			if r.ForDatabases() {
				all = append(all, c.describeReserved(fmt.Sprintf("ri-%d", len(all)+1), r))
			}
		}
		found, next, err := page(all, pageSize, in.MaxRecords, in.Marker)
		return &rds.DescribeReservedDBInstancesOutput{ReservedDBInstances: found, Marker: next}, err
	})
}

// describeReserved gives no end, since RDS leaves it to be worked out from the start and the duration.
func (c client) describeReserved(id string, r account.Reserved) types.ReservedDBInstance {
	start := c.account.CommitmentStart(r.End)
	return types.ReservedDBInstance{
		ReservedDBInstanceId:  &id,
		ReservedDBInstanceArn: new(account.Stack.ARN("rds", "ri:"+id)),
		DBInstanceClass:       new(string(r.Type)),
		DBInstanceCount:       new(int32(r.Instances())),
		MultiAZ:               &r.Item.MultiAZ,
		ProductDescription:    new(productDescription(r.Engine)),
		State:                 new(c.account.CommitmentState(r.End)),
		StartTime:             &start,
		Duration:              new(int32(r.End.Sub(start).Seconds())),
		OfferingType:          new("No Upfront"),
		CurrencyCode:          new("USD"),
		FixedPrice:            new(0.0),
		UsagePrice:            new(0.0),
		RecurringCharges: []types.RecurringCharge{
			{RecurringChargeAmount: new(float64(r.Hourly)), RecurringChargeFrequency: new("Hourly")},
		},
	}
}

// ListHourly is the simulated list price of an hour of one instance that a reservation covers.
func ListHourly(r scenario.Reservation) resource.USD { return hourOfReserved(r).Hourly }
