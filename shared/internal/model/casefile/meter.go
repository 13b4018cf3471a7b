package casefile

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// MeterCover is how far ahead the worst case is held: to the next daily look, and the time to act on it.
	MeterCover = resource.Day + 2*time.Hour
	// TakenBackSpan is how long first aid that was taken back is priced at the demand that it showed.
	TakenBackSpan = 14 * resource.Day
)

// Meter follows what first aid, burstguard's switch of an instance to unlimited credits, really costs. The budget
// holds a month at the forecast, or this month's cost so far and the forecast for the rest if that is more. On top it
// holds the worst case from the last reading until the next.
type Meter struct {
	// Case is the one that gave the first aid.
	Case ID `json:"case"`
	// ForecastUSD is a month of surplus credits at the present load, and RiskUSD what a full CPU would add to that.
	ForecastUSD resource.USD `json:"forecast_usd"`
	RiskUSD     resource.USD `json:"risk_usd"`
	// ChargedUSD is what AWS charged from the start of ReadAt's month until ChargedUntil.
	ChargedUSD   resource.USD `json:"charged_usd,omitempty"`
	ChargedUntil time.Time    `json:"charged_until"`
	// OwedUSD is borrowed and not yet charged. Idle time repays it, and a stop or a switch to standard bills it.
	OwedUSD resource.USD `json:"owed_usd,omitempty"`
	ReadAt  time.Time    `json:"read_at"`
	// UnheldUSD is the part of the worst case that the budget does not hold. Only SetMeter writes it.
	UnheldUSD resource.USD `json:"unheld_usd"`
}

// GivesFirstAid reports whether the case switches an instance to unlimited credits as a fix.
func (c *Case) GivesFirstAid() bool {
	return c.Action == settings.Unlimited && c.Plan.After.Config.CreditMode == resource.Unlimited && !c.Reverses()
}

// TakesFirstAidBack reports whether the case returns an instance or a template to standard credits for the budget.
func (c *Case) TakesFirstAidBack() bool {
	return (c.Action == settings.Unlimited || c.Action == settings.UpdateTemplate) && c.Origin == FromBudget
}

// FirstAid returns the change that took an instance off standard credits, if it is on unlimited by our doing.
// A pre-warm is not first aid while it lasts: the budget holds its event.
func (r *Record) FirstAid(now resource.Config) (aid Change, found bool) {
	if r.Inherited != nil {
		whole := Record{Open: r.Open, Changes: append([]Change{*r.Inherited}, r.Changes...)}
		return whole.FirstAid(now)
	}
	original, _, raised := r.Raised(now)
	if !raised || original.CreditMode != resource.Standard || now.CreditMode != resource.Unlimited {
		return aid, false
	}
	for _, change := range r.Changes {
		lifts := change.Before.CreditMode != resource.Unlimited && change.After.CreditMode == resource.Unlimited
		if lifts && !change.Undo && change.RevertedAt.IsZero() {
			aid, found = change, true
		}
	}
	return aid, found && r.Open[settings.PreWarm] != aid.Case
}

// SetMeter stores a reading, and has the budget hold what follows from it until MeterCover from now.
func (f *Fleet) SetMeter(record *Record, meter Meter, now time.Time) {
	meter.UnheldUSD = meter.unheld(now)
	f.updateTotal(record, func() { record.Meter = &meter })
}

// EndMeter stops metering. What the first aid has cost counts against the budget until the month ends.
func (f *Fleet) EndMeter(record *Record, now time.Time) {
	if record.Meter == nil {
		return
	}
	if !now.Before(f.EndedUntil) {
		f.startMonth(now)
	}
	spent := record.spentUSD(now)
	f.EndedUSD = (f.EndedUSD + spent).Cents()
	f.charge(record, PolicyUse{EndedUSD: spent})
	f.updateTotal(record, func() { record.Meter = nil })
}

// FreesUSD is how much of the budget it would free to take a metered resource's first aid back.
func (r *Record) FreesUSD(now time.Time) resource.USD {
	worst := r.Meter.ForecastUSD + r.Meter.RiskUSD
	return (r.ReservedUSD() - r.reservedWith(-worst) - r.spentUSD(now)).Cents()
}

// spentUSD is what metered first aid has cost this month, beyond what the resource's own savings pay for.
func (r *Record) spentUSD(now time.Time) resource.USD {
	return min(r.Meter.spent(now), r.ReservedUSD())
}

// TakenBackLately reports whether the budget took first aid back within TakenBackSpan.
func (r *Record) TakenBackLately(now time.Time) bool { return now.Sub(r.TakenBackAt) < TakenBackSpan }

// firstMeter is the meter that first aid starts with, before there is anything to read.
func (r *Record) firstMeter(c *Case, now time.Time) Meter {
	worst, forecast := c.Plan.AddedUSD(), c.Plan.BudgetedUSD()
	if r.TakenBackLately(now) {
		forecast = max(forecast, r.TakenBackUSD)
	}
	forecast = min(max(forecast, 0), worst).Cents()
	return Meter{Case: c.ID, ForecastUSD: forecast, RiskUSD: (worst - forecast).Cents(), ChargedUntil: now, ReadAt: now}
}

// Stopped is the reading of an instance that stays off: the stop billed what it owed, and it spends nothing more.
func (m Meter) Stopped(now time.Time) Meter {
	worst := m.ForecastUSD + m.RiskUSD
	return Meter{Case: m.Case, RiskUSD: worst, ChargedUSD: m.spent(now), ChargedUntil: now, ReadAt: now}
}

// on carries the meter over to another burstable type.
func (m Meter) on(target Option) Meter {
	m.RiskUSD = target.Discounted(target.WorstCaseUSD - target.MonthlyUSD).Cents()
	return m
}

// spent is this month's cost so far, with the time since the reading at the forecast.
func (m Meter) spent(now time.Time) resource.USD {
	if start := MonthStart(now); m.ReadAt.Before(start) {
		return m.OwedUSD + m.ForecastUSD*Months(now.Sub(start))
	}
	return m.ChargedUSD + m.OwedUSD + m.ForecastUSD*Months(now.Sub(m.ReadAt))
}

func (m Meter) unheld(now time.Time) resource.USD {
	thisMonth := m.spent(now) + m.ForecastUSD*Months(MonthEnd(now).Sub(now))
	unread := min(Months(now.Add(MeterCover).Sub(m.ReadAt)), 1)
	return (m.RiskUSD*(1-unread) - max(thisMonth-m.ForecastUSD, 0)).Cents()
}

// Months is the factor that turns a monthly cost into the cost of a span.
func Months(span time.Duration) resource.USD {
	return resource.USD(span.Hours() / resource.HoursPerMonth)
}

// MonthStart is the start of the month in UTC, by which AWS bills.
func MonthStart(t time.Time) time.Time { return MonthEnd(t).AddDate(0, -1, 0) }
