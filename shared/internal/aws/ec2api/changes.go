package ec2api

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// NoRetry switches the SDK's retries off. If the reply to a change is lost, the caller reads whether it took effect.
func NoRetry(o *ec2.Options) { o.RetryMaxAttempts = 1 }

// Stop shuts an instance down cleanly.
func (c Client) Stop(ctx context.Context, id resource.ID) (awserr.RequestID, error) {
	reply, err := c.API.StopInstances(ctx, &ec2.StopInstancesInput{InstanceIds: []string{string(id)}}, NoRetry)
	return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
}

// Start asks for an instance to be started. It may still fall back to stopped.
func (c Client) Start(ctx context.Context, id resource.ID) (awserr.RequestID, error) {
	reply, err := c.API.StartInstances(ctx, &ec2.StartInstancesInput{InstanceIds: []string{string(id)}}, NoRetry)
	return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
}

// SetType changes a stopped instance's type.
func (c Client) SetType(ctx context.Context, id resource.ID, name resource.TypeName) (awserr.RequestID, error) {
	reply, err := c.API.ModifyInstanceAttribute(ctx, &ec2.ModifyInstanceAttributeInput{
		InstanceId: aws.String(string(id)), InstanceType: &types.AttributeValue{Value: aws.String(string(name))},
	}, NoRetry)
	return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
}

// SetCreditMode switches a burstable instance between standard and unlimited.
func (c Client) SetCreditMode(ctx context.Context, id resource.ID, mode resource.CreditMode) (awserr.RequestID, error) {
	reply, err := c.API.ModifyInstanceCreditSpecification(ctx, creditModeInput(id, mode), NoRetry)
	// EC2 reports an instance's failure inside a successful reply.
	if err == nil && len(reply.UnsuccessfulInstanceCreditSpecifications) > 0 {
		failure := sdkvalue.OrZero(reply.UnsuccessfulInstanceCreditSpecifications[0].Error)
		err = &smithy.GenericAPIError{Code: string(failure.Code), Message: aws.ToString(failure.Message)}
	}
	return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
}

func creditModeInput(id resource.ID, mode resource.CreditMode) *ec2.ModifyInstanceCreditSpecificationInput {
	return &ec2.ModifyInstanceCreditSpecificationInput{
		InstanceCreditSpecifications: []types.InstanceCreditSpecificationRequest{
			{InstanceId: aws.String(string(id)), CpuCredits: aws.String(string(mode))},
		},
	}
}

// SetWeighting changes a stopped instance's bandwidth weighting.
func (c Client) SetWeighting(ctx context.Context, id resource.ID, to resource.Weighting) (awserr.RequestID, error) {
	reply, err := c.API.ModifyInstanceNetworkPerformanceOptions(ctx, &ec2.ModifyInstanceNetworkPerformanceOptionsInput{
		InstanceId:         aws.String(string(id)),
		BandwidthWeighting: types.InstanceBandwidthWeighting(cmp.Or(to, resource.WeightDefault)),
	}, NoRetry)
	return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
}

// SetPlacementGroup moves a stopped instance into a group, or out of any if the name is empty.
func (c Client) SetPlacementGroup(ctx context.Context, id resource.ID, group string) (awserr.RequestID, error) {
	input := &ec2.ModifyInstancePlacementInput{InstanceId: aws.String(string(id)), GroupName: aws.String(group)}
	reply, err := c.API.ModifyInstancePlacement(ctx, input, NoRetry)
	return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
}

// ModifyVolume sends every figure of the spec, because AWS's sources disagree on the defaults.
func (c Client) ModifyVolume(ctx context.Context, id resource.ID, spec resource.VolumeSpec) (awserr.RequestID, error) {
	reply, err := c.API.ModifyVolume(ctx, modifyVolumeInput(id, spec), NoRetry)
	return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
}

func modifyVolumeInput(id resource.ID, spec resource.VolumeSpec) *ec2.ModifyVolumeInput {
	return &ec2.ModifyVolumeInput{
		VolumeId:   aws.String(string(id)),
		VolumeType: types.VolumeType(spec.Type),
		Size:       sdkvalue.Positive(spec.Size),
		Iops:       sdkvalue.Positive(spec.IOPS),
		Throughput: sdkvalue.Positive(spec.Throughput),
	}
}
