package quotaread

import (
	"context"
	"fmt"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/family/quota"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// usageCount counts usage by Describe calls, making each listing at most once.
type usageCount struct {
	*Reader
	used, zombies, growth quota.Amounts
	counted               map[quota.Source]error
}

func (a *Reader) newUsageCount() *usageCount {
	return &usageCount{
		Reader: a, used: quota.Amounts{}, zombies: quota.Amounts{}, growth: quota.Amounts{},
		counted: map[quota.Source]error{},
	}
}

func (c *usageCount) countOnce(ctx context.Context, source quota.Source) error {
	err, done := c.counted[source]
	if !done {
		if err = c.count(ctx, source); err != nil {
			err = fmt.Errorf("counting %s: %w", source, err)
		}
		c.counted[source] = err
	}
	return err
}

func (c *usageCount) count(ctx context.Context, source quota.Source) error {
	addUp := func(id resource.ID, count func(context.Context) (tally, error)) error {
		found, err := count(ctx)
		c.used[id], c.zombies[id] = float64(found.All), float64(found.Loose)
		return err
	}
	switch source {
	case quota.Instances:
		return c.countInstances(ctx)
	case quota.Volumes:
		return paging.Stream(c.ec2.VolumePages(ctx, ec2api.MaxVolumesPage), c.countVolumes)
	case quota.Snapshots:
		return addUp(quota.SnapshotCount, c.counter.countSnapshots)
	case quota.Addresses:
		return addUp(quota.AddressCount, c.counter.countAddresses)
	case quota.Interfaces:
		return addUp(quota.InterfaceCount, c.counter.countInterfaces)
	case quota.NATGateways:
		return addUp(quota.NATGatewaysPerZone, c.counter.countNATGateways)
	case quota.Balancers:
		application, network, err := c.counter.countBalancers(ctx)
		c.used[quota.ApplicationBalancer], c.used[quota.NetworkBalancer] = float64(application), float64(network)
		return err
	}
	return nil
}

func (c *usageCount) countVolumes(volumes []resource.Volume) error {
	for _, volume := range volumes {
		c.used.AddVolumes(volume.Spec, 1)
		if volume.State == resource.Available {
			c.zombies.AddVolumes(volume.Spec, 1)
		}
	}
	return nil
}

func (c *usageCount) countInstances(ctx context.Context) error {
	members := map[resource.ID][]resource.Instance{}
	err := paging.Stream(c.ec2.RunningPages(ctx), func(running []resource.Instance) error {
		for _, instance := range running {
			if err := c.AddInstances(ctx, c.used, instance, 1); err != nil {
				return err
			}
			if group := instance.Group(); group != "" {
				instance.Tags, instance.Volumes = nil, nil // most of its size, and no quota counts them
				members[group] = append(members[group], instance)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	groups, err := c.groups.Groups(ctx)
	if err != nil {
		return err
	}
	for _, group := range groups {
		if err := c.addGrowth(ctx, group, members[group.ID]); err != nil {
			return err
		}
	}
	return nil
}

// addGrowth grows a group in the mix that it runs now, and an empty one as its template says.
func (c *usageCount) addGrowth(ctx context.Context, group resource.Group, members []resource.Instance) error {
	size := len(members)
	if group.Mixed { // its sizes may be in weights, not instances
		size = max(size, group.Desired)
	}
	if group.Max <= size {
		return nil
	}
	for _, member := range members {
		if err := c.AddInstances(ctx, c.growth, member, float64(group.Max-size)/float64(size)); err != nil {
			return err
		}
	}
	if len(members) > 0 || group.Mixed || group.Template.ID == "" {
		return nil
	}
	template, err := c.groups.Template(ctx, group.Template)
	if err != nil && awserr.Classify(err) == awserr.Gone { // it can launch nothing
		return nil
	} else if err != nil {
		return err
	}
	return c.AddInstances(ctx, c.growth, resource.Instance{Type: template.Type}, float64(group.Max))
}

// AddInstances adds what a number of instances like this one take of their vCPU quota. Dedicated Hosts and
// Capacity Blocks have quotas of their own.
func (a *Reader) AddInstances(ctx context.Context, to quota.Amounts, like resource.Instance, count float64) error {
	spot := like.Spot()
	if like.Type == "" || like.Tenancy == "host" || (like.Lifecycle != "" && !spot) {
		return nil
	}
	spec, err := a.ec2.Type(ctx, like.Type)
	if err == nil {
		to.AddInstances(spec, count, spot)
	}
	return err
}
