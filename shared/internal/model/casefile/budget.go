package casefile

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// FleetBudget is the part of the fleet's record that holds the monthly budget.
type FleetBudget struct {
	// MonthlyUSD is the sum of every resource's reservations.
	MonthlyUSD resource.USD `json:"monthly_usd"`
	// EndedUSD is what first aid that has since ended cost in the month that closes at EndedUntil.
	EndedUSD   resource.USD `json:"ended_usd,omitempty"`
	EndedUntil time.Time    `json:"ended_until,omitzero"`
	// Policies has the part of those sums that counts against each policy's own budget.
	Policies map[settings.PolicyName]PolicyUse `json:"policies,omitempty"`
	// OverBudget is set by a notification from AWS Budgets. It lasts to the end of its month, or until resume.
	OverBudget *Halt `json:"over_budget,omitempty"`
	// SurplusToldAt is when people last heard that real surplus charges are over a limit.
	SurplusToldAt time.Time `json:"surplus_told_at,omitzero"`
}

// RecordBudget is one resource's part of the monthly budget.
type RecordBudget struct {
	// Funding is the resource's priority and policies, own or inherited. Only Fund writes it.
	Funding settings.Funding `json:"funding,omitzero"`
	// Reserved is the most that each case can add in a month.
	Reserved map[ID]resource.USD `json:"reserved,omitempty"`
	// Meter, if set, says how much of that worst case the budget need not hold.
	Meter *Meter `json:"meter,omitempty"`
	// Inherited is set on a member that was launched on unlimited credits by our change to its group's template.
	Inherited *Change `json:"inherited,omitempty"`
	// MembersUSD is the part of a group's worst case that it need not hold, since members are metered themselves.
	MembersUSD resource.USD `json:"members_usd,omitempty"`
	// LaunchedUSD is the worst case of the members that a group launched on unlimited and that cannot be taken back.
	LaunchedUSD resource.USD `json:"launched_usd,omitempty"`
	// TakenBackAt is when the budget last took first aid back, and TakenBackUSD what that was costing a month.
	TakenBackAt  time.Time    `json:"taken_back_at,omitzero"`
	TakenBackUSD resource.USD `json:"taken_back_usd,omitempty"`
}

// UsedUSD is all that counts against limits.monthly_usd.
func (f *Fleet) UsedUSD(now time.Time) resource.USD {
	if now.Before(f.EndedUntil) {
		return (f.MonthlyUSD + f.EndedUSD).Cents()
	}
	return f.MonthlyUSD
}

// BudgetHold returns the hold on fixes that add cost and when it ends, or nil if none is in force.
func (f *Fleet) BudgetHold(now time.Time) (*Halt, time.Time) {
	if f.OverBudget == nil || !now.Before(MonthEnd(f.OverBudget.At)) {
		return nil, time.Time{}
	}
	return f.OverBudget, MonthEnd(f.OverBudget.At)
}

// MonthEnd is the start of the next month in UTC, by which AWS bills.
func MonthEnd(t time.Time) time.Time {
	year, month, _ := t.UTC().Date()
	return time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)
}

// Reserve sets a case's share of the budget; zero releases it. Setting the same amount again changes nothing.
// A negative share offsets the same resource's fixes, earlier or later, but never another resource's.
func (f *Fleet) Reserve(record *Record, id ID, amount resource.USD) {
	f.updateTotal(record, func() {
		delete(record.Reserved, id)
		amount = amount.Cents()
		if amount != 0 {
			put(&record.Reserved, id, amount)
		} else if record.Meter != nil && record.Meter.Case == id {
			record.Meter = nil
		}
	})
}

// ReserveFor takes the budget for a change that is about to be made.
func (f *Fleet) ReserveFor(record *Record, c *Case, now time.Time) {
	switch {
	case c.GivesFirstAid():
		f.EndMeter(record, now)
		f.Reserve(record, c.ID, c.Plan.AddedUSD())
		f.SetMeter(record, record.firstMeter(c, now), now)
	case c.LaunchesUnlimited():
		f.Reserve(record, c.ID, max(c.Plan.AddedUSD(), 0))
		f.updateTotal(record, func() { record.MembersUSD = record.unheldBy(c, now) })
	case record.Meter != nil:
		f.Reserve(record, c.ID, max(record.ShareUSD(c, now), 0))
	default:
		f.Reserve(record, c.ID, max(c.Plan.AddedUSD(), 0))
	}
}

// Settle makes the resource's meter follow a change that has landed on config.
func (f *Fleet) Settle(record *Record, c *Case, config resource.Config, now time.Time) {
	if c.changesLaunchType() && !c.LaunchesUnlimited() {
		f.CountMembers(record, 0, record.LaunchedUSD)
		if c.TakesFirstAidBack() {
			record.TakenBackAt = now
		}
	}
	if record.Meter == nil || c.GivesFirstAid() {
		return
	}
	if c.TakesFirstAidBack() {
		record.TakenBackAt, record.TakenBackUSD = now, record.Meter.ForecastUSD
	}
	for _, target := range c.Plan.Targets() {
		if target.Config == config && config.CreditMode == resource.Unlimited {
			f.SetMeter(record, record.Meter.on(target), now)
			return
		}
	}
	f.EndMeter(record, now)
}

// Release returns all of a resource's reservations, once it is gone or its fixes are. Call EndMeter first.
func (f *Fleet) Release(record *Record) {
	f.updateTotal(record, func() {
		record.Reserved, record.Meter, record.Inherited = nil, nil, nil
		record.MembersUSD, record.LaunchedUSD = 0, 0
	})
}

// updateTotal keeps the fleet's total right across a change to one record.
func (f *Fleet) updateTotal(record *Record, change func()) {
	before := record.ReservedUSD()
	change()
	added := record.ReservedUSD() - before
	f.MonthlyUSD = (f.MonthlyUSD + added).Cents()
	f.charge(record, PolicyUse{MonthlyUSD: added})
}

// Revert notes that a person took a change back, and frees its share of the budget.
func (f *Fleet) Revert(record *Record, id ID, now time.Time) {
	if record.Meter != nil && record.Meter.Case == id {
		f.EndMeter(record, now)
	}
	f.Reserve(record, id, 0)
	for i := range record.Changes {
		if record.Changes[i].Case == id {
			record.Changes[i].RevertedAt = now
		}
	}
}

// Reinstate undoes Revert, for a change that AWS did not take back after all.
func (f *Fleet) Reinstate(record *Record, id ID, amount resource.USD) {
	f.Reserve(record, id, amount)
	for i := range record.Changes {
		if record.Changes[i].Case == id {
			record.Changes[i].RevertedAt = time.Time{}
		}
	}
}

// ReservedUSD is what the budget holds for the resource's fixes that are still in place.
func (r *Record) ReservedUSD() resource.USD {
	if r.Meter == nil {
		return (r.reservedWith(-r.MembersUSD) + r.LaunchedUSD).Cents()
	}
	return r.reservedWith(-r.Meter.UnheldUSD)
}

// NeedsUSD is how much an added cost raises the resource's worst case: none of what only spends its own savings.
func (r *Record) NeedsUSD(added resource.USD) resource.USD {
	return (r.reservedWith(added) - r.reservedWith(0)).Cents()
}

// LaunchesUnlimited reports whether the case only switches a group's template to unlimited credits.
func (c *Case) LaunchesUnlimited() bool {
	before, after := c.Plan.Before.Config, c.Plan.After.Config
	switches := before.Type == after.Type && before.CreditMode != after.CreditMode &&
		after.CreditMode == resource.Unlimited
	return c.Action == settings.UpdateTemplate && switches && !c.Reverses()
}

// ChangeUSD is what limits.per_change_usd has to allow of the case, which is its worst case. A template on unlimited
// credits is first aid for each member, so one member's worst case counts, or the group's forecast if that is more.
func (r *Record) ChangeUSD(c *Case) resource.USD {
	p := c.Plan
	if c.LaunchesUnlimited() && p.Members > 0 {
		return r.NeedsUSD(max(p.AddedUSD()/resource.USD(p.Members), p.BudgetedUSD()))
	}
	return r.NeedsUSD(p.AddedUSD())
}

// ShareUSD is how much more of limits.monthly_usd is used once the case has made its change.
func (r *Record) ShareUSD(c *Case, now time.Time) resource.USD {
	switch {
	case c.GivesFirstAid():
		unheld := r.firstMeter(c, now).unheld(now)
		return (r.reservedWith(c.Plan.AddedUSD()-unheld) - r.ReservedUSD()).Cents()
	case r.Meter == nil:
		return (r.reservedWith(c.Plan.AddedUSD()-r.unheldBy(c, now)) - r.reservedWith(-r.MembersUSD)).Cents()
	}
	var most resource.USD
	for _, target := range c.Plan.Targets() {
		added := target.TrueWorstUSD() - c.Plan.Before.TrueWorstUSD()
		if c.Event != nil {
			added = c.Plan.EventUSD
		}
		if target.Config.CreditMode == resource.Unlimited {
			most = max(most, r.reservedWith(added-r.Meter.on(target).unheld(now)))
		} else {
			most = max(most, r.reservedWith(added)+r.spentUSD(now))
		}
	}
	return (most - r.ReservedUSD()).Cents()
}

func (r *Record) reservedWith(total resource.USD) resource.USD {
	for _, amount := range r.Reserved {
		total += amount
	}
	return max(total.Cents(), 0)
}
