package check

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/family/quota"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// claim is what a deployment asks of one quota.
type claim struct {
	// adds is the net change, with both halves of each create-before-destroy. Freed is what deletions give back.
	adds, freed float64
	// growth is what groups would add on top at their maximum, and plannedGrowth that of the groups that change.
	growth, plannedGrowth float64
	// largest is the subject that asks for the most.
	largest *subject
	most    float64
}

// amounts is what a configuration takes of each quota, with a group at the given capacity.
func (c *checker) amounts(ctx context.Context, s *subject, p *iac.Properties, atMaximum bool) quota.Amounts {
	amounts := quota.Amounts{}
	if p == nil || p.Stopped {
		return amounts
	}
	if len(p.Group.Overrides) > 1 { // it may launch whichever type takes the most
		for _, override := range p.Group.Overrides {
			for id, amount := range c.amounts(ctx, s, withOnly(*p, override), atMaximum) {
				amounts[id] = max(amounts[id], amount)
			}
		}
		if len(amounts) == 0 && p == s.After && !atMaximum {
			c.unknown(s.Address, "its vCPUs are not counted against any quota")
		}
		return amounts
	}
	count := 1.0
	switch {
	case s.Kind == resource.KindVolume:
		amounts.AddVolumes(p.Volume, 1)
		return amounts
	case s.Kind == resource.KindGroup && atMaximum:
		count = members(p.Group, max(p.Group.Max, p.Group.Desired))
	case s.Kind == resource.KindGroup:
		count = members(p.Group, p.Group.Desired)
	case s.Kind != resource.KindInstance:
		return amounts // RDS and EFS use none of EC2's
	}
	t := s.market.hardware(typeOf(p))
	if t.VCPUs == 0 && typeOf(p) != "" {
		t, _ = c.Account.EC2.Type(ctx, typeOf(p)) // a failure leaves it unknown, which is reported below
	}
	amounts.AddInstances(t, count, p.Spot)
	if (t.VCPUs == 0 || len(amounts) == 0) && p == s.After && !atMaximum {
		c.unknown(s.Address, "its vCPUs are not counted against any quota")
	}
	for _, v := range p.Group.Volumes {
		amounts.AddVolumes(v.Volume, count)
	}
	return amounts
}

func (c *checker) claims(ctx context.Context) map[resource.ID]*claim {
	claims := map[resource.ID]*claim{}
	for _, s := range c.subjects {
		if !c.inAccount(s) || (s.Action == iac.Keep && s.Kind != resource.KindGroup) {
			continue
		}
		before, after := c.amounts(ctx, s, s.Before, false), c.amounts(ctx, s, s.After, false)
		atMaximum := c.amounts(ctx, s, s.After, true)
		touched := maps.Clone(before)
		maps.Copy(touched, atMaximum)
		for id := range touched {
			if claims[id] == nil {
				claims[id] = &claim{}
			}
			cl, adds, growth := claims[id], after[id]-before[id], atMaximum[id]-after[id]
			if s.Action == iac.CreateAndDelete {
				adds = after[id]
			}
			cl.adds, cl.freed, cl.growth = cl.adds+adds, cl.freed+max(-adds, 0), cl.growth+growth
			if s.Action != iac.Keep {
				cl.plannedGrowth += growth
			}
			if adds+growth > cl.most {
				cl.largest, cl.most = s, adds+growth
			}
		}
	}
	maps.DeleteFunc(claims, func(_ resource.ID, cl *claim) bool { return cl.largest == nil })
	return claims
}

// checkQuotas is the rule quota.
func (c *checker) checkQuotas(ctx context.Context) {
	claims := c.claims(ctx)
	for _, standing := range c.Account.Quotas.Read(ctx, slices.Sorted(maps.Keys(claims)), nil) {
		cl := claims[standing.ID]
		if standing.Err != nil {
			c.unknown(cl.largest.Address, "%s was not read: %s", standing.ID, awserr.Cause(standing.Err))
			continue
		}
		room := standing.Value - standing.Now
		severity, needs, when := Error, cl.adds, "the deployment needs"
		switch {
		case cl.adds > 0 && cl.adds > room:
		case cl.growth > 0 && cl.adds+cl.growth > room:
			needs, when = cl.adds+cl.growth, "with its groups at their maximum, the deployment needs"
			if cl.plannedGrowth == 0 {
				severity = Warning
			}
		case cl.adds+cl.freed > max(room, 0):
			severity, needs, when = Warning, cl.adds+cl.freed, "if it creates before it deletes, the deployment needs"
		case cl.adds > 0 && standing.Peak+cl.adds > standing.Value:
			severity, room, when = Warning, standing.Value-standing.Peak, "beside the recent peak, the deployment needs"
		default:
			continue
		}
		reason := fmt.Sprintf("%s %s more %s, and the quota of %s has room for %s", when, resource.Amount(needs),
			standing.Unit(), resource.Amount(standing.Value), resource.Amount(max(room, 0)))
		if cl.largest.Action == iac.CreateAndDelete {
			reason += "; a replacement that creates first needs room for both"
		}
		service, code := standing.ID.Quota()
		request := standing.Fit(max(needs, cl.adds+cl.growth), c.Settings.Quotas).Request
		c.add(cl.largest, Finding{
			Rule: Quota, Severity: severity, topic: code, Reason: reason,
			Fix: fmt.Sprintf("ask for more first, which is free: aws service-quotas request-service-quota-increase "+
				"--service-code %s --quota-code %s --desired-value %s", service, code, resource.Amount(request)),
		})
	}
}
