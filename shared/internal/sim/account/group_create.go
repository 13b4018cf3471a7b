package account

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// never is a time that no simulation reaches.
var never = time.Date(9000, time.January, 1, 0, 0, 0, 0, time.UTC)

// CreateAutoScalingGroup makes a group with room for one member, which it launches once its minimum is one.
func (c *client) CreateAutoScalingGroup(
	ctx context.Context, in *autoscaling.CreateAutoScalingGroupInput, _ ...func(*autoscaling.Options),
) (*autoscaling.CreateAutoScalingGroupOutput, error) {
	name := aws.ToString(in.AutoScalingGroupName)
	r := &request{action: "autoscaling:CreateAutoScalingGroup", ids: groupIDs(name), change: true}
	return call(ctx, c, r, func() (*autoscaling.CreateAutoScalingGroupOutput, error) {
		switch {
		case c.findGroup(name) != nil:
			return nil, refuse("AlreadyExists", "AutoScalingGroup by this name already exists")
		case in.LaunchTemplate == nil || aws.ToInt32(in.MaxSize) != 1 || in.DesiredCapacity != nil:
			return nil, notModelled("a new group other than of at most one member, from a launch template")
		}
		t, err := c.findTemplate(in.LaunchTemplate.LaunchTemplateId, in.LaunchTemplate.LaunchTemplateName)
		if err != nil {
			return nil, refuse(codeValidation, "You must use a valid fully-formed launch template. %v", err)
		}
		script, err := readBootScript(t.latest().data.UserData)
		kind, known := c.market.Find(resource.TypeName(t.latest().data.InstanceType))
		if err != nil || !known {
			return nil, refuse(codeValidation, "You must use a valid fully-formed launch template.")
		}
		founder := &instance{spec: script.instance(kind), first: kind}
		founder.spec.Group = name
		g := &group{
			spec:      scenario.Group{Name: name, Min: new(int(aws.ToInt32(in.MinSize))), Max: new(1)},
			createdAt: c.now,
			slots:     []*slot{{founder: founder, member: placeholderMember()}},
		}
		if g.source, err = c.sourceFor(g, in.LaunchTemplate); err != nil {
			return nil, err
		}
		c.scalingGroups = append(c.scalingGroups, g)
		c.tagsByID[g.id()] = resource.Tags{}
		for _, tag := range in.Tags {
			c.tagsByID[g.id()][aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		c.holdWhileEmpty(g)
		return &autoscaling.CreateAutoScalingGroupOutput{}, nil
	})
}

func (c *client) sourceFor(g *group, asked *scalingtypes.LaunchTemplateSpecification) (launchSource, error) {
	source, err := c.acceptSource(g, asked)
	return sdkvalue.OrZero(source), err
}

// holdWhileEmpty keeps a new group from launching until its minimum is raised.
func (a *Account) holdWhileEmpty(g *group) {
	g.slots[0].retryAt = time.Time{}
	if *g.spec.Min == 0 {
		g.slots[0].retryAt = never
		if a.findGroup(g.spec.Name) == g {
			a.After(time.Minute, func() { a.holdWhileEmpty(g) })
		}
	}
}

// empty ends a group's members for good.
func (a *Account) empty(g *group) {
	for _, in := range g.members() {
		a.terminate(in)
	}
	for _, s := range g.slots {
		s.retryAt = never
	}
}

func (c *client) PutScheduledUpdateGroupAction(
	ctx context.Context, in *autoscaling.PutScheduledUpdateGroupActionInput, _ ...func(*autoscaling.Options),
) (*autoscaling.PutScheduledUpdateGroupActionOutput, error) {
	r := &request{action: "autoscaling:PutScheduledUpdateGroupAction", change: true}
	name := in.AutoScalingGroupName
	return callGroup(ctx, c, r, name, func(g *group) (*autoscaling.PutScheduledUpdateGroupActionOutput, error) {
		if in.StartTime == nil || in.Recurrence != nil || in.MaxSize == nil || *in.MaxSize != 0 {
			return nil, notModelled("a scheduled action other than emptying a group once")
		}
		if !in.StartTime.After(c.now) {
			return nil, refuse(codeValidation, "Given start time is in the past")
		}
		c.At(*in.StartTime, func() { c.empty(g) })
		return &autoscaling.PutScheduledUpdateGroupActionOutput{}, nil
	})
}

func (c *client) DeleteAutoScalingGroup(
	ctx context.Context, in *autoscaling.DeleteAutoScalingGroupInput, _ ...func(*autoscaling.Options),
) (*autoscaling.DeleteAutoScalingGroupOutput, error) {
	r := &request{action: "autoscaling:DeleteAutoScalingGroup", change: true}
	name := in.AutoScalingGroupName
	return callGroup(ctx, c, r, name, func(g *group) (*autoscaling.DeleteAutoScalingGroupOutput, error) {
		if len(g.members()) > 0 && !aws.ToBool(in.ForceDelete) {
			return nil, refuse("ResourceInUse", "You cannot delete an AutoScalingGroup while it has instances.")
		}
		c.empty(g)
		c.scalingGroups = slices.DeleteFunc(c.scalingGroups, func(other *group) bool { return other == g })
		delete(c.tagsByID, g.id())
		return &autoscaling.DeleteAutoScalingGroupOutput{}, nil
	})
}
