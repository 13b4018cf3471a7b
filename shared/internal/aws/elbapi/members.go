package elbapi

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// InstanceGroups lists the ARNs of the target groups whose targets are instances.
func (c Client) InstanceGroups(ctx context.Context) ([]string, error) {
	var groups []string
	pages := elb.NewDescribeTargetGroupsPaginator(c.API, &elb.DescribeTargetGroupsInput{PageSize: aws.Int32(400)})
	err := paging.Each(ctx, pages, func(page *elb.DescribeTargetGroupsOutput) {
		for _, group := range page.TargetGroups {
			if group.TargetType == types.TargetTypeEnumInstance {
				groups = append(groups, aws.ToString(group.TargetGroupArn))
			}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing target groups: %w", err)
	}
	return groups, nil
}

// Memberships has the ARNs of every instance's target groups, for as many calls as TargetsOf makes for one.
func (c Client) Memberships(ctx context.Context) (map[resource.ID][]string, error) {
	groups, err := c.InstanceGroups(ctx)
	if err != nil {
		return nil, err
	}
	byInstance := map[resource.ID][]string{}
	for _, group := range groups {
		reply, err := c.API.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: &group})
		if awserr.HasCode(err, "TargetGroupNotFound") {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading the targets of %s: %w", group, err)
		}
		for _, described := range reply.TargetHealthDescriptions {
			id := resource.ID(aws.ToString(sdkvalue.OrZero(described.Target).Id))
			byInstance[id] = append(byInstance[id], group)
		}
	}
	return byInstance, nil
}

// Members reads a target group's instances, apart from those that are draining.
func (c Client) Members(ctx context.Context, group string) (map[resource.ID]resource.Target, error) {
	reply, err := c.API.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: &group})
	if err != nil {
		return nil, fmt.Errorf("reading the targets of %s: %w", group, err)
	}
	drain, err := c.drainSeconds(ctx, group)
	if err != nil {
		return nil, err
	}
	members := map[resource.ID]resource.Target{}
	for _, described := range reply.TargetHealthDescriptions {
		target, state := sdkvalue.OrZero(described.Target), sdkvalue.OrZero(described.TargetHealth).State
		if state != types.TargetHealthStateEnumDraining && state != types.TargetHealthStateEnumUnhealthyDraining {
			members[resource.ID(aws.ToString(target.Id))] = resource.Target{
				Group: group, Port: sdkvalue.Int(target.Port), State: resource.TargetState(state), DrainSeconds: drain,
			}
		}
	}
	return members, nil
}
