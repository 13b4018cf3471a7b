package elbapi

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const defaultDrainSeconds = 300

// TargetsOf finds an instance in the target groups whose ARNs match a pattern. No call goes from an instance to its
// groups, so each is asked.
func (c Client) TargetsOf(ctx context.Context, id resource.ID, patterns ...string) ([]resource.Target, error) {
	groups, err := c.InstanceGroups(ctx)
	if err != nil {
		return nil, err
	}
	groups = slices.DeleteFunc(groups, func(arn string) bool { return !settings.Listed(patterns, arn) })
	var all []resource.Target
	for _, group := range groups {
		targets, _, err := c.targetsIn(ctx, group, id)
		if err != nil {
			return nil, err
		}
		for _, target := range targets {
			if target.State == resource.TargetDraining {
				continue // it is on its way out, and not ours to put back
			}
			if target.DrainSeconds, err = c.drainSeconds(ctx, group); err != nil {
				return nil, err
			}
			all = append(all, target)
		}
	}
	return all, nil
}

// targetsIn reads the instance's targets in a group, and counts the healthy targets on other instances.
func (c Client) targetsIn(
	ctx context.Context, group string, id resource.ID,
) (targets []resource.Target, others int, err error) {
	reply, err := c.API.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: &group})
	if awserr.HasCode(err, "TargetGroupNotFound") {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, fmt.Errorf("reading the targets of %s: %w", group, err)
	}
	for _, described := range reply.TargetHealthDescriptions {
		target, state := sdkvalue.OrZero(described.Target), sdkvalue.OrZero(described.TargetHealth).State
		if state == types.TargetHealthStateEnumUnhealthyDraining {
			state = types.TargetHealthStateEnumDraining
		}
		if aws.ToString(target.Id) == string(id) {
			port := sdkvalue.Int(target.Port)
			targets = append(targets, resource.Target{Group: group, Port: port, State: resource.TargetState(state)})
		} else if state == types.TargetHealthStateEnumHealthy {
			others++
		}
	}
	for i := range targets {
		targets[i].HealthyOthers = others
	}
	return targets, others, nil
}

func (c Client) drainSeconds(ctx context.Context, group string) (int, error) {
	input := &elb.DescribeTargetGroupAttributesInput{TargetGroupArn: &group}
	reply, err := c.API.DescribeTargetGroupAttributes(ctx, input)
	if err != nil {
		return 0, fmt.Errorf("reading the attributes of %s: %w", group, err)
	}
	for _, attribute := range reply.Attributes {
		if aws.ToString(attribute.Key) == "deregistration_delay.timeout_seconds" {
			return strconv.Atoi(aws.ToString(attribute.Value))
		}
	}
	return defaultDrainSeconds, nil
}

// Target reads one target afresh. It has no state if it is not registered.
func (c Client) Target(ctx context.Context, id resource.ID, target resource.Target) (resource.Target, error) {
	targets, others, err := c.targetsIn(ctx, target.Group, id)
	target.State, target.HealthyOthers = "", others
	for _, found := range targets {
		if found.Port == target.Port {
			target.State = found.State
		}
	}
	return target, err
}

func sdkTargets(id resource.ID, target resource.Target) []types.TargetDescription {
	return []types.TargetDescription{{Id: aws.String(string(id)), Port: sdkvalue.Positive(target.Port)}}
}

// Deregister starts to drain a target.
func (c Client) Deregister(ctx context.Context, id resource.ID, target resource.Target) (awserr.RequestID, error) {
	input := &elb.DeregisterTargetsInput{TargetGroupArn: &target.Group, Targets: sdkTargets(id, target)}
	reply, err := c.API.DeregisterTargets(ctx, input)
	return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
}

// Register puts a target back. One that is registered already is left as it is.
func (c Client) Register(ctx context.Context, id resource.ID, target resource.Target) (awserr.RequestID, error) {
	input := &elb.RegisterTargetsInput{TargetGroupArn: &target.Group, Targets: sdkTargets(id, target)}
	reply, err := c.API.RegisterTargets(ctx, input)
	return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
}

// UnfitTargets reads which instances some target group does not take for healthy: Impaired if it has failed them,
// and Undecided if it is still checking.
func (c Client) UnfitTargets(ctx context.Context, targetGroups []string) (map[resource.ID]resource.Health, error) {
	unfit := map[resource.ID]resource.Health{}
	for _, arn := range targetGroups {
		reply, err := c.API.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: &arn})
		if err != nil {
			return unfit, fmt.Errorf("reading the health of the targets in %s: %w", arn, err)
		}
		for _, target := range reply.TargetHealthDescriptions {
			id := resource.ID(aws.ToString(sdkvalue.OrZero(target.Target).Id))
			switch state := sdkvalue.OrZero(target.TargetHealth).State; {
			case state == types.TargetHealthStateEnumUnhealthy:
				unfit[id] = resource.Impaired
			case state == types.TargetHealthStateEnumInitial && unfit[id] == "":
				unfit[id] = resource.Undecided
			}
		}
	}
	return unfit, nil
}
