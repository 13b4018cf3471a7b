package account

import (
	"cmp"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
	"github.com/burstguard/burstguard/shared/internal/sim/metricstore"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// Bill leads from list prices to what is paid, which is List - Covered + Commitments - Discount.
type Bill struct {
	List resource.USD `json:"list_usd"`
	// Covered is the list price of what commitments covered.
	Covered resource.USD `json:"covered_usd"`
	// Commitments is what they cost, of which Unused bought nothing.
	Commitments resource.USD `json:"commitments_usd"`
	Unused      resource.USD `json:"unused_usd"`
	Discount    resource.USD `json:"discount_usd"`
}

func (b *Bill) add(s billing.Statement) {
	b.Covered += s.Covered()
	b.Commitments += s.Fees
	b.Unused += s.Unused
}

// Reserved is one of the scenario's reservations, as it was sold.
type Reserved struct {
	scenario.Reservation
	Item billing.Item
	// Hourly is the fee for one instance.
	Hourly resource.USD
	End    time.Time
}

// Reservable is a service's resource that reservations can cover.
type Reservable interface {
	// HourOfUse is one hour of it, as it is now.
	HourOfUse() billing.Use
}

// biller applies the commitments to each hour of the clock. An account with no commitments has none.
type biller struct {
	// reservations and plans have the account's own first, since those apply first.
	reservations []Reserved
	plans        []scenario.SavingsPlan

	// uses is what has run since the minute from, in the order in which it was first seen.
	uses  []billing.Use
	index map[billing.Item]int
	from  metricstore.Minute

	settled Bill
	// days has the lines of each day since the minute first, for Cost Explorer. opening is an hour of what ran then.
	days    map[time.Time][]billing.Line
	first   metricstore.Minute
	opening []billing.Use
}

func (a *Account) openBill() {
	s := a.scenario
	if len(s.Reservations)+len(s.SavingsPlans) == 0 {
		return
	}
	b := &biller{
		index: map[billing.Item]int{}, days: map[time.Time][]billing.Line{},
		from: a.minute, first: a.minute, opening: a.hourOfUse(),
	}
	for _, others := range []bool{false, true} {
		for _, r := range s.Reservations {
			if r.OtherAccount == others {
				b.reservations = append(b.reservations, a.sell(r))
			}
		}
		for _, p := range s.SavingsPlans {
			if p.OtherAccount == others {
				b.plans = append(b.plans, p)
			}
		}
	}
	a.biller = b
}

func (a *Account) sell(r scenario.Reservation) Reserved {
	var use billing.Use
	if r.ForDatabases() {
		r.Engine = a.scenario.EngineOf(r)
		use = a.serviceOf(resource.DatabaseID("any")).HourOfReserved(r)
	} else {
		use = hourOf(knownType(r.Type), cmp.Or(r.Platform, resource.Linux), r.Tenancy)
	}
	fee := billing.Plan{Discount: r.Discount()}.Rate(use)
	return Reserved{Reservation: r, Item: use.Item, Hourly: fee, End: r.Until.From(a.start.Time())}
}

// OwnReservations are those that the account can list, ended ones too.
func (a *Account) OwnReservations() []Reserved {
	if a.biller == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(a.biller.reservations), func(r Reserved) bool { return r.OtherAccount })
}

func hourOf(kind resource.InstanceType, platform resource.Platform, tenancy scenario.Tenancy) billing.Use {
	item := billing.Item{
		Type: kind.Name, Platform: billing.BilledAs(platform), Dedicated: tenancy == scenario.TenancyDedicated,
	}
	hourly := hourlyPrice(kind, platform)
	return billing.Use{Item: item, Hours: 1, Hourly: hourly, Licence: min(billing.Licence(kind, platform), hourly)}
}

// hourOfUse is an hour of each thing that is running and that a commitment could cover.
func (a *Account) hourOfUse() []billing.Use {
	var uses []billing.Use
	for _, in := range a.instances {
		if in.state == resource.Running && !in.spec.Spot && in.spec.Tenancy != scenario.TenancyHost {
			uses = append(uses, in.hour)
		}
	}
	for _, s := range a.services {
		for _, r := range s.Resources {
			if reservable, ok := r.(Reservable); ok && !r.record().Deleted() {
				uses = append(uses, reservable.HourOfUse())
			}
		}
	}
	return uses
}

// stepBill notes what ran in the minute that has just ended, and settles at the end of an hour and of the history.
func (a *Account) stepBill() {
	b := a.biller
	if b == nil {
		return
	}
	for _, use := range a.hourOfUse() {
		at, seen := b.index[use.Item]
		if !seen {
			at, use.Hours = len(b.uses), 0
			b.index[use.Item], b.uses = at, append(b.uses, use)
		}
		b.uses[at].Hours += 1.0 / 60
	}
	end := a.minute + 1
	if end%60 != 0 && end != a.start {
		return
	}
	statement := a.settle(b.uses, b.from.Time(), end.Time())
	if b.from >= a.start {
		b.settled.add(statement)
	}
	day := b.from.Time().Truncate(resource.Day)
	b.days[day] = addLines(b.days[day], statement.Lines, 1)
	b.uses, b.from = nil, end
	clear(b.index)
}

// addLines adds so many times the hours of more to the lines of the same items.
func addLines(lines, more []billing.Line, times float64) []billing.Line {
	for _, line := range more {
		at := slices.IndexFunc(lines, func(l billing.Line) bool { return l.Item == line.Item })
		if at < 0 {
			at = len(lines)
			lines = append(lines, billing.Line{Use: line.Use})
			lines[at].Hours = 0
		}
		lines[at].Hours += line.Hours * times
		lines[at].Reserved += line.Reserved * times
		lines[at].Planned += line.Planned * times
	}
	return lines
}

// settle bills what ran in at most an hour, under the commitments for as much of it as each lasted.
func (a *Account) settle(uses []billing.Use, from, until time.Time) billing.Statement {
	if a.biller == nil {
		return billing.Settle(Zone, uses, nil, nil)
	}
	hoursBefore := func(end time.Time) float64 { return min(end.Sub(from), until.Sub(from)).Hours() }
	var reservations []billing.Reservation
	for _, r := range a.biller.reservations {
		if hours := hoursBefore(r.End); hours > 0 {
			reservations = append(reservations, billing.Reservation{
				Item: r.Item, Zone: r.zone(), Hours: hours * float64(r.Instances()), Hourly: r.Hourly,
			})
		}
	}
	var plans []billing.Plan
	for _, p := range a.biller.plans {
		if hours := hoursBefore(p.Until.From(a.start.Time())); hours > 0 {
			plans = append(plans, billing.Plan{
				Family: p.Family, Commitment: p.Hourly * resource.USD(hours), Discount: p.Discount(),
			})
		}
	}
	return billing.Settle(Zone, uses, reservations, plans)
}

// zone is empty for a regional reservation.
func (r Reserved) zone() string {
	if r.Scope != scenario.ScopeZone {
		return ""
	}
	return cmp.Or(r.Zone, Zone)
}

// summarizeBill turns the summary's cost from list prices into the bill.
func (a *Account) summarizeBill(s *Summary) {
	if a.biller == nil && a.scenario.DiscountPct == 0 {
		return
	}
	var bill Bill
	if b := a.biller; b != nil {
		bill = b.settled
		bill.add(a.settle(b.uses, b.from.Time(), a.minute.Time()))
	}
	due := s.Cost - bill.Covered + bill.Commitments
	discount := due * resource.USD(a.scenario.DiscountPct/100)
	s.Bill = &Bill{
		List: rounded(s.Cost), Covered: rounded(bill.Covered), Commitments: rounded(bill.Commitments),
		Unused: rounded(bill.Unused), Discount: rounded(discount),
	}
	s.Cost = due - discount
}
