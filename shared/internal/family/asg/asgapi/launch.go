package asgapi

import (
	"context"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

type launchAPI interface {
	RunInstances(context.Context, *ec2.RunInstancesInput, ...func(*ec2.Options)) (*ec2.RunInstancesOutput, error)
}

// RehearseLaunch asks whether a launch from the template would be allowed, as Auto Scaling does before it accepts a
// version. It is no method of Client, so that only the group function links the call.
func RehearseLaunch(ctx context.Context, source connect.Source, t resource.Template) error {
	version := strconv.FormatInt(t.Version, 10)
	_, err := connect.Client[launchAPI](source, ec2.NewFromConfig).RunInstances(ctx, &ec2.RunInstancesInput{
		LaunchTemplate: &types.LaunchTemplateSpecification{LaunchTemplateId: &t.ID, Version: &version},
		MinCount:       aws.Int32(1), MaxCount: aws.Int32(1), DryRun: aws.Bool(true),
	})
	return awserr.OfDryRun(err)
}
