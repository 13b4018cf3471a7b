package asgchange

import (
	"errors"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family/asg"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// ReadFacts implements runner.Changer.
func (r *run) ReadFacts(facts *guard.Facts) error {
	group, err := r.ASG.Group(r.Ctx, r.Case.Resource)
	if err != nil {
		return err
	}
	own := &asg.Facts{Group: group}
	facts.Tags, facts.Config, facts.Resource = group.Tags, group.Config(r.Case.Plan.Before.Config.Device), own
	if r.Case.Operation() == casefile.SetMinimum {
		facts.Config = group.SizeConfig()
		return nil
	}
	if r.Case.LaunchesUnlimited() && r.Case.Progress.BegunAt.IsZero() {
		if r.Case.MembersUSD, err = r.heldByMembers(group); err != nil {
			return err
		}
	}
	own.TemplateARN = r.Stack.ARN("ec2", "launch-template/"+group.Template.ID)
	if own.Followers, err = r.ASG.Followers(r.Ctx, group); err != nil {
		return err
	}
	if facts.Health, err = r.ReadHealth(group.Tags); err != nil {
		return err
	}
	// Prefer a member of the template's present type to one left over from an older version.
	current := slices.DeleteFunc(slices.Clone(group.Members), func(m resource.Member) bool {
		return m.Type != group.Template.Type
	})
	for _, member := range slices.Concat(current, group.Members) {
		instance, spec, err := r.EC2.Instance(r.Ctx, member.ID)
		if errors.Is(err, observe.ErrGone) {
			continue
		}
		if err != nil {
			return err
		}
		if r.NeedsPricing() {
			like := instance
			like.Type = r.Case.Plan.Before.Config.Type
			group.Desired = max(r.Case.Plan.Members, 1) // the plan's prices are for that many
			prices, err := r.EC2.PricesOfGroup(r.Ctx, group, like, facts.Fleet)
			if err != nil {
				return err
			}
			facts.Pricing = facts.PricingOf(prices)
		}
		own.Member = &ec2.InstanceFacts{Instance: instance}
		return r.EC2.ReadTypes(r.Ctx, own.Member, spec, r.Case.Plan, group.Zones...)
	}
	return nil
}

// heldByMembers is the part of a switch to unlimited credits that the members' own first aid has in the budget already.
func (r *run) heldByMembers(group resource.Group) (resource.USD, error) {
	var held resource.USD
	for _, member := range group.Members {
		record, err := r.Ledger.Record(r.Ctx, member.ID)
		if err != nil {
			return 0, err
		}
		if record.Meter != nil {
			held += record.ReservedUSD()
		}
	}
	return min(held, max(r.Case.Plan.AddedUSD(), 0)).Cents(), nil
}
