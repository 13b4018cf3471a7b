// Package ec2api reads and changes instances and volumes, in the terms of package resource.
package ec2api

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
)

// API is the part of the EC2 API that burstguard calls.
type API interface {
	ec2.DescribeInstancesAPIClient
	ec2.DescribeInstanceStatusAPIClient
	ec2.DescribeInstanceCreditSpecificationsAPIClient
	ec2.DescribeInstanceTypesAPIClient
	ec2.DescribeInstanceTypeOfferingsAPIClient
	ec2.DescribeVolumesAPIClient
	ec2.DescribeVolumesModificationsAPIClient
	DescribeInstanceAttribute(context.Context, *ec2.DescribeInstanceAttributeInput,
		...func(*ec2.Options)) (*ec2.DescribeInstanceAttributeOutput, error)
	DescribePlacementGroups(context.Context, *ec2.DescribePlacementGroupsInput,
		...func(*ec2.Options)) (*ec2.DescribePlacementGroupsOutput, error)
	DescribeReservedInstances(context.Context, *ec2.DescribeReservedInstancesInput,
		...func(*ec2.Options)) (*ec2.DescribeReservedInstancesOutput, error)
	StopInstances(context.Context, *ec2.StopInstancesInput, ...func(*ec2.Options)) (*ec2.StopInstancesOutput, error)
	StartInstances(context.Context, *ec2.StartInstancesInput, ...func(*ec2.Options)) (*ec2.StartInstancesOutput, error)
	ModifyInstanceAttribute(context.Context, *ec2.ModifyInstanceAttributeInput,
		...func(*ec2.Options)) (*ec2.ModifyInstanceAttributeOutput, error)
	ModifyInstanceCreditSpecification(context.Context, *ec2.ModifyInstanceCreditSpecificationInput,
		...func(*ec2.Options)) (*ec2.ModifyInstanceCreditSpecificationOutput, error)
	ModifyInstanceNetworkPerformanceOptions(context.Context, *ec2.ModifyInstanceNetworkPerformanceOptionsInput,
		...func(*ec2.Options)) (*ec2.ModifyInstanceNetworkPerformanceOptionsOutput, error)
	ModifyInstancePlacement(context.Context, *ec2.ModifyInstancePlacementInput,
		...func(*ec2.Options)) (*ec2.ModifyInstancePlacementOutput, error)
	ModifyVolume(context.Context, *ec2.ModifyVolumeInput, ...func(*ec2.Options)) (*ec2.ModifyVolumeOutput, error)
	CreateTags(context.Context, *ec2.CreateTagsInput, ...func(*ec2.Options)) (*ec2.CreateTagsOutput, error)
	DeleteTags(context.Context, *ec2.DeleteTagsInput, ...func(*ec2.Options)) (*ec2.DeleteTagsOutput, error)
}

// Client makes those calls.
type Client struct{ API API }

// New connects a client.
func New(source connect.Source) Client { return Client{connect.Client[API](source, ec2.NewFromConfig)} }
