package casefile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Relief is what stands between an option's list price and its true one. It is zero without commitments or a discount.
type Relief struct {
	// CoveredUSD is the part of the monthly list price that commitments pay, which is paid anyway.
	CoveredUSD resource.USD `json:"covered_usd,omitempty"`
	// DiscountPct comes off the rest.
	DiscountPct float64 `json:"discount_pct,omitempty"`
	// StrandedUSD is the most that the type left behind may go on costing a month, where cover is not known.
	StrandedUSD resource.USD `json:"stranded_usd,omitempty"`
	// EndingUSD is the most that a move to it costs more a month once the commitments that end soon have ended.
	// EndingMeanUSD is that rise spread over the time before and after.
	EndingUSD     resource.USD `json:"ending_usd,omitempty"`
	EndingMeanUSD resource.USD `json:"ending_mean_usd,omitempty"`
}

// ReliefUnder is what known commitments do to a month of a type, for a number of instances.
func ReliefUnder(q *commitment.Quote, name resource.TypeName, instances int, discountPct float64) Relief {
	month, rise := resource.HoursPerMonth*resource.USD(instances), q.Rise(name)
	return Relief{
		CoveredUSD: (q.Covered(name) * month).Cents(), DiscountPct: discountPct,
		EndingUSD: (rise.Most * month).Cents(), EndingMeanUSD: (rise.Mean * month).Cents(),
	}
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

// WeighedUSD is the price by which types are compared: TrueUSD, averaged over the ends of commitments.
func (o Option) WeighedUSD() resource.USD { return o.TrueUSD() + o.Discounted(o.EndingMeanUSD) }

// TrueWorstUSD is the most that the option can add to the monthly bill.
func (o Option) TrueWorstUSD() resource.USD {
	return o.Discounted(o.WorstCaseUSD - o.CoveredUSD + o.StrandedUSD + o.EndingUSD)
}

// Times is the option for a number of instances.
func (o Option) Times(n resource.USD) Option {
	o.MonthlyUSD, o.WorstCaseUSD = o.MonthlyUSD*n, o.WorstCaseUSD*n
	o.CoveredUSD, o.StrandedUSD = o.CoveredUSD*n, o.StrandedUSD*n
	o.EndingUSD, o.EndingMeanUSD = o.EndingUSD*n, o.EndingMeanUSD*n
	o.BudgetOffsetUSD *= n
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
		uncovered := after.TrueUSD() - before.TrueUSD()
		return fmt.Sprintf("%s if nothing covers the present type, or %s if it is committed",
			WordChange(uncovered), WordChange(max(uncovered+after.Discounted(after.StrandedUSD), 0)))
	case list == actual:
		return WordChange(list)
	case list == 0:
		return WordChange(actual) + " (no change at list prices)"
	}
	return fmt.Sprintf("%s (%s at list prices)", WordChange(actual), strings.TrimSuffix(WordChange(list), " a month"))
}

// PriceChange words what the plan does to the bill. A price that rests on a load comes with that, and the worst case.
func (p Plan) PriceChange() string {
	change := PriceChange(p.Before, p.After)
	if p.Assumes == "" {
		return change
	}
	return fmt.Sprintf("%s %s and at most %s", change, p.Assumes, p.AddedUSD())
}

// BudgetedUSD is the forecast that the budget starts from, of what the plan adds to a month.
func (p Plan) BudgetedUSD() resource.USD {
	return p.After.TrueUSD() + p.After.Discounted(p.After.BudgetOffsetUSD) - p.Before.TrueUSD()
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
		o.Relief = ReliefUnder(q, o.BilledType(), max(p.Members, 1), o.DiscountPct)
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

// Price words the option's monthly price.
func (o Option) Price() string { return o.TrueUSD().BesideList(o.MonthlyUSD) }
