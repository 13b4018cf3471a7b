package ec2api

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// RehearseStop asks whether Stop would be allowed.
func (c Client) RehearseStop(ctx context.Context, id resource.ID) error {
	input := &ec2.StopInstancesInput{InstanceIds: []string{string(id)}, DryRun: aws.Bool(true)}
	_, err := c.API.StopInstances(ctx, input)
	return awserr.OfDryRun(err)
}

// RehearseStart asks whether Start would be allowed. It says nothing of capacity.
func (c Client) RehearseStart(ctx context.Context, id resource.ID) error {
	input := &ec2.StartInstancesInput{InstanceIds: []string{string(id)}, DryRun: aws.Bool(true)}
	_, err := c.API.StartInstances(ctx, input)
	return awserr.OfDryRun(err)
}

// RehearseSetType asks whether SetType would be allowed. A policy may allow some types and not others.
func (c Client) RehearseSetType(ctx context.Context, id resource.ID, name resource.TypeName) error {
	_, err := c.API.ModifyInstanceAttribute(ctx, &ec2.ModifyInstanceAttributeInput{
		InstanceId:   aws.String(string(id)),
		InstanceType: &types.AttributeValue{Value: aws.String(string(name))},
		DryRun:       aws.Bool(true),
	})
	return awserr.OfDryRun(err)
}

// RehearseSetCreditMode asks whether SetCreditMode would be allowed.
func (c Client) RehearseSetCreditMode(ctx context.Context, id resource.ID, mode resource.CreditMode) error {
	input := creditModeInput(id, mode)
	input.DryRun = aws.Bool(true)
	_, err := c.API.ModifyInstanceCreditSpecification(ctx, input)
	return awserr.OfDryRun(err)
}

// RehearseSetWeighting asks whether SetWeighting would be allowed.
func (c Client) RehearseSetWeighting(ctx context.Context, id resource.ID, weighting resource.Weighting) error {
	_, err := c.API.ModifyInstanceNetworkPerformanceOptions(ctx, &ec2.ModifyInstanceNetworkPerformanceOptionsInput{
		InstanceId:         aws.String(string(id)),
		BandwidthWeighting: types.InstanceBandwidthWeighting(cmp.Or(weighting, resource.WeightDefault)),
		DryRun:             aws.Bool(true),
	})
	return awserr.OfDryRun(err)
}

// RehearseUntag asks whether Untag would be allowed.
func (c Client) RehearseUntag(ctx context.Context, id resource.ID, key string) error {
	_, err := c.API.DeleteTags(ctx, &ec2.DeleteTagsInput{
		Resources: []string{string(id)},
		Tags:      []types.Tag{{Key: aws.String(key)}},
		DryRun:    aws.Bool(true),
	})
	return awserr.OfDryRun(err)
}

// RehearseTag asks whether writing the tags would be allowed.
func (c Client) RehearseTag(ctx context.Context, id resource.ID, byKey resource.Tags) error {
	input := &ec2.CreateTagsInput{Resources: []string{string(id)}, Tags: TagList(byKey), DryRun: aws.Bool(true)}
	_, err := c.API.CreateTags(ctx, input)
	return awserr.OfDryRun(err)
}

// RehearseModifyVolume asks whether ModifyVolume would be allowed.
func (c Client) RehearseModifyVolume(ctx context.Context, id resource.ID, spec resource.VolumeSpec) error {
	input := modifyVolumeInput(id, spec)
	input.DryRun = aws.Bool(true)
	_, err := c.API.ModifyVolume(ctx, input)
	return awserr.OfDryRun(err)
}
