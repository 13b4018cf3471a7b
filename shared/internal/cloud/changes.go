package cloud

import (
	"cmp"
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

// RequestID is AWS's id for a call, by which CloudTrail finds it.
type RequestID string

// once switches the SDK's retries off. A change whose reply is lost is settled by reading, never by sending it again.
func once(o *ec2.Options) { o.RetryMaxAttempts = 1 }

func requestID(metadata middleware.Metadata) RequestID {
	id, _ := awsmiddleware.GetRequestIDMetadata(metadata)
	return RequestID(id)
}

// RequestIDOf is the id of a call that failed, if AWS answered it.
func RequestIDOf(err error) RequestID {
	var reply interface{ ServiceRequestID() string }
	if errors.As(err, &reply) {
		return RequestID(reply.ServiceRequestID())
	}
	return ""
}

// Stop shuts an instance down cleanly.
func (c Clients) Stop(ctx context.Context, id resource.ID) (RequestID, error) {
	reply, err := c.EC2.StopInstances(ctx, &ec2.StopInstancesInput{InstanceIds: []string{string(id)}}, once)
	return requestID(orZero(reply).ResultMetadata), err
}

// Start asks for an instance to be started. It may still fall back to stopped.
func (c Clients) Start(ctx context.Context, id resource.ID) (RequestID, error) {
	reply, err := c.EC2.StartInstances(ctx, &ec2.StartInstancesInput{InstanceIds: []string{string(id)}}, once)
	return requestID(orZero(reply).ResultMetadata), err
}

// SetType changes a stopped instance's type.
func (c Clients) SetType(ctx context.Context, id resource.ID, name resource.TypeName) (RequestID, error) {
	reply, err := c.EC2.ModifyInstanceAttribute(ctx, &ec2.ModifyInstanceAttributeInput{
		InstanceId: aws.String(string(id)), InstanceType: &types.AttributeValue{Value: aws.String(string(name))},
	}, once)
	return requestID(orZero(reply).ResultMetadata), err
}

// SetCreditMode switches a burstable instance between standard and unlimited.
func (c Clients) SetCreditMode(ctx context.Context, id resource.ID, mode resource.CreditMode) (RequestID, error) {
	reply, err := c.EC2.ModifyInstanceCreditSpecification(ctx, &ec2.ModifyInstanceCreditSpecificationInput{
		InstanceCreditSpecifications: []types.InstanceCreditSpecificationRequest{{InstanceId: aws.String(string(id)), CpuCredits: aws.String(string(mode))}},
	}, once)
	// EC2 reports an instance's failure inside a successful reply.
	if err == nil && len(reply.UnsuccessfulInstanceCreditSpecifications) > 0 {
		failure := orZero(reply.UnsuccessfulInstanceCreditSpecifications[0].Error)
		err = &smithy.GenericAPIError{Code: string(failure.Code), Message: aws.ToString(failure.Message)}
	}
	return requestID(orZero(reply).ResultMetadata), err
}

// SetWeighting changes a stopped instance's bandwidth weighting.
func (c Clients) SetWeighting(ctx context.Context, id resource.ID, weighting resource.Weighting) (RequestID, error) {
	reply, err := c.EC2.ModifyInstanceNetworkPerformanceOptions(ctx, &ec2.ModifyInstanceNetworkPerformanceOptionsInput{
		InstanceId: aws.String(string(id)), BandwidthWeighting: types.InstanceBandwidthWeighting(cmp.Or(weighting, resource.WeightDefault)),
	}, once)
	return requestID(orZero(reply).ResultMetadata), err
}

// SetPlacementGroup moves a stopped instance into a group, or out of any if the name is empty.
func (c Clients) SetPlacementGroup(ctx context.Context, id resource.ID, group string) (RequestID, error) {
	reply, err := c.EC2.ModifyInstancePlacement(ctx, &ec2.ModifyInstancePlacementInput{InstanceId: aws.String(string(id)), GroupName: aws.String(group)}, once)
	return requestID(orZero(reply).ResultMetadata), err
}

// ModifyVolume sends every figure of the spec, because AWS's sources disagree on the defaults.
func (c Clients) ModifyVolume(ctx context.Context, id resource.ID, spec resource.VolumeSpec) (RequestID, error) {
	reply, err := c.EC2.ModifyVolume(ctx, &ec2.ModifyVolumeInput{
		VolumeId: aws.String(string(id)), VolumeType: types.VolumeType(spec.Type),
		Size: positive(spec.Size), Iops: positive(spec.IOPS), Throughput: positive(spec.Throughput),
	}, once)
	return requestID(orZero(reply).ResultMetadata), err
}

func positive[T ~int](value T) *int32 {
	if value <= 0 {
		return nil
	}
	return aws.Int32(int32(value))
}

// Tag writes one tag.
func (c Clients) Tag(ctx context.Context, id resource.ID, key, value string) (RequestID, error) {
	reply, err := c.EC2.CreateTags(ctx, &ec2.CreateTagsInput{
		Resources: []string{string(id)}, Tags: []types.Tag{{Key: aws.String(key), Value: aws.String(value)}},
	}, once)
	return requestID(orZero(reply).ResultMetadata), err
}

// Untag removes one tag.
func (c Clients) Untag(ctx context.Context, id resource.ID, key string) (RequestID, error) {
	reply, err := c.EC2.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{string(id)}, Tags: []types.Tag{{Key: aws.String(key)}}}, once)
	return requestID(orZero(reply).ResultMetadata), err
}
