package guard

import (
	"cmp"
	"slices"
	"sync"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// BudgetRule names the guard that holds limits.monthly_usd, limits.per_change_usd and each policy's monthly_usd.
const BudgetRule casefile.Rule = "budget"

func budget(f Facts) casefile.Verdict {
	switch {
	case f.Begun():
		return Pass
	case f.Case.TakesFirstAidBack() && f.Case.Action == settings.UpdateTemplate:
		return Pass // the budget fits again once its members have gone back, and new ones would undo that
	case f.Case.TakesFirstAidBack():
		return stillShort(f)
	}
	return f.lapseIfNextBest(f.CheckCost())
}

// lapseIfNextBest spares people a second refusal: the fix that it stands in for has had one, and waits for room.
func (f Facts) lapseIfNextBest(verdict casefile.Verdict) casefile.Verdict {
	if verdict.Ruling == casefile.Refuse && f.Case.Plan.NextBest {
		verdict.Ruling = casefile.Lapse
	}
	return verdict
}

// CheckRequest refuses to ask for an approval that could not be paid for together with those that go before it.
func (f Facts) CheckRequest(request casefile.Claim) casefile.Verdict {
	ahead := f.Fleet.Claims.Before(request, f.Now)
	b, short := ahead.Short(request, f.budgets())
	if !short {
		return casefile.Verdict{Rule: BudgetRule, Ruling: casefile.Pass}
	}
	verdict := Refuse("it needs %s a month, and fixes that wait their turn or an approval need %s of the %s "+
		"that is left of %s; raise the limit or reject one", request.Request.USD, ahead.USD(b), b.LeftUSD(), b)
	verdict.Rule = BudgetRule
	return f.lapseIfNextBest(verdict)
}

// CheckCost refuses a change that one of the resource's budgets has no room for.
func (f Facts) CheckCost() casefile.Verdict {
	if refusal := f.costRefusal(f.budgets); refusal != nil {
		return refusal()
	}
	return Pass
}

// Affords returns whether CheckCost would pass, for many cases on the same facts.
func (f Facts) Affords() func(*casefile.Case) bool {
	budgets := sync.OnceValue(f.budgets)
	return func(c *casefile.Case) bool {
		f.Case = c
		return f.costRefusal(budgets) == nil
	}
}

// costRefusal is nil if there is room. It puts off the wording, since the planner asks about every type and reads none.
func (f *Facts) costRefusal(listBudgets func() []casefile.Budget) func() casefile.Verdict {
	worst, share := f.Record.ChangeUSD(f.Case), f.Record.ShareUSD(f.Case, f.Now)
	each := resource.USD(f.Settings.Limits.PerChangeUSD)
	switch {
	case worst <= 0 && share <= 0:
		return nil
	case f.Undoing() && (f.Case.Action == settings.RightSize || f.Case.Action == settings.BudgetStop):
		return nil // it goes back to what the owner was paying
	}
	budgets := listBudgets()
	for _, b := range budgets {
		if f.Case.Action == settings.RightSize && b.UsedUSD+share > b.LimitUSD/2 {
			return func() casefile.Verdict {
				cause := "its surplus credits"
				if f.Case.Plan.After.EndingUSD > 0 {
					cause = "the end of a commitment"
				}
				return Refuse("%s could add %s a month, "+
					"and right-sizing leaves half of %s for fixes; raise the limit", cause, share, b)
			}
		}
	}
	if worst > each && !f.Undoing() { // one step-down may have taken back several fixes
		return func() casefile.Verdict {
			return Refuse("it can add %s a month%s, over limits.per_change_usd of %s; "+
				"raise the limit or make the change by hand", worst, worstCase(f.Case.Plan), each)
		}
	}
	for _, b := range budgets {
		switch claimed := f.ahead().USD(b); {
		case share <= 0:
		case share > b.LeftUSD():
			return func() casefile.Verdict {
				why := cmp.Or(f.reserveIn(share), worstCase(f.Case.Plan))
				return Refuse("it needs %s a month%s on top of the %s that other fixes use, over %s; "+
					"raise the limit or undo a fix", share, why, b.UsedUSD, b)
			}
		case share > (b.LeftUSD() - claimed).Cents():
			return func() casefile.Verdict {
				return Refuse("it needs %s a month, and the %s that is left of %s goes first to fixes of "+
					"higher priority; raise the limit or undo a fix", share, b.LeftUSD(), b)
			}
		}
	}
	return nil
}

// reserveIn explains a share of the budget that is more than the price in the plan's summary.
func (f Facts) reserveIn(share resource.USD) string {
	price := (f.Case.Plan.After.TrueUSD() - f.Case.Plan.Before.TrueUSD()).Cents()
	if share > price && (f.Case.GivesFirstAid() || f.Case.LaunchesUnlimited()) {
		if f.Case.Plan.After.BudgetOffsetUSD > 0 {
			return " (with a reserve for a burst that does not end, and for a day at full CPU)"
		}
		return " (with a reserve for a day at full CPU)"
	}
	return ""
}

// stillShort calls off the taking back of first aid once no budget of the instance needs its money.
func stillShort(f Facts) casefile.Verdict {
	higher := f.Fleet.Claims.Above(f.Record.Funding.Priority, f.Now)
	if slices.ContainsFunc(f.budgets(), func(b casefile.Budget) bool { return higher.USD(b) > b.LeftUSD() }) {
		return Pass
	}
	return Verdict(casefile.Lapse, "the fixes in place fit the budget again, so it keeps its unlimited credits")
}

func (f Facts) budgets() []casefile.Budget {
	return f.Fleet.Budgets(f.Settings, f.Record.Funding.Policies, f.Now)
}

// worstCase says when a plan adds more than the price in its summary. It is empty if it never does.
func worstCase(p casefile.Plan) string {
	if p.EventUSD > 0 || p.AddedUSD().Cents() <= (p.After.TrueUSD()-p.Before.TrueUSD()).Cents() {
		return ""
	}
	dearest := p.After
	for _, fallback := range p.Fallbacks {
		if fallback.TrueWorstUSD() > dearest.TrueWorstUSD() {
			dearest = fallback
		}
	}
	var when string
	if dearest.WorstCaseUSD.Cents() > dearest.MonthlyUSD.Cents() {
		when = " at full load"
	}
	if dearest.StrandedUSD > 0 {
		when += " if the present type is committed"
	}
	if dearest.EndingUSD > 0 {
		when += " once a commitment has ended"
	}
	if dearest.Config != p.After.Config {
		name := cmp.Or(string(dearest.Config.Database.Class), dearest.Config.String())
		when += " if a lack of capacity makes it fall back to " + name
	}
	return when
}
