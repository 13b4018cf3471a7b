package capture

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/elbapi"
	"github.com/burstguard/burstguard/shared/internal/family/asg/asgapi"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

const (
	// maxFormer bounds how many former members' metrics are paid for, for each present one.
	maxFormer = 20
	// handover is how long a member and its replacement may both run.
	handover = time.Hour
)

func (c *Capture) describeGroups(ctx context.Context, groups []resource.Group, hosts []*host) {
	members := map[resource.ID][]*host{}
	for _, h := range hosts {
		if c.out.Instances[h.at].Group != "" {
			members[h.Group()] = append(members[h.Group()], h)
		}
	}
	groups = slices.DeleteFunc(groups, func(g resource.Group) bool { return len(members[g.ID]) == 0 })
	api, former, templates := asgapi.New(c.account.AWS), map[resource.ID][]resource.ID{}, map[string]resource.Template{}
	eachOf(ctx, c, "launch templates", groups, func(g resource.Group) (err error) {
		if g.Template.ID != "" {
			templates[g.Template.ID], err = api.Template(ctx, g.Template)
		}
		return err
	})
	eachOf(ctx, c, "groups' former members", groups, func(g resource.Group) (err error) {
		if former[g.ID], err = api.FormerMembers(ctx, g.ID, c.from); err != nil {
			c.misses("the load of groups' former members", c.cause(err))
		}
		return err
	})
	for _, g := range groups {
		c.describeGroup(g, templates[g.Template.ID], members[g.ID])
	}
	for _, id := range slices.Sorted(maps.Keys(members)) {
		c.subjects = append(c.subjects, c.groupSubject(id, members[id], former[id]))
	}
}

func (c *Capture) describeGroup(g resource.Group, template resource.Template, members []*host) {
	out := scenario.Group{
		Name: c.names.name(g.ID.GroupName()), Tags: c.names.tags(g.Tags),
		Min: new(min(g.Min, len(members))), Max: new(max(g.Max, len(members))),
		LaunchConfiguration: g.Template.ID == "",
	}
	if g.Template.ID != "" {
		out.Template, out.TemplateTags = c.names.name(template.Name), c.names.tags(template.Tags)
		out.MixedInstances = g.Mixed
		if g.Template.Choice == resource.FollowDefault {
			out.Follows = scenario.FollowsDefault
		} else if g.Template.Choice.Pinned() {
			out.Follows = scenario.FollowsPinned
		}
	}
	var instances []scenario.Instance
	for _, h := range members {
		in := c.out.Instances[h.at]
		instances = append(instances, in)
		for _, member := range g.Members {
			if member.ID == h.ID && member.Protected {
				out.Protected = append(out.Protected, in.ID)
			}
			if member.ID == h.ID && member.Standby {
				out.Standby = append(out.Standby, in.ID)
			}
		}
	}
	alone := scenario.Scenario{Instances: instances, Groups: []scenario.Group{out}}
	if c.fits("the settings of the group "+out.Name, alone) {
		c.out.Groups = append(c.out.Groups, out)
	}
}

// groupSubject reads a group as a whole. A simulated group keeps its size, so each present member also plays the
// former ones whose place it took.
func (c *Capture) groupSubject(id resource.ID, members []*host, former []resource.ID) subject {
	former = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(former))), func(gone resource.ID) bool {
		return gone == "" || slices.ContainsFunc(members, func(h *host) bool { return h.ID == gone })
	})
	unread := max(len(former)-maxFormer*len(members), 0)
	former = former[unread:]
	var probes []resource.Probe
	for _, h := range members {
		probes = append(probes, h.probes()...)
	}
	for _, gone := range former {
		probes = append(probes, resource.Probes(gone, inherited...)...)
	}
	return subject{probes, func(r readings) {
		name := "the group " + c.names.name(id.GroupName())
		for _, h := range members {
			silent := r.get(h.ID, resource.CPUUtilization).silences(longestGap)
			r.young[h.ID] = len(silent) > 0 && silent[0].from == 0
		}
		if unplaced := unread + r.inherit(members, former); unplaced > 0 {
			c.misses(name, fmt.Sprintf("the load of %d former members is left out, "+
				"since a simulated group keeps its present size", unplaced))
		}
		for _, h := range members {
			if cpu := r.get(h.ID, resource.CPUUtilization); cpu.known() && len(cpu.silences(handover)) > 0 {
				c.lacks(name, "it was smaller at times, and its present members count as idle then")
			}
			c.fillHost(h, r)
		}
	}}
}

// inherited are the metrics that pass from a former member to the one that took its place.
var inherited = []resource.Metric{
	resource.CPUUtilization, resource.CreditBalance, resource.NetworkIn, resource.NetworkOut,
}

// inherit gives each former member's datapoints to a present one that lacks them, and counts those left over.
func (r readings) inherit(members []*host, former []resource.ID) (unplaced int) {
	for _, gone := range former {
		ran := r.get(gone, resource.CPUUtilization)
		if !ran.known() {
			continue
		}
		place := slices.IndexFunc(members, func(h *host) bool {
			var both time.Duration
			for i, value := range r.get(h.ID, resource.CPUUtilization) {
				if !math.IsNaN(value + ran[i]) {
					both += period
				}
			}
			return both <= handover
		})
		if place < 0 {
			unplaced++
			continue
		}
		heir := members[place].ID
		for _, metric := range inherited {
			r.series[key{heir, metric.Name}] = r.get(heir, metric).or(r.get(gone, metric))
		}
	}
	return unplaced
}

func (c *Capture) describeTargets(ctx context.Context, hosts []*host) {
	if len(hosts) == 0 {
		return
	}
	api := elbapi.New(c.account.AWS)
	groups, err := api.InstanceGroups(ctx)
	c.failed("load balancers' targets", err)
	slices.Sort(groups)
	eachOf(ctx, c, "load balancers' targets", groups, func(arn string) error {
		targets, err := api.Members(ctx, arn)
		var out scenario.TargetGroup
		for _, h := range hosts {
			if target, in := targets[h.ID]; in {
				out.Name, out.Port = c.names.name(target.GroupName()), target.Port
				out.Drain, out.Targets = new(scenario.Duration(target.Drain())), append(out.Targets, c.names.id(h.ID))
			}
		}
		empty := []scenario.TargetGroup{{Name: out.Name, Port: out.Port, Drain: out.Drain}}
		if len(out.Targets) > 0 && c.fits("the target group "+out.Name, scenario.Scenario{TargetGroups: empty}) {
			c.out.TargetGroups = append(c.out.TargetGroups, out)
		}
		return err
	})
}
