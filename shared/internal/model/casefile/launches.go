package casefile

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// A template on unlimited credits costs nothing by itself. Each member that it launches inherits first aid, which is
// metered and taken back like any other, and the group holds only what its members' meters do not cover.

// TemplateSwitch returns a group's latest switch of its template to unlimited credits, or the zero Change. It stands
// if it has not been undone, and no later case has changed the type or the credit mode.
func (r *Record) TemplateSwitch() (change Change, stands bool) {
	stands = true
	for _, change := range slices.Backward(r.Changes) {
		before, after := change.Before, change.After
		if change.Undo || (before.Type == after.Type && before.CreditMode == after.CreditMode) {
			continue
		}
		if before.Type == after.Type && after.CreditMode == resource.Unlimited {
			return change, stands && change.RevertedAt.IsZero()
		}
		stands = stands && !change.RevertedAt.IsZero()
	}
	return Change{}, false
}

// SwitchedUSD is the worst case that a group has reserved for changes of its template's credit mode.
func (r *Record) SwitchedUSD() (total resource.USD) {
	for _, change := range r.Changes {
		if change.Before.Type == change.After.Type && change.Before.CreditMode != change.After.CreditMode {
			total += r.Reserved[change.Case]
		}
	}
	return total.Cents()
}

// MemberMeter is the meter that one member starts with, under a case that switches its template to unlimited credits.
func (c *Case) MemberMeter(launchedAt time.Time) Meter {
	members := resource.USD(max(c.Plan.Members, 1))
	worst := max(c.Plan.AddedUSD(), 0) / members
	forecast := min(max(c.Plan.BudgetedUSD(), 0)/members, worst)
	return Meter{
		Case: c.ID, ForecastUSD: forecast.Cents(), RiskUSD: (worst - forecast).Cents(),
		ChargedUntil: launchedAt, ReadAt: launchedAt,
	}
}

// WorstUSD is a month of surplus credits at a full CPU.
func (m Meter) WorstUSD() resource.USD { return m.ForecastUSD + m.RiskUSD }

// Inherit starts to meter a member that a switch of its template has launched on unlimited credits.
func (f *Fleet) Inherit(member *Record, switched Change, meter Meter, now time.Time) {
	member.Inherited = &Change{
		Case: switched.Case, At: meter.ChargedUntil, Action: settings.Unlimited,
		Before: resource.Config{Type: switched.After.Type, CreditMode: resource.Standard},
		After:  resource.Config{Type: switched.After.Type, CreditMode: resource.Unlimited},
	}
	f.Reserve(member, switched.Case, meter.WorstUSD())
	f.SetMeter(member, meter, now)
}

// CountMembers sets a group's MembersUSD and LaunchedUSD.
func (f *Fleet) CountMembers(group *Record, unheld, launched resource.USD) {
	f.updateTotal(group, func() { group.MembersUSD, group.LaunchedUSD = unheld, launched })
}

// unheldBy is a group's MembersUSD once a case has begun. A switch to unlimited credits needs its forecast and the
// worst case until the next reading, less what the members' own first aid holds. After the budget has taken one back,
// it needs the whole of that, so as not to be made and taken back in turns.
func (r *Record) unheldBy(c *Case, now time.Time) resource.USD {
	switch {
	case c.LaunchesUnlimited():
		member := c.MemberMeter(now)
		needs := (member.ForecastUSD + member.RiskUSD*Months(MeterCover)) * resource.USD(max(c.Plan.Members, 1))
		if !r.TakenBackLately(now) {
			needs = max(needs-c.MembersUSD, 0)
		}
		return (r.MembersUSD + max(c.Plan.AddedUSD()-needs, 0)).Cents()
	case c.changesLaunchType():
		return 0
	}
	return r.MembersUSD
}

// changesLaunchType is false for a change of a group's volumes or minimum, which leaves its credits as they are.
func (c *Case) changesLaunchType() bool {
	before, after := c.Plan.Before.Config, c.Plan.After.Config
	differs := before.Type != after.Type || before.CreditMode != after.CreditMode
	return differs && c.Resource.Kind() == resource.KindGroup
}
