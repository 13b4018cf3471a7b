// Package rdsapi makes the calls to RDS.
package rdsapi

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// API is the part of the RDS API that burstguard calls.
type API interface {
	sdk.DescribeDBInstancesAPIClient
	sdk.DescribeBlueGreenDeploymentsAPIClient
	sdk.DescribeEventsAPIClient
	sdk.DescribeOrderableDBInstanceOptionsAPIClient
	sdk.DescribePendingMaintenanceActionsAPIClient
	sdk.DescribeReservedDBInstancesAPIClient
	ModifyDBInstance(
		context.Context, *sdk.ModifyDBInstanceInput, ...func(*sdk.Options),
	) (*sdk.ModifyDBInstanceOutput, error)
	AddTagsToResource(
		context.Context, *sdk.AddTagsToResourceInput, ...func(*sdk.Options),
	) (*sdk.AddTagsToResourceOutput, error)
}

// Client makes those calls.
type Client struct{ API API }

// New connects a client.
func New(source connect.Source) Client { return Client{connect.Client[API](source, sdk.NewFromConfig)} }

var service = awserr.Service{IAMPrefix: "rds", Failures: map[string]awserr.Failure{
	"DBInstanceNotFound":                   awserr.Gone,
	"InvalidDBInstanceState":               awserr.WrongState,
	"InvalidDBClusterStateFault":           awserr.WrongState,
	"InsufficientDBInstanceCapacity":       awserr.NoCapacity,
	"ProvisionedIopsNotAvailableInAZFault": awserr.NoCapacity,
	"StorageQuotaExceeded":                 awserr.OverQuota,
}}

// TooSoon reports whether RDS refused a storage change because of an earlier one. Only the message tells that from a
// bad value.
func TooSoon(err error) bool {
	if !awserr.HasCode(err, "InvalidParameterCombination") {
		return false
	}
	message := strings.ToLower(err.Error())
	return strings.Contains(message, "optimiz") || strings.Contains(message, "hour")
}

// Databases lists the region's DB instances, without those that are being deleted.
func (c Client) Databases(ctx context.Context) ([]rds.Database, error) {
	found, err := c.describe(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("listing databases: %w", err)
	}
	return found, nil
}

// Database reads one, and reports false if it does not exist or is being deleted.
func (c Client) Database(ctx context.Context, id resource.ID) (rds.Database, bool, error) {
	found, err := c.describe(ctx, new(id.DatabaseName()))
	if err != nil && awserr.Classify(err) != awserr.Gone {
		return rds.Database{}, false, fmt.Errorf("reading %s: %w", id, err)
	}
	if len(found) == 0 {
		return rds.Database{}, false, nil
	}
	return found[0], true, nil
}

func (c Client) describe(ctx context.Context, identifier *string) ([]rds.Database, error) {
	var found []rds.Database
	pages := sdk.NewDescribeDBInstancesPaginator(c.API, &sdk.DescribeDBInstancesInput{DBInstanceIdentifier: identifier})
	err := paging.Each(ctx, pages, func(page *sdk.DescribeDBInstancesOutput) {
		for _, described := range page.DBInstances {
			if d := database(described); d.State != rds.Deleting {
				found = append(found, d)
			}
		}
	})
	return found, service.Wrap(err)
}

// SetStorage changes a database's storage now.
func (c Client) SetStorage(ctx context.Context, d rds.Database, to resource.VolumeSpec) (awserr.RequestID, error) {
	input := &sdk.ModifyDBInstanceInput{StorageType: new(string(to.Type))}
	// RDS wants the size along with the IOPS, and refuses IOPS where they are fixed.
	adjustable := d.Engine.Adjustable(to)
	if adjustable || to.Size != d.Spec.Storage.Size {
		input.AllocatedStorage = new(int32(to.Size))
	}
	if adjustable {
		input.Iops = new(int32(to.IOPS))
	}
	if adjustable && to.Type == resource.GP3 {
		input.StorageThroughput = new(int32(to.Throughput))
	}
	return c.modify(ctx, d.ID, input)
}

// SetClass changes a database's class now, which restarts it.
func (c Client) SetClass(ctx context.Context, id resource.ID, to resource.DatabaseClass) (awserr.RequestID, error) {
	return c.modify(ctx, id, &sdk.ModifyDBInstanceInput{DBInstanceClass: new(string(to))})
}

// modify is sent once: a lost reply is settled by reading.
func (c Client) modify(
	ctx context.Context, id resource.ID, input *sdk.ModifyDBInstanceInput,
) (awserr.RequestID, error) {
	input.DBInstanceIdentifier, input.ApplyImmediately = new(id.DatabaseName()), new(true)
	reply, err := c.API.ModifyDBInstance(ctx, input, func(o *sdk.Options) { o.RetryMaxAttempts = 1 })
	if err != nil {
		return "", service.Wrap(err)
	}
	return awserr.RequestIDIn(reply.ResultMetadata), nil
}

// TagARN sets a tag.
func (c Client) TagARN(ctx context.Context, arn, key, value string) error {
	_, err := c.API.AddTagsToResource(ctx, &sdk.AddTagsToResourceInput{
		ResourceName: &arn, Tags: []types.Tag{{Key: &key, Value: &value}},
	})
	return service.Wrap(err)
}
