package guard

import (
	"github.com/burstguard/burstguard/shared/internal/casefile"
)

// budgetAlert holds back a change that adds cost while AWS Budgets says that the month's money is spent.
func budgetAlert(f Facts) casefile.Verdict {
	p := f.Case.Plan
	adds := p.AddedUSD() > 0 && p.After.MonthlyUSD >= p.Before.MonthlyUSD
	if hold, until := f.Fleet.BudgetHold(f.Now); hold != nil && adds && !f.begun() && !f.undoing() && !f.approved() {
		return waitUntil(until, "fixes that add cost are held back: %s; `burstguard approve %s` lets this one through", hold.Reason, f.Case.ID)
	}
	return pass
}

// powerRules are those of a stop that changes nothing else, and that is not followed by a start. The start is its undo.
func powerRules(f Facts) []rule {
	rules := []rule{{"non-production", nonProduction}, {"kms-key", keys}}
	if !f.Case.Stops() {
		return rules
	}
	return append(rules, []rule{
		{"over-budget", overBudget}, {"instance-store", instanceStore}, {"lifecycle", lifecycle}, {"auto-scaling", autoScaling},
		{"controller", controller}, {"stop-protection", stopProtection}, {"public-address", publicAddress}, {"placement-group", placementGroup},
		{"capacity-reservation", capacityReservation}, {"load-balancer", serving}, {"window", window},
	}...)
}

func nonProduction(f Facts) casefile.Verdict {
	if !f.Settings.Budget.MayStop(f.Tags) {
		return refuse("it has no tag from budget.non_production, so burstguard neither stops it for money nor has the right to start it")
	}
	return pass
}

func overBudget(f Facts) casefile.Verdict {
	if hold, _ := f.Fleet.BudgetHold(f.Now); hold == nil {
		return verdict(casefile.Lapse, "the budget alert is no longer in force")
	}
	return pass
}

func serving(f Facts) casefile.Verdict {
	if targets := f.Instance.Targets; len(targets) > 0 {
		return f.ask("it serves in %s, and a stop for money does not drain it", targets[0].Group)
	}
	return pass
}
