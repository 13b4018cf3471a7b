package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// findDeployed gives the resources of a template their ids, by the tags that CloudFormation sets.
func (c *checker) findDeployed(ctx context.Context) {
	if !c.Template || len(c.subjects) == 0 {
		return
	}
	if c.TemplateStack == "" && c.subjects[0].Stack == "" {
		c.unknown(Whole, "without --template-stack, all that the template adds is counted as new, and has no history")
		return
	}
	byLogicalID := map[string][]*subject{}
	for _, s := range c.subjects {
		byLogicalID[logicalID(s)] = append(byLogicalID[logicalID(s)], s)
	}
	declaring := func(id resource.ID, tags resource.Tags) []*subject {
		other := func(s *subject) bool { return s.Kind != id.Kind() || !c.declares(s, tags) }
		return slices.DeleteFunc(slices.Clone(byLogicalID[tags[logicalIDTag]]), other)
	}
	for _, family := range c.Account.Families {
		observations, err := family.List(ctx)
		if err != nil {
			c.unknown(Whole, "the stack's resources were not all read: %s", awserr.Cause(err))
		}
		for _, o := range observations {
			for _, id := range o.Resources() {
				for _, s := range declaring(id, o.Tags(id)) {
					s.deployedAs(id, o.Config(id))
					s.findMappedVolumes(o)
				}
			}
		}
	}
	if !slices.ContainsFunc(c.subjects, func(s *subject) bool { return s.Kind == resource.KindGroup }) {
		return
	}
	groups, err := c.Account.ASG.Groups(ctx)
	if err != nil {
		c.unknown(Whole, "the stack's groups were not read: %s", awserr.Cause(err))
	}
	for _, group := range groups {
		for _, s := range declaring(group.ID, group.Tags) {
			c.deployedAsGroup(ctx, s, group)
		}
	}
}

func (s *subject) deployedAs(id resource.ID, config resource.Config) {
	s.ID = id
	if s.Before != nil || s.After == nil {
		return
	}
	before := *s.After
	before.Config, before.Device = config, s.After.Device
	if before.CreditMode == "" && before.Type == s.After.Type {
		before.CreditMode = s.After.CreditMode // a listing does not have it
	}
	s.Before, s.Action = &before, iac.Update
	if before.Config == s.After.Config {
		s.Action = iac.Keep
	}
}

// findMappedVolumes finds by their devices the volumes of an instance's mappings, which have no tags of the stack.
func (s *subject) findMappedVolumes(o diagnose.Observation) {
	for _, mapped := range s.attached {
		for _, live := range o.Volumes {
			if !mapped.isMapped() || live.Device != mapped.After.Device {
				continue
			}
			spec := &mapped.After.Volume
			if spec.Type == "" { // it is the AMI's
				spec.Type, spec.IOPS, spec.Throughput = live.Spec.Type, live.Spec.IOPS, live.Spec.Throughput
			}
			spec.Size = cmp.Or(spec.Size, live.Spec.Size)
			mapped.deployedAs(live.ID, live.Config())
		}
	}
}

func (c *checker) deployedAsGroup(ctx context.Context, s *subject, group resource.Group) {
	s.ID = group.ID
	if s.Before != nil || s.After == nil {
		return
	}
	launched := group.Template
	if launched.ID != "" {
		var err error
		if launched, err = c.Account.ASG.Template(ctx, launched); err != nil {
			c.unknown(s.Address, "its launch template was not read: %s", awserr.Cause(err))
		}
	}
	before := *s.After
	if launched.Type == "" && len(group.Members) > 0 {
		launched.Type = group.Members[0].Type
	}
	// The overrides of a mixed group are not read, and are taken to stay.
	if !group.Mixed || len(before.Group.Overrides) == 0 {
		before.Type, before.Group.Overrides = launched.Type, nil
	}
	if launched.CreditMode != "" || before.Type != s.After.Type {
		before.CreditMode = launched.CreditMode
	}
	before.Group.Volumes = slices.Clone(before.Group.Volumes)
	for i, volume := range before.Group.Volumes {
		if live := launched.Volumes[volume.Device]; settled(live) {
			before.Group.Volumes[i].Volume = live
		}
	}
	before.Group.Min, before.Group.Max = group.Min, group.Max
	// A group that has scaled out within its new bounds is no saving.
	if group.Desired < before.Group.Desired || group.Desired > s.After.Group.Max {
		before.Group.Desired = group.Desired
	}
	s.Before, s.Action = &before, iac.Update
	was, will := before.Group, s.After.Group
	if !s.changes() && was.Desired == will.Desired && was.Max == will.Max && slices.Equal(was.Volumes, will.Volumes) {
		s.Action = iac.Keep
	}
}
