package scan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	steadyDays = 30
	// minCommitment is the least monthly cost of one family that is worth a year's promise.
	minCommitment resource.USD = 100
)

// familySpend is what an EC2 Instance Savings Plan covers, in any size.
type familySpend struct {
	instances int
	cost      resource.USD
	reserved  resource.USD
	// uses would stop them all, and like is one of them.
	uses []commitment.Use
	like resource.Instance
}

func onDemand(in resource.Instance) bool { return in.Lifecycle == "" && in.Tenancy != "host" }

// listPrice is for a month, and zero if it is not known.
func (s *scanner) listPrice(ctx context.Context, name resource.TypeName, platform resource.Platform) resource.USD {
	hourly, _ := s.Prices(ctx, platform).Hourly(name)
	return hourly * resource.HoursPerMonth
}

// commitments finds the families with a steady On-Demand cost that commitments do not cover.
func (s *scanner) commitments(ctx context.Context, groups []group) {
	families := map[string]*familySpend{}
	for _, instance := range s.steady(groups) {
		name := instance.Type.Family()
		families[name] = cmp.Or(families[name], &familySpend{})
		families[name].instances++
		usage, _ := commitment.UsageOf(instance)
		families[name].uses = append(families[name].uses, commitment.Use{Usage: usage, Count: -1})
		families[name].like = instance
		families[name].cost += s.listPrice(ctx, instance.Type, instance.Platform)
	}
	maps.DeleteFunc(families, func(_ string, f *familySpend) bool { return f.cost < minCommitment })
	if len(families) == 0 {
		return
	}
	reservations, err := s.Survey.Reserved(ctx)
	if err != nil {
		s.report.unread("whether steady load is reserved", err)
		return
	}
	for _, r := range reservations {
		if f := families[r.Type.Family()]; f != nil {
			f.reserved += s.listPrice(ctx, r.Type, r.Platform) * resource.USD(r.Count)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		f := families[name]
		covered := f.reserved
		if prices, err := s.EC2.PricesOf(ctx, f.like, nil); err == nil {
			covered = max(covered, -prices.Cover.CoveredTogether(f.uses...)*resource.HoursPerMonth)
		}
		if uncovered := (f.cost - covered).Cents(); uncovered >= minCommitment {
			s.report.add(Finding{
				Resource: resource.ID("family/" + name), Kind: Advice, Topic: Commitment, CostUSD: uncovered,
				Reason: fmt.Sprintf("%s a month of %s has run On-Demand for %d days, "+
					"beyond what this account has reserved (steady instances: %d)",
					uncovered, name, steadyDays, f.instances),
				Next: "price a Savings Plan in Cost Explorer, " +
					"which also sees the shared commitments that scan does not",
			})
		}
	}
}

// steady lists the On-Demand instances that have run throughout, and of a group as many as its minimum, since its
// members come and go. It leaves out those that a finding would change or remove.
func (s *scanner) steady(groups []group) []resource.Instance {
	since := s.Now().Add(-steadyDays * resource.Day)
	changing := map[resource.ID]bool{}
	for _, f := range s.report.Findings {
		changing[f.Resource] = true
	}
	oldestFirst := slices.SortedStableFunc(slices.Values(s.instances), func(a, b resource.Instance) int {
		return a.StartedAt.Compare(b.StartedAt)
	})
	floor := map[resource.ID]int{}
	for _, g := range groups {
		if !g.Weighted && !g.CreatedAt.After(since) {
			floor[g.ID] = g.Min
		}
	}
	var steady []resource.Instance
	for _, instance := range oldestFirst {
		floor[instance.Group()]--
		ranThroughout := !instance.StartedAt.After(since)
		withinMinimum := floor[instance.Group()] >= 0
		if onDemand(instance) && !changing[instance.ID] && (ranThroughout || withinMinimum) {
			steady = append(steady, instance)
		}
	}
	return steady
}
