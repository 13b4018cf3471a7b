package ec2api

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// The largest pages that EC2 gives.
const (
	MaxInstancesPage = 1000
	MaxVolumesPage   = 500
)

// InstancePages is InstancesTagged a page at a time, in EC2's order.
func (c Client) InstancePages(ctx context.Context, size int, keys ...string) paging.Reader[resource.Instance] {
	limit := int32(min(size, MaxInstancesPage))
	return c.instancePages(ctx, ec2.DescribeInstancesInput{Filters: tagKeyFilter(keys), MaxResults: &limit})
}

// RunningPages is RunningInstances a page at a time.
func (c Client) RunningPages(ctx context.Context) paging.Reader[resource.Instance] {
	running := Filter("instance-state-name", string(resource.Running), string(resource.Pending))
	return c.instancePages(ctx, ec2.DescribeInstancesInput{
		Filters:                 []types.Filter{running},
		IncludeManagedResources: aws.Bool(true),
		MaxResults:              aws.Int32(MaxInstancesPage),
	})
}

// FewInstances lists the instances that meet a filter which few do. It asks for no pages, since EC2 may cut them
// before it filters, which would take a call for each page of the whole account.
func (c Client) FewInstances(ctx context.Context, filter types.Filter) (all []resource.Instance, err error) {
	pages := c.instancePages(ctx, ec2.DescribeInstancesInput{Filters: []types.Filter{filter}})
	err = paging.Stream(pages, func(page []resource.Instance) error {
		all = append(all, page...)
		return nil
	})
	return all, err
}

func (c Client) instancePages(ctx context.Context, first ec2.DescribeInstancesInput) paging.Reader[resource.Instance] {
	return func(token string) (page []resource.Instance, next string, err error) {
		input := first
		if token != "" {
			input.NextToken = &token
		}
		reply, err := c.API.DescribeInstances(ctx, &input)
		if err != nil {
			return nil, "", fmt.Errorf("listing instances: %w", err)
		}
		for _, reservation := range reply.Reservations {
			for i := range reservation.Instances {
				page = append(page, Instance(&reservation.Instances[i]))
			}
		}
		return page, aws.ToString(reply.NextToken), nil
	}
}

// VolumePages is VolumesTagged a page at a time, in EC2's order.
func (c Client) VolumePages(ctx context.Context, size int, keys ...string) paging.Reader[resource.Volume] {
	return func(token string) (page []resource.Volume, next string, err error) {
		input := &ec2.DescribeVolumesInput{
			Filters: tagKeyFilter(keys), MaxResults: aws.Int32(int32(min(size, MaxVolumesPage))),
		}
		if len(keys) == 0 { // the managed volumes that an account can hide still count against its quotas
			input.IncludeManagedResources = aws.Bool(true)
		}
		if token != "" {
			input.NextToken = &token
		}
		reply, err := c.API.DescribeVolumes(ctx, input)
		if err != nil {
			return nil, "", fmt.Errorf("listing volumes: %w", err)
		}
		for i := range reply.Volumes {
			page = append(page, VolumeOf(&reply.Volumes[i]))
		}
		return page, aws.ToString(reply.NextToken), nil
	}
}
