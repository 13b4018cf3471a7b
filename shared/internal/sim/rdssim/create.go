package rdssim

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// CreateDBInstance makes an idle database, which is available at once.
func (c client) CreateDBInstance(
	ctx context.Context, in *rds.CreateDBInstanceInput, _ ...func(*rds.Options),
) (*rds.CreateDBInstanceOutput, error) {
	request := account.Request{Action: "rds:CreateDBInstance", Resource: idOf(in.DBInstanceIdentifier), Change: true}
	return account.Serve(ctx, c.gate, request, func() (*rds.CreateDBInstanceOutput, error) {
		given := &scenario.Database{
			Name:        aws.ToString(in.DBInstanceIdentifier),
			Engine:      physics.Engine(aws.ToString(in.Engine)),
			Class:       resource.DatabaseClass(aws.ToString(in.DBInstanceClass)),
			StorageType: resource.VolumeType(aws.ToString(in.StorageType)),
			Size:        resource.GiB(aws.ToInt32(in.AllocatedStorage)),
			Tags:        resource.Tags{},
		}
		if _, err := c.find(request.Resource); err == nil {
			return nil, account.Refuse("DBInstanceAlreadyExists", "DB instance already exists")
		}
		if _, known := scenario.HardwareOf(given.Class); !known {
			return nil, account.Refuse(codeValue, "Invalid DB Instance class: %s", given.Class)
		}
		for _, tag := range in.Tags {
			given.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		d := newDatabase(c.account, c.gate.Scenario(), given)
		*c.all = append(*c.all, d)
		c.gate.Add(d)
		return &rds.CreateDBInstanceOutput{DBInstance: new(c.describe(d))}, nil
	})
}

// DeleteDBInstance deletes at once.
func (c client) DeleteDBInstance(
	ctx context.Context, in *rds.DeleteDBInstanceInput, _ ...func(*rds.Options),
) (*rds.DeleteDBInstanceOutput, error) {
	request := account.Request{Action: "rds:DeleteDBInstance", Resource: idOf(in.DBInstanceIdentifier), Change: true}
	return account.Serve(ctx, c.gate, request, func() (*rds.DeleteDBInstanceOutput, error) {
		if _, err := c.find(request.Resource); err != nil {
			return nil, err
		}
		if !aws.ToBool(in.SkipFinalSnapshot) {
			return nil, account.Refuse(codeNotSimulated, "the simulator does not model a final snapshot")
		}
		return &rds.DeleteDBInstanceOutput{}, c.account.DeleteStandalone(request.Resource)
	})
}
