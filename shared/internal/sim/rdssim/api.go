package rdssim

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

const (
	leastPageSize, pageSize = 20, 100
	codeNotSimulated        = "NotSimulated"
)

// client is RDS as one function's role sees it.
type client struct {
	account    *account.Account
	gate       account.Gate
	notOffered scenario.Patterns
	all        *[]*database
}

// idOf takes an identifier or an ARN. It is empty for nil.
func idOf(name *string) resource.ID {
	if name == nil {
		return ""
	}
	return resource.DatabaseID(strings.TrimPrefix(*name, account.Stack.ARN("rds", "db:")))
}

func (c client) find(id resource.ID) (*database, error) {
	for _, d := range *c.all {
		if d.ID == id && !d.Deleted() {
			return d, nil
		}
	}
	message := fmt.Sprintf("DBInstance %s not found.", id.DatabaseName())
	return nil, &types.DBInstanceNotFoundFault{Message: &message}
}

// list is the one database named, or else all that pass the filters.
func (c client) list(id resource.ID, filters []types.Filter) ([]*database, error) {
	listed := slices.DeleteFunc(slices.Clone(*c.all), (*database).Deleted)
	if id != "" {
		d, err := c.find(id)
		if err != nil {
			return nil, err
		}
		listed = []*database{d}
	}
	for _, filter := range filters {
		if name := aws.ToString(filter.Name); name != "db-instance-id" && name != "source" {
			return nil, account.Refuse(codeNotSimulated, "the simulator does not model the filter %s", name)
		}
		listed = slices.DeleteFunc(listed, func(d *database) bool {
			return !slices.ContainsFunc(filter.Values, func(name string) bool { return idOf(&name) == d.ID })
		})
	}
	return listed, nil
}

func page[T any](items []T, most int, size *int32, marker *string) ([]T, *string, error) {
	if size != nil && *size < leastPageSize {
		return nil, nil, account.Refuse(codeValue, "MaxRecords must be at least %d.", leastPageSize)
	}
	return account.Page(items, most, size, marker, codeValue)
}

func (c client) DescribeDBInstances(
	ctx context.Context, in *rds.DescribeDBInstancesInput, _ ...func(*rds.Options),
) (*rds.DescribeDBInstancesOutput, error) {
	request := account.Request{Action: "rds:DescribeDBInstances", Resource: idOf(in.DBInstanceIdentifier)}
	return account.Serve(ctx, c.gate, request, func() (*rds.DescribeDBInstancesOutput, error) {
		listed, err := c.list(request.Resource, in.Filters)
		if err != nil {
			return nil, err
		}
		found, next, err := page(listed, pageSize, in.MaxRecords, in.Marker)
		out := &rds.DescribeDBInstancesOutput{Marker: next}
		for _, d := range found {
			out.DBInstances = append(out.DBInstances, c.describe(d))
		}
		return out, err
	})
}

func (c client) ModifyDBInstance(
	ctx context.Context, in *rds.ModifyDBInstanceInput, _ ...func(*rds.Options),
) (*rds.ModifyDBInstanceOutput, error) {
	asked := resource.DatabaseSpec{
		Class: resource.DatabaseClass(aws.ToString(in.DBInstanceClass)),
		Storage: resource.VolumeSpec{
			Type: resource.VolumeType(aws.ToString(in.StorageType)),
			Size: resource.GiB(aws.ToInt32(in.AllocatedStorage)),
			IOPS: resource.IOPS(aws.ToInt32(in.Iops)), Throughput: resource.MiBps(aws.ToInt32(in.StorageThroughput)),
		},
	}
	request := account.Request{
		Action: "rds:ModifyDBInstance", Resource: idOf(in.DBInstanceIdentifier), Change: true,
		Detail: describeAsked(asked),
	}
	return account.Serve(ctx, c.gate, request, func() (*rds.ModifyDBInstanceOutput, error) {
		d, err := c.find(request.Resource)
		if err != nil {
			return nil, err
		}
		if !onlyClassAndStorage(*in) {
			return nil, account.Refuse(codeNotSimulated, "the simulator models only changes of class and storage")
		}
		if err := d.modify(asked, aws.ToBool(in.ApplyImmediately), ByAPI); err != nil {
			return nil, err
		}
		return &rds.ModifyDBInstanceOutput{DBInstance: new(c.describe(d))}, nil
	})
}

// describeAsked words a call for the log, with only what it named.
func describeAsked(asked resource.DatabaseSpec) string {
	text := asked.String()
	if asked.Storage.Size == 0 {
		text = strings.Replace(text, " 0 GiB", "", 1)
	}
	return strings.TrimLeft(strings.Replace(text, "with , ", "with ", 1), " ,")
}

func onlyClassAndStorage(in rds.ModifyDBInstanceInput) bool {
	in.DBInstanceIdentifier, in.ApplyImmediately, in.DBInstanceClass = nil, nil, nil
	in.StorageType, in.AllocatedStorage, in.Iops, in.StorageThroughput = nil, nil, nil, nil
	return reflect.ValueOf(in).IsZero()
}

func (c client) DescribeEvents(
	ctx context.Context, in *rds.DescribeEventsInput, _ ...func(*rds.Options),
) (*rds.DescribeEventsOutput, error) {
	const kept = 14 * resource.Day
	request := account.Request{Action: "rds:DescribeEvents", Resource: idOf(in.SourceIdentifier)}
	return account.Serve(ctx, c.gate, request, func() (*rds.DescribeEventsOutput, error) {
		now := c.account.Now()
		from, until := now.Add(-time.Hour), now
		if in.Duration != nil {
			from = now.Add(-time.Duration(*in.Duration) * time.Minute)
		}
		if in.StartTime != nil {
			from = *in.StartTime
		}
		if in.EndTime != nil {
			until = *in.EndTime
		}
		switch {
		case in.SourceIdentifier != nil && in.SourceType == "":
			return nil, account.Refuse(codeCombination, "Cannot specify source identifier without source type")
		case now.Sub(from) > kept:
			return nil, account.Refuse(codeCombination, "Events are available only for the past 14 days.")
		}
		var events []types.Event
		for _, d := range *c.all {
			if request.Resource == "" || request.Resource == d.ID {
				events = append(events, d.events...)
			}
		}
		events = slices.DeleteFunc(events, func(e types.Event) bool {
			inCategory := len(in.EventCategories) == 0 || slices.Contains(in.EventCategories, e.EventCategories[0])
			ofType := in.SourceType == "" || in.SourceType == e.SourceType
			return e.Date.Before(from) || e.Date.After(until) || !inCategory || !ofType
		})
		found, next, err := page(events, pageSize, in.MaxRecords, in.Marker)
		return &rds.DescribeEventsOutput{Events: found, Marker: next}, err
	})
}

func (c client) DescribePendingMaintenanceActions(
	ctx context.Context, in *rds.DescribePendingMaintenanceActionsInput, _ ...func(*rds.Options),
) (*rds.DescribePendingMaintenanceActionsOutput, error) {
	request := account.Request{Action: "rds:DescribePendingMaintenanceActions", Resource: idOf(in.ResourceIdentifier)}
	return account.Serve(ctx, c.gate, request, func() (*rds.DescribePendingMaintenanceActionsOutput, error) {
		if in.ResourceIdentifier != nil && *in.ResourceIdentifier != arnOf(request.Resource) {
			return nil, account.Refuse(codeValue, "The resource identifier must be an ARN.")
		}
		listed, err := c.list(request.Resource, in.Filters)
		if err != nil {
			return nil, err
		}
		listed = slices.DeleteFunc(listed, func(d *database) bool { return !d.scenario.PendingMaintenance })
		found, next, err := page(listed, pageSize, in.MaxRecords, in.Marker)
		out := &rds.DescribePendingMaintenanceActionsOutput{Marker: next}
		for _, d := range found {
			waiting := types.ResourcePendingMaintenanceActions{
				ResourceIdentifier: new(arnOf(d.ID)),
				PendingMaintenanceActionDetails: []types.PendingMaintenanceAction{
					{Action: new("system-update"), Description: new("New Operating System update is available")},
				},
			}
			out.PendingMaintenanceActions = append(out.PendingMaintenanceActions, waiting)
		}
		return out, err
	})
}

func (c client) DescribeBlueGreenDeployments(
	ctx context.Context, in *rds.DescribeBlueGreenDeploymentsInput, _ ...func(*rds.Options),
) (*rds.DescribeBlueGreenDeploymentsOutput, error) {
	request := account.Request{Action: "rds:DescribeBlueGreenDeployments"}
	return account.Serve(ctx, c.gate, request, func() (*rds.DescribeBlueGreenDeploymentsOutput, error) {
		listed, err := c.list("", in.Filters)
		if err != nil {
			return nil, err
		}
		listed = slices.DeleteFunc(listed, func(d *database) bool { return !d.scenario.BlueGreen })
		found, next, err := page(listed, pageSize, in.MaxRecords, in.Marker)
		out := &rds.DescribeBlueGreenDeploymentsOutput{Marker: next}
		for _, d := range found {
			out.BlueGreenDeployments = append(out.BlueGreenDeployments, types.BlueGreenDeployment{
				BlueGreenDeploymentIdentifier: new("bgd-" + d.scenario.Name),
				BlueGreenDeploymentName:       new(d.scenario.Name),
				Source:                        new(arnOf(d.ID)),
				Target:                        new(arnOf(d.ID) + "-green-abc123"),
				Status:                        new("AVAILABLE"),
			})
		}
		return out, err
	})
}

func (c client) ListTagsForResource(
	ctx context.Context, in *rds.ListTagsForResourceInput, _ ...func(*rds.Options),
) (*rds.ListTagsForResourceOutput, error) {
	request := account.Request{Action: "rds:ListTagsForResource", Resource: idOf(in.ResourceName)}
	return account.Serve(ctx, c.gate, request, func() (*rds.ListTagsForResourceOutput, error) {
		d, err := c.find(request.Resource)
		if err != nil {
			return nil, err
		}
		return &rds.ListTagsForResourceOutput{TagList: d.tagList()}, nil
	})
}

func (c client) AddTagsToResource(
	ctx context.Context, in *rds.AddTagsToResourceInput, _ ...func(*rds.Options),
) (*rds.AddTagsToResourceOutput, error) {
	id := idOf(in.ResourceName)
	request := account.Request{Action: "rds:AddTagsToResource", Resource: id, Change: true}
	for _, tag := range in.Tags {
		request.TagKeys = append(request.TagKeys, aws.ToString(tag.Key))
	}
	request.Detail = strings.Join(request.TagKeys, ",")
	return account.Serve(ctx, c.gate, request, func() (*rds.AddTagsToResourceOutput, error) {
		if aws.ToString(in.ResourceName) != arnOf(id) {
			return nil, account.Refuse(codeValue, "The resource name must be an ARN.")
		}
		if _, err := c.find(id); err != nil {
			return nil, err
		}
		for _, tag := range in.Tags {
			if err := c.account.Tag(id, aws.ToString(tag.Key), aws.ToString(tag.Value)); err != nil {
				return nil, account.Refuse(codeValue, "%v", err)
			}
		}
		return &rds.AddTagsToResourceOutput{}, nil
	})
}
