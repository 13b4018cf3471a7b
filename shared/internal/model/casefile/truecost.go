package casefile

import (
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Relief is what stands between an option's list price and its true one. It is zero without commitments or a discount.
type Relief struct {
	// CoveredUSD is the part of the monthly list price that commitments pay, which is paid anyway.
	CoveredUSD resource.USD `json:"covered_usd,omitempty"`
	// DiscountPct comes off the rest.
	DiscountPct float64 `json:"discount_pct,omitempty"`
	// StrandedUSD is the most that the type left behind may go on costing a month, where cover is not known.
	StrandedUSD resource.USD `json:"stranded_usd,omitempty"`
}

// Discounted is an amount after the discount.
func (r Relief) Discounted(list resource.USD) resource.USD {
	if r.DiscountPct == 0 {
		return list
	}
	return list * resource.USD(1-r.DiscountPct/100)
}

// TrueUSD is what the option adds to the monthly bill under the replayed load.
func (o Option) TrueUSD() resource.USD { return o.Discounted(o.MonthlyUSD - o.CoveredUSD) }

// TrueWorstUSD is the most that the option can add to the monthly bill.
func (o Option) TrueWorstUSD() resource.USD {
	return o.Discounted(o.WorstCaseUSD - o.CoveredUSD + o.StrandedUSD)
}

// Times is the option for a number of instances.
func (o Option) Times(n resource.USD) Option {
	o.MonthlyUSD, o.WorstCaseUSD = o.MonthlyUSD*n, o.WorstCaseUSD*n
	o.CoveredUSD, o.StrandedUSD = o.CoveredUSD*n, o.StrandedUSD*n
	return o
}

// TrueChangeUSD is what going from one option to another adds to the monthly bill. Where cover is not known it is never
// a saving.
func TrueChangeUSD(before, after Option) resource.USD {
	change := after.TrueUSD() - before.TrueUSD()
	if after.StrandedUSD > 0 {
		return max(change, 0)
	}
	return change
}

// Cover is what a plan that changes a type, or stops an instance, knows of commitments.
type Cover struct {
	// From is what the resource is billed as before the change, if the change can claim a commitment.
	From []commitment.Use `json:"from,omitempty"`
	// Unknown says why it is not known what commitments cover.
	Unknown string `json:"unknown,omitempty"`
	// EndsAt is when a commitment ends that the price rests on. From then the change adds LaterUSD a month.
	EndsAt   time.Time    `json:"ends_at,omitzero"`
	LaterUSD resource.USD `json:"later_usd,omitempty"`
}

// Note words what a person should know of the cover, or is empty.
func (c *Cover) Note() string {
	switch {
	case c == nil:
		return ""
	case c.Unknown != "":
		return "it is not known what reservations and Savings Plans cover, so no saving is claimed: " + c.Unknown
	case c.EndsAt.IsZero():
		return ""
	}
	return fmt.Sprintf("a commitment ends on %s, and from then this comes to %s",
		c.EndsAt.UTC().Format(time.DateOnly), WordChange(c.LaterUSD))
}

// WordChange words a change in the monthly bill.
func WordChange(change resource.USD) string {
	switch change = change.Cents(); {
	case change < 0:
		return fmt.Sprintf("saving %s a month", -change)
	case change > 0:
		return fmt.Sprintf("adding %s a month", change)
	}
	return "at the same price"
}

// PriceChange words what going from one option to another does to the bill, with the list price if that differs.
func PriceChange(before, after Option) string {
	list, actual := (after.MonthlyUSD - before.MonthlyUSD).Cents(), TrueChangeUSD(before, after).Cents()
	switch {
	case after.StrandedUSD > 0:
		worst := after.TrueUSD() + after.Discounted(after.StrandedUSD) - before.TrueUSD()
		return fmt.Sprintf("%s if the present type is committed (%s at list prices)",
			WordChange(max(worst, 0)), signed(list))
	case list != actual:
		return fmt.Sprintf("%s (%s at list prices)", WordChange(actual), signed(list))
	}
	return WordChange(list)
}

func signed(amount resource.USD) string {
	if amount > 0 {
		return "+" + amount.String()
	}
	return amount.String()
}

// BilledType is the instance type or database class that the option pays for, or empty.
func (o Option) BilledType() resource.TypeName {
	switch {
	case o.Config.Stopped:
		return ""
	case o.Config.Database.Class != "":
		return resource.TypeName(o.Config.Database.Class)
	}
	return o.Config.Type
}

// Reprice sets what commitments do to each of the plan's options, and notes what that rests on. List is the present
// type's hourly list price.
func (p *Plan) Reprice(q *commitment.Quote, list resource.USD) {
	members := resource.USD(max(p.Members, 1))
	month := resource.HoursPerMonth * members
	from := p.Before.BilledType()
	reprice := func(o *Option) {
		o.CoveredUSD, o.StrandedUSD = (q.Covered(o.BilledType()) * month).Cents(), 0
		if q != nil && q.Unknown != "" && o.BilledType() != from {
			o.StrandedUSD = (list * month).Cents()
		}
	}
	p.Fallbacks, p.Others = slices.Clone(p.Fallbacks), slices.Clone(p.Others)
	reprice(&p.Before)
	reprice(&p.After)
	for _, options := range [][]Option{p.Fallbacks, p.Others} {
		for i := range options {
			reprice(&options[i])
		}
	}
	p.Disclose(q)
}

// Disclose notes what the prices of a plan that changes a type rest on.
func (p *Plan) Disclose(q *commitment.Quote) {
	if stale := p.Cover.Note(); stale != "" {
		p.Notes = slices.DeleteFunc(slices.Clone(p.Notes), func(note string) bool { return note == stale })
	}
	p.Cover = nil
	if q == nil || !p.Retypes() {
		return
	}
	p.Cover = &Cover{Unknown: q.Unknown}
	if q.Unknown == "" {
		p.Cover.From = q.From()
	}
	if end, covered := q.NextEnd(p.After.BilledType()); !end.IsZero() {
		covered *= resource.HoursPerMonth * resource.USD(max(p.Members, 1))
		p.Cover.EndsAt = end
		p.Cover.LaterUSD = p.Before.Discounted(p.After.MonthlyUSD - p.Before.MonthlyUSD - covered).Cents()
	}
	if note := p.Cover.Note(); note != "" {
		p.Notes = append(p.Notes, note)
	}
}

// Retypes reports whether the plan changes the type or class that is paid for, or stops paying for it.
func (p Plan) Retypes() bool {
	return p.After.Config != (resource.Config{}) && p.Before.BilledType() != p.After.BilledType()
}

// ForMoneyAlone reports whether the case has no purpose but to save.
func (c *Case) ForMoneyAlone() bool {
	return !c.Reverses() && !c.Ordered && (c.Action.Lowers() || c.Finding.Status == Costly)
}

// PlannedMove is an open case's claim on the commitments that its change would use or free.
type PlannedMove struct {
	Case     ID          `json:"case"`
	Resource resource.ID `json:"resource"`
	commitment.Move
	// Begun means that the change is being made, so the resource may be seen as either type, or stopped.
	Begun bool `json:"begun,omitempty"`
}

// mostMoves keeps the fleet's record small. A case beyond it has no claim until it begins, and is checked all the same.
const mostMoves = 200

// FleetMoves is the part of the fleet's record that keeps two cases from counting on the same commitment.
type FleetMoves struct {
	// Moves are in the order in which their cases opened.
	Moves []PlannedMove `json:"moves,omitempty"`
	// MovesMade counts the beginnings and ends of moves. A count of what runs is out of date once it has changed.
	MovesMade int `json:"moves_made,omitempty"`
}

// Claims reports whether the case's price rests on commitments that another case could take.
func (c *Case) Claims() bool { return c.Plan.Cover != nil && len(c.Plan.Cover.From) > 0 }

// PlanMove notes the move of a case that has opened.
func (f *FleetMoves) PlanMove(c *Case) {
	if c.Claims() && len(f.Moves) < mostMoves {
		f.Moves = append(f.Moves, moveOf(c))
	}
}

func moveOf(c *Case) PlannedMove {
	move := commitment.Move{From: c.Plan.Cover.From, To: c.Plan.After.BilledType()}
	return PlannedMove{Case: c.ID, Resource: c.Resource, Move: move}
}

func (f *FleetMoves) beginMove(c *Case) {
	if !c.Claims() {
		return
	}
	f.DropMove(c)
	move := moveOf(c)
	move.Begun = true
	f.Moves = append(f.Moves, move)
	f.MovesMade++
}

// endMove follows a change that has landed or been given up.
func (f *FleetMoves) endMove(c *Case) {
	if slices.ContainsFunc(f.Moves, func(m PlannedMove) bool { return m.Case == c.ID && m.Begun }) {
		f.DropMove(c)
		f.MovesMade++
		// A group's members change only as they are replaced, so its claim stands while the case is open.
		if c.Operation() == settings.UpdateTemplate && !c.Progress.LandedAt.IsZero() {
			f.Moves = slices.Insert(f.Moves, 0, moveOf(c))
		}
	}
}

// DropMove gives up a case's claim.
func (f *FleetMoves) DropMove(c *Case) {
	f.Moves = slices.DeleteFunc(f.Moves, func(m PlannedMove) bool { return m.Case == c.ID })
}

// MovesAhead is what is started and stopped by the moves that have not begun and go before a resource's own, or by all
// of them if it has none.
func (f *FleetMoves) MovesAhead(id resource.ID) []commitment.Use {
	var ahead []commitment.Use
	for _, m := range f.Moves {
		if m.Resource == id {
			break
		}
		if !m.Begun {
			ahead = append(ahead, m.Uses()...)
		}
	}
	return ahead
}
