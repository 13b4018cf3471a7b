package cloud

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

// Groups reads the named Auto Scaling groups, or all of them. Of each template it has only the id and the choice.
func (c Clients) Groups(ctx context.Context, ids ...resource.ID) ([]resource.Group, error) {
	input := &autoscaling.DescribeAutoScalingGroupsInput{MaxRecords: aws.Int32(100)}
	for _, id := range ids {
		input.AutoScalingGroupNames = append(input.AutoScalingGroupNames, id.GroupName())
	}
	var groups []resource.Group
	err := eachPage(ctx, autoscaling.NewDescribeAutoScalingGroupsPaginator(c.AutoScaling, input), func(page *autoscaling.DescribeAutoScalingGroupsOutput) {
		for i := range page.AutoScalingGroups {
			groups = append(groups, group(&page.AutoScalingGroups[i]))
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing Auto Scaling groups: %w", err)
	}
	return groups, nil
}

func group(in *types.AutoScalingGroup) resource.Group {
	out := resource.Group{
		ID: resource.GroupID(aws.ToString(in.AutoScalingGroupName)), Tags: resource.Tags{},
		Desired: number(in.DesiredCapacity), Min: number(in.MinSize), Max: number(in.MaxSize),
		Zones: in.AvailabilityZones, Mixed: in.MixedInstancesPolicy != nil, Rebalances: aws.ToBool(in.CapacityRebalance),
	}
	template := cmp.Or(in.LaunchTemplate, orZero(orZero(in.MixedInstancesPolicy).LaunchTemplate).LaunchTemplateSpecification)
	if template != nil {
		out.Template.ID = aws.ToString(template.LaunchTemplateId)
		out.Template.Choice = cmp.Or(resource.VersionChoice(aws.ToString(template.Version)), resource.FollowDefault)
	}
	for _, tag := range in.Tags {
		out.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	for _, member := range in.Instances {
		out.Members = append(out.Members, resource.Member{
			ID: resource.ID(aws.ToString(member.InstanceId)), Type: resource.TypeName(aws.ToString(member.InstanceType)),
			InService: member.LifecycleState == types.LifecycleStateInService,
		})
	}
	slices.SortFunc(out.Members, func(a, b resource.Member) int { return cmp.Compare(a.ID, b.ID) })
	return out
}

// Followers names the other groups that a change of this group's template would also change.
func (c Clients) Followers(ctx context.Context, g resource.Group) ([]string, error) {
	all, err := c.Groups(ctx)
	var names []string
	for _, other := range all {
		moves := other.Template.Choice == resource.FollowLatest || (other.Template.Choice == resource.FollowDefault && g.Template.Choice == resource.FollowDefault)
		if other.ID != g.ID && other.Template.ID == g.Template.ID && moves {
			names = append(names, other.ID.GroupName())
		}
	}
	return names, err
}

// Auto Scaling names a terminated member only in the prose of an activity.
var terminated = regexp.MustCompile(`^Terminating EC2 instance: (i-[0-9a-f]+)`)

// FormerMembers lists the members terminated since a time, newest first, from the latest hundred activities.
func (c Clients) FormerMembers(ctx context.Context, id resource.ID, since time.Time) ([]resource.ID, error) {
	reply, err := c.AutoScaling.DescribeScalingActivities(ctx, &autoscaling.DescribeScalingActivitiesInput{
		AutoScalingGroupName: aws.String(id.GroupName()), MaxRecords: aws.Int32(100),
	})
	if err != nil {
		return nil, fmt.Errorf("listing the activities of %s: %w", id, err)
	}
	var ids []resource.ID
	for _, activity := range reply.Activities {
		if match := terminated.FindStringSubmatch(aws.ToString(activity.Description)); match != nil && aws.ToTime(activity.StartTime).After(since) {
			ids = append(ids, resource.ID(match[1]))
		}
	}
	return ids, nil
}

func onceForGroup(o *autoscaling.Options) { o.RetryMaxAttempts = 1 }

func pinned(g resource.Group, version string) *types.LaunchTemplateSpecification {
	return &types.LaunchTemplateSpecification{LaunchTemplateId: &g.Template.ID, Version: &version}
}

// PinVersion makes a group launch another version of its template from now on.
func (c Clients) PinVersion(ctx context.Context, g resource.Group, version string) (RequestID, error) {
	reply, err := c.AutoScaling.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: aws.String(g.ID.GroupName()), LaunchTemplate: pinned(g, version),
	}, onceForGroup)
	return requestID(orZero(reply).ResultMetadata), err
}

// StartRefresh replaces a group's members with ones of another version. It launches before it terminates, and rolls
// back if the new members or the health alarm fail.
func (c Clients) StartRefresh(ctx context.Context, g resource.Group, version, healthAlarm string) (RequestID, error) {
	preferences := &types.RefreshPreferences{
		MinHealthyPercentage: aws.Int32(100), MaxHealthyPercentage: aws.Int32(110), AutoRollback: aws.Bool(true), SkipMatching: aws.Bool(true),
	}
	if healthAlarm != "" {
		preferences.AlarmSpecification = &types.AlarmSpecification{Alarms: []string{healthAlarm}}
	}
	reply, err := c.AutoScaling.StartInstanceRefresh(ctx, &autoscaling.StartInstanceRefreshInput{
		AutoScalingGroupName: aws.String(g.ID.GroupName()), Preferences: preferences,
		DesiredConfiguration: &types.DesiredConfiguration{LaunchTemplate: pinned(g, version)},
	}, onceForGroup)
	return requestID(orZero(reply).ResultMetadata), err
}

var refreshResults = map[types.InstanceRefreshStatus]resource.RefreshResult{
	types.InstanceRefreshStatusSuccessful:         resource.Refreshed,
	types.InstanceRefreshStatusRollbackSuccessful: resource.RefreshRolledBack,
	types.InstanceRefreshStatusFailed:             resource.RefreshFailed,
	types.InstanceRefreshStatusCancelled:          resource.RefreshFailed,
	types.InstanceRefreshStatusRollbackFailed:     resource.RefreshFailed,
}

// Refresh reads the group's latest refresh to a version.
func (c Clients) Refresh(ctx context.Context, id resource.ID, version string) (resource.Refresh, error) {
	reply, err := c.AutoScaling.DescribeInstanceRefreshes(ctx, &autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: aws.String(id.GroupName())})
	if err != nil {
		return resource.Refresh{}, fmt.Errorf("listing the refreshes of %s: %w", id, err)
	}
	for _, refresh := range reply.InstanceRefreshes { // newest first
		if aws.ToString(orZero(orZero(refresh.DesiredConfiguration).LaunchTemplate).Version) == version {
			return resource.Refresh{Status: string(refresh.Status), Reason: aws.ToString(refresh.StatusReason), Result: refreshResults[refresh.Status]}, nil
		}
	}
	return resource.Refresh{}, nil
}
